// `voxels`: each voxel is a cube of its own value, and a ray crosses them one by one.
#define SHADING_INSET 0.5f
#define SKIPPED_IS_TRANSPARENT true
#include "film/ray_state.h"
#include "light/blinn_phong.h"
#include "volume/skip_map.h"

#define DARKEST_CORNER 0.45f

// The face by which a ray came into the medium that it is in, and the light on it.
typedef struct {
    Vec3 normal;
    Rgb gain, highlight;
    MediumSample medium;
} LayerState;

// How much a neighbouring voxel is in the way, beside one of this extinction.
INLINE Floats occupancy_of(const Layer *layer, Vec3 centre, Floats own_extinction) {
    return one_if(is_within_planes(layer, centre) &&
                  medium_of(layer, centre, AT_CENTRE).extinction > 0.5f * own_extinction);
}

// Each corner of a face is darkened by the three voxels that touch it from the front.
INLINE Floats openness(const Layer *layer, Vec3 centre, Vec3 outward, Vec3 position, Floats extinction) {
    Vec3 axis = abs3(outward), across = {axis.z, axis.x, axis.y}, along = {axis.y, axis.z, axis.x};
    Vec3 front = plus(centre, outward), offset = minus(position, centre);
    Floats solid[9], corners[4];
    ROLLED for (int n = 0; n < 9; n += n == 3 ? 2 : 1)  // the middle one touches no corner from outside
        solid[n] =
            occupancy_of(layer, plus_scaled(plus_scaled(front, across, n % 3 - 1.0f), along, n / 3 - 1.0f), extinction);
    UNROLLED for (int n = 0; n < 4; n++) {
        Floats beside = solid[3 + 2 * (n & 1)], above = solid[1 + 6 * (n >> 1)],
               diagonal = solid[2 * (n & 1) + 6 * (n >> 1)];
        corners[n] = lerp(1.0f, DARKEST_CORNER, (beside + above + vmax(diagonal, beside * above)) * (1.0f / 3));
    }
    return bilinear(corners[0], corners[1], corners[2], corners[3], saturate(0.5f + dot3(offset, across)),
                    saturate(0.5f + dot3(offset, along)));
}

INLINE void light_face(const DeviceScene *scene, const Layer *layer, const Ray *ray, Vec3 centre, Floats t, Mask is_new,
                       MediumSample medium, Highlight highlight, LayerState *state) {
    // The ray came in by the face that it crossed last; the nudge rules out one that it only runs along.
    Vec3 half_ways = scaled(abs3(ray->inv_velocity), 0.5f + layer->setup->placement.nudge);
    Vec3 entries = minus(times(minus(centre, ray->origin), ray->inv_velocity), half_ways);
    Mask by_x = entries.x >= vmax(entries.y, entries.z), by_y = !by_x && entries.y >= entries.z;
    Vec3 axis = {one_if(by_x), one_if(by_y), one_if(!by_x && !by_y)};
    Vec3 outward = scaled(axis, dot3(axis, ray->velocity) > 0.0f ? (Floats)(-1.0f) : 1.0f), position = point_on(ray, t);
    SurfacePoint surface = {normalize3(transform_by_transpose(layer->setup->placement.voxel_from_world, outward)),
                            scaled(ray->direction, -1.0f), 1.0f, highlight};
    Floats open = openness(layer, centre, outward, position, medium.extinction);
    if (TRAITS_OF(layer).planes) {  // which slice cubes open
        CutFace face = plane_behind(layer, position, ray->direction);
        Mask is_on_plane = t <= ray->enter && face.behind < 0.05f;
        surface.normal = select3(is_on_plane, scaled(face.normal, -1.0f), surface.normal);
        open = is_on_plane ? 1.0f : open;
    }
    if (DEPTH_CHANNEL) state->normal = select3(is_new, surface.normal, state->normal);
    state->gain = select3(is_new, shade_surface(scene, layer, position, surface, all_three(open), 0.0f), state->gain);
    state->highlight =
        select3(is_new, shade_surface(scene, layer, position, surface, all_three(0.0f), open), state->highlight);
}

