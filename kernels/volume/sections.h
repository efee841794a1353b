// Sections: slices that are shown in 3D, on the faces that planes and cuts open, and on slice planes. A section is
// opaque and casts no shadow, so a camera ray ends at its first. Its colour comes from the painted layers, which are
// the scene's layers once more, uncut and with the tables of a slice.
#include "film/filmic.h"
#include "volume/faces.h"
#include "volume/label_numbers.h"

#define LEAST_SEARCH_STEP 1.5f  // in lengths
#define BEFORE_SECTION 0.8f     // in lengths; a mask rounds corners, which must not leave matter on a face
#define ENCLOSING_WAYS 5
#define ENCLOSING_STEPS 10
#define EDGE_ON_BRIGHTNESS 0.7f  // of a section, so that two faces of a wedge can be told apart
#define BRIGHTEST_FILMIC 0.96f   // the curve never reaches 1

typedef struct {
    Floats t;  // FAR where the ray meets none
    Vec3 normal;
} Section;

// A camera ray, and the lengths along it between which sections count.
typedef struct {
    PixelPosition pixel;
    CameraRay ray;
    Floats from, until;
} SectionRay;

INLINE Ray ray_in(const DeviceScene *scene, const Layer *layer, const SectionRay *ray) {
    return ray_from(layer, camera_origin_in(scene, layer, ray->pixel), ray->ray.direction, ray->ray.start);
}

INLINE Mask is_subject(const Layer *painted, Vec3 position) {
    Sample sample = sample_at(painted, position);
    Mask is_shown =
        is_labels(painted) ? classify(painted, sample.value).extinction > 0.0f : sample.coverage >= HALF_COVERED;
    return is_shown && sample.value >= painted->setup->subject.from && sample.value <= painted->setup->subject.until;
}

// A dark point is painted too if the subject lies all around it in the section, as it does around a ventricle.
INLINE Mask is_painted(const Layer *painted, Vec3 position, Vec3 normal, Mask asks) {
    Mask is_bright = is_subject(painted, position),
         is_enclosed = asks && !is_bright && every_lane(painted->setup->subject.gap > 0.0f);
    ROLLED for (int way = 0; way < ENCLOSING_WAYS && any_lane(is_enclosed); way++) {
        Vec3 across = transform_vector(painted->setup->placement.voxel_from_world,
                                       direction_around(normal, 0.0f, (way + 0.5f) / ENCLOSING_WAYS));
        Mask is_found = !is_enclosed;
        ROLLED for (int n = 1; n <= ENCLOSING_STEPS && any_lane(!is_found); n++)
            is_found = is_found || is_subject(painted, plus_scaled(position, across,
                                                                   painted->setup->subject.gap * n / ENCLOSING_STEPS));
        is_enclosed = is_enclosed && is_found;
    }
    return asks && (is_bright || is_enclosed);
}

// Returns the section at `t` in the lanes that `ask`, if it is nearer than the `first` so far and shows the subject.
INLINE Section nearer_section(const DeviceScene *scene, int painted_number, const SectionRay *ray, Mask asks,
                              Section there, Section first) {
    asks = asks && there.t >= ray->from && there.t < vmin(ray->until, first.t);
    if (!any_lane(asks)) return first;
    const Layer *painted = &scene->layers[painted_number];
    Ray own = ray_in(scene, painted, ray);
    asks = asks && own.enter < there.t && there.t < own.leave;
    asks = is_painted(painted, point_on(&own, asks ? there.t : own.enter), there.normal, asks);
    return (Section){asks ? there.t : first.t, select3(asks, there.normal, first.normal)};
}

// What a mask hides has no face. The shapes are in the mask too, and it rounds their corners, so some leeway is given.
INLINE Mask is_kept_behind(const Layer *layer, Vec3 position, Vec3 inward) {
    if (!is_cut(layer)) return every_lane(true);
    constant Placement *placement = &layer->setup->placement;
    Vec3 inside = plus_scaled(position, transform_vector(placement->voxel_from_world, inward), 0.5f);
    return cut_distance(layer, inside) > -0.2f * placement->mask_reach;
}

// Finds where a ray comes into a layer through a plane, and by sphere tracing (Hart, 1996) where it leaves a cut.
INLINE Section first_face(const DeviceScene *scene, const Layer *layer, const SectionRay *ray, Section first) {
    const int twin = TRAITS_OF(layer).painted_as;
    Ray own = ray_in(scene, layer, ray);
    if (TRAITS_OF(layer).planes) {
        Vec3 position = point_on(&own, own.enter);
        CutFace face = plane_behind(layer, position, own.direction);
        Mask asks = own.enter < own.leave && face.behind < 0.1f && is_kept_behind(layer, position, face.normal);
        first = nearer_section(scene, twin, ray, asks, (Section){own.enter, face.normal}, first);
    }
    if (!TRAITS_OF(layer).cuts) return first;
    Floats t = vmax(own.enter, ray->from - LEAST_SEARCH_STEP), distance = shapes_sdf(layer, point_on(&own, t), 0);
    for (Mask goes_on; any_lane(goes_on = t < vmin(vmin(own.leave, ray->until), first.t));) {
        Floats step = goes_on ? vmax(vmin(vabs(distance), own.leave - t), LEAST_SEARCH_STEP + vabs(t) * 1e-6f) : 0.0f;
        Floats next = shapes_sdf(layer, point_on(&own, t + step), 0);
        Mask comes_in = goes_on && distance <= 0.0f && next > 0.0f;
        if (any_lane(comes_in)) {
            Floats at = t + step * saturate(-distance / vmax(next - distance, 1e-20f));
            // Beside a corner the distance bends, and the first guess falls short.
            Floats there = shapes_sdf(layer, point_on(&own, at), 0);
            at = there < 0.0f ? lerp(at, t + step, saturate(-there / vmax(next - there, 1e-20f))) : at;
            Vec3 position = point_on(&own, at), normal = normalize3(shapes_slope(layer, position, 0.0f));
            first =
                nearer_section(scene, twin, ray, comes_in && at < own.leave && is_kept_behind(layer, position, normal),
                               (Section){at, normal}, first);
        }
        t += step;
        distance = next;
    }
    return first;
}

INLINE Section first_section(const DeviceScene *scene, const SectionRay *ray) {
    constant Sections *sections = &scene->setup->sections;
    Section first = {FAR, ray->ray.direction};
    ROLLED for (int n = 0; n < sections->plane_count; n++) {
        float4 plane = sections->planes[n];
        Floats t = -affine_row(plane, ray->ray.origin) / never_zero(dot3(splat3(plane), ray->ray.direction));
        first = nearer_section(scene, LAYERS, ray, every_lane(true), (Section){t, splat3(plane)}, first);
    }
    FOR_EACH_MEDIUM(l)
    if (TRAITS[l].painted_as) first = first_face(scene, &scene->layers[l], ray, first);
    return first;
}

// Returns what the film must hold for a pixel to be shown in this sRGB value.
INLINE Floats on_film(constant Sections *sections, Floats shown) {
    if (!sections->is_linear) return shown;
    Floats light = linear_from_srgb(shown);
    return (sections->is_filmic ? inverse_filmic(vmin(light, BRIGHTEST_FILMIC)) : light) / sections->exposure;
}

// Where a camera ray ends on a section, and what is there. All means nothing where the colour's alpha is 0.
typedef struct {
    Floats t;
    Rgba color;
    Vec3 normal;
    Label label;
} PaintedSection;

INLINE PaintedSection painted_section(const DeviceScene *scene, const SectionRay *ray) {
    Section section = first_section(scene, ray);
    Mask hits = section.t < FAR;
    if (!any_lane(hits)) return (PaintedSection){FAR, transparent()};
    Floats t = hits ? section.t : 0.0f, facing = dot3(section.normal, ray->ray.direction);
    PixelSteps steps = pixel_steps_at(scene, t / ray->ray.slant);
    Vec3 slide = scaled(ray->ray.direction, (facing > 0.0f ? (Floats)(-1.0f) : 1.0f) / vmax(vabs(facing), 0.2f));
    steps = (PixelSteps){plus_scaled(steps.right, slide, dot3(steps.right, section.normal)),
                         plus_scaled(steps.down, slide, dot3(steps.down, section.normal))};
    Rgba paint = transparent();
    Label label = no_label();
    UNROLLED for (int l = LAYERS; l < LAYERS + PAINTED_LAYERS; l++) {
        Ray own = ray_in(scene, &scene->layers[l], ray);
        Paint coat = paint_at(&scene->layers[l], &own, t, steps, hits);
        paint = blended(&scene->layers[l], coat.color, paint);
        label = painted_label(&scene->layers[l], coat, label);
    }
    Rgb shown = scaled(paint.rgb, lerp(EDGE_ON_BRIGHTNESS, 1.0f, vabs(facing)));
    constant Sections *sections = &scene->setup->sections;
    Rgb color = {on_film(sections, shown.x), on_film(sections, shown.y), on_film(sections, shown.z)};
    return (PaintedSection){section.t, premultiply(color, one_if(hits)), section.normal, label};
}