// Adds a layer's optics at `t` to `sum`, and returns how far they hold.
INLINE Floats cross_voxel(const DeviceScene *scene, int number, const Rays *rays, Floats t, Mask is_active,
                          LayerState *state, Optics *sum) {
    const Layer *layer = &scene->layers[number];
    const Ray *ray = &rays->in[number];
    Mask is_inside = is_active && ray->enter <= t && t < ray->leave;
    SkipBox box = {ray->leave, 1};  // just after a visible voxel, the map is not worth asking
    if (any_lane(is_inside && state->medium.extinction == 0.0f)) box = skip_box_ahead(layer, ray, t);
    Floats until = is_inside ? box.leave : t < ray->enter && ray->enter < ray->leave ? ray->enter : FAR;
    Mask may_hold = is_inside && box.code != 0;
    MediumSample medium = {0.0f, 0.0f};
    Vec3 centre = floor3(plus(between_centres(layer, point_on(ray, t)), all_three(0.5f)));
    if (any_lane(may_hold)) {
        Floats leave = min_component(cell_exits(layer, ray, minus(centre, all_three(0.5f)), 1.0f, t));
        until = may_hold ? vclamp(leave, t + vabs(t) * 2.4e-7f + 1e-6f, ray->leave) : until;
        medium = medium_of(layer, centre, AT_CENTRE);
        medium.extinction = may_hold ? medium.extinction : 0.0f;
    }
    if (any_lane(medium.extinction > 0.0f)) {
        Mask is_new = medium.extinction > 2.0f * state->medium.extinction;
        if (is_labels(layer)) is_new = is_new || (medium.extinction > 0.0f && medium.value != state->medium.value);
        if (any_lane(is_new)) {
            Rays to_centre = *rays;  // a cube has the finish of its own value
            to_centre.in[number].origin = plus_scaled(centre, ray->velocity, -t);
            light_face(scene, layer, ray, centre, t, is_new, medium, highlight_at(scene, number, &to_centre, t), state);
        }
        Rgb color = color_at(layer, centre, medium.value);
        if (TRAITS_OF(layer).voxels != COLORED_VOXELS)
            color = tinted_color(scene, number, rays, 0.5f * (t + vmin(until, ray->leave)), color, 1.0f, false);
        sum->color = plus_scaled(sum->color, plus(times(color, state->gain), state->highlight), medium.extinction);
        sum->extinction += medium.extinction;
    }
    state->medium = (MediumSample){is_active ? medium.extinction : state->medium.extinction,
                                   is_active ? medium.value : state->medium.value};
    return until;
}

// Takes the depth from the layer that is densest there.
INLINE void find_depth(const DeviceScene *scene, CameraSample *camera_sample, const LayerState *states, Mask where,
                       Floats t) {
    Floats densest = 0.0f;
    FOR_EACH_MEDIUM(l) {
        MediumSample medium = states[l].medium;
        set_depth(&camera_sample->depth, where && medium.extinction > densest, t, states[l].normal,
                  label_seen(scene, l, &camera_sample->rays, t, medium.value));
        densest = vmax(densest, medium.extinction);
    }
}

INLINE Rgba trace(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    Rgb seen = camera_sample->before.rgb;
    Floats transmittance = 1.0f - camera_sample->before.alpha, t = camera_sample->near;
    for (Mask is_active = t < camera_sample->far; any_lane(is_active);) {
        Optics sum = {all_three(0.0f), 0.0f};
        Floats until = camera_sample->far;
        FOR_EACH_MEDIUM(l)
        until = vmin(until, cross_voxel(scene, l, &camera_sample->rays, t, is_active, &states[l], &sum));
        Floats weight = is_active ? transmittance * (1.0f - beer_lambert(sum.extinction * (until - t))) : 0.0f;
        seen = plus_scaled(seen, sum.color, weight / vmax(sum.extinction, 1e-20f));
        Mask reaches = is_active && reaches_depth(&camera_sample->depth, 1.0f - (transmittance - weight));
        if (DEPTH_CHANNEL && any_lane(reaches)) {
            Floats inside = optical_depth_to(&camera_sample->depth, transmittance) / vmax(sum.extinction, 1e-20f);
            find_depth(scene, camera_sample, states, reaches, vmin(t + inside, until));
        }
        transmittance -= weight;
        t = is_active ? until : t;
        is_active = is_active && t < camera_sample->far && transmittance > MIN_TRANSMITTANCE;
    }
    return finish_ray(seen, transmittance);
}

#include "film/entry.h"
