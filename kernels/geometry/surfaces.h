// The surfaces of objects along rays in the world, one after another, with their normals and colours.
#include "geometry/bvh.h"
#include "volume/transfer.h"

#define LEAST_FACING 0.05f  // the cosine between a normal and the way to the eye

// `t` is FAR and the alpha is 0 where there is none. Both normals are on the side that the ray came from.
typedef struct {
    Floats t;
    Floats thickness;    // how far rounding may have moved it; surfaces that are closer together count as one
    Vec3 normal, facet;  // the smooth normal, and the true one
    Rgb color;           // in sRGB, and not premultiplied
    Floats alpha;
} Surface;

INLINE Surface no_surface(Vec3 direction) {
    return (Surface){FAR, 0.0f, scaled(direction, -1.0f), scaled(direction, -1.0f), all_three(0.0f), 0.0f};
}

INLINE Surface select_surface(Mask first, Surface a, Surface b) {
    return (Surface){first ? a.t : b.t,
                     first ? a.thickness : b.thickness,
                     select3(first, a.normal, b.normal),
                     select3(first, a.facet, b.facet),
                     select3(first, a.color, b.color),
                     first ? a.alpha : b.alpha};
}

// Rays in the world, and the stretch of them that is still to be searched.
typedef struct {
    Vec3 origin, direction;
    Span span;
} WorldRay;

// Returns the rays, clipped by the scene's planes.
INLINE WorldRay world_ray(const DeviceScene *scene, Vec3 origin, Vec3 direction, Floats from, Floats until) {
    constant Placement *placement = &scene->object_setup->placement;
    for (int n = 0; n < placement->plane_count; n++) {
        float4 plane = placement->planes[n];
        Floats approach = never_zero(dot3(splat3(plane), direction)), t = -affine_row(plane, origin) / approach;
        from = approach > 0.0f ? vmax(from, t) : from;
        until = approach > 0.0f ? until : vmin(until, t);
    }
    return (WorldRay){origin, direction, {from, until}};
}

// Returns the part of a span in the world that is within `margin` of an object's box, in the lengths of its own ray.
INLINE Span within_object(global const Object *object, const ObjectRay *own, Span span, float margin) {
    float scale = object->own_from_world.w;
    span = (Span){vclamp(span.from, -1e18f, 1e18f) * scale - own->moved,
                  vclamp(span.until, -1e18f, 1e18f) * scale - own->moved};
    return within_box(own, span, splat3(-object->reach - margin * scale), splat3(object->reach + margin * scale));
}

// A point of a primitive. `weights` are those of its corners or ends.
typedef struct {
    Vec3 normal, facet, weights;
    Floats thickness;
} PrimitivePoint;

// A corner's fourth word is its normal, in three signed numbers of ten bits.
INLINE Vec3 normal_of_corner(Words corner) {
    return (Vec3){to_floats(corner.d << 22 >> 22), to_floats(corner.d << 12 >> 22), to_floats(corner.d << 2 >> 22)};
}

INLINE PrimitivePoint point_of_triangle(global const float4 *rows, Ints first, Vec3 position) {
    Words corners[3];
    Vec3 at[3];
    UNROLLED for (int n = 0; n < 3; n++) {
        corners[n] = gather_words(rows + n, 8, place_of_float4(first));
        at[n] = first_three(quad_of_floats(corners[n]));
    }
    Vec3 to_b = minus(at[1], at[0]), to_c = minus(at[2], at[0]), offset = minus(position, at[0]);
    Vec3 area = cross3(to_b, to_c), facet = normalize3(area);
    Floats per_area = inv_sqrt(dot3(area, area));
    Floats b = saturate(dot3(cross3(offset, to_c), facet) * per_area);
    Floats c = vclamp(dot3(cross3(to_b, offset), facet) * per_area, 0.0f, 1.0f - b);
    Vec3 normal = scaled(normal_of_corner(corners[0]), 1.0f - b - c);
    normal = plus_scaled(plus_scaled(normal, normal_of_corner(corners[1]), b), normal_of_corner(corners[2]), c);
    return (PrimitivePoint){normalize3(plus(normal, facet)), facet, {1.0f - b - c, b, c}, 0.0f};
}

// A sphere is a segment whose two ends are the same.
INLINE PrimitivePoint point_of_segment(global const float4 *start, global const float4 *end, Ints first,
                                       Vec3 position) {
    NearestBall ball = nearest_ball(gather_float4(start, first), gather_float4(end, first), position);
    Vec3 normal = normalize3(ball.outward);
    return (PrimitivePoint){normal, normal, {1.0f - ball.share, ball.share, 0.0f}, 2.0f * JOINT_LEEWAY * ball.radius};
}

// Returns a channel of the colours at a primitive's corners, which are a word each.
INLINE Floats channel_between(Words colors, int channel, Vec3 weights) {
    int shift = 8 * channel;
    Vec3 bytes = {to_floats(colors.a >> shift & 255), to_floats(colors.b >> shift & 255),
                  to_floats(colors.c >> shift & 255)};
    return dot3(bytes, weights) * (1.0f / 255);
}

// Returns the surface that a search of one object has found. Lanes that found none get some other.
INLINE Surface surface_found(const DeviceScene *scene, global const Object *object, const ObjectRay *ray,
                             const Search *search) {
    global const float4 *rows = scene->object_shapes + object->primitives;
    Ints primitive = search->primitive < 0 ? (Ints)(0) : search->primitive;
    Ints first = primitive * rows_of_primitive(object->kind);
    Floats t = search->primitive < 0 ? 0.0f : search->span.until;
    Vec3 position = plus_scaled(ray->origin, ray->direction, t);
    int is_tube = object->kind == TUBES_OBJECT;
    PrimitivePoint point = object->kind == TRIANGLES_OBJECT
                               ? point_of_triangle(rows, first, position)
                               : point_of_segment(rows + is_tube, rows + 2 * is_tube, first, position);
    Floats side = dot3(point.facet, ray->direction) > 0.0f ? (Floats)(-1.0f) : 1.0f;
    Vec3 normal = scaled(point.normal, side);
    // Near an outline, a smooth normal may face away though its facet does not.
    normal = normalize3(plus_scaled(normal, ray->direction, vmin(-dot3(normal, ray->direction), 0.0f)));
    Floats farness = 2.0f + vabs(ray->moved) + max_component(abs3(splat3(object->own_from_world)));
    Floats thickness = point.thickness + ROUNDING * farness, size = 1.0f / object->own_from_world.w;
    Surface surface = {(t + ray->moved) * size,   thickness * size,      normal,
                       scaled(point.facet, side), splat3(object->color), object->color.w};
    if (object->has_colors) {
        Words colors = gather_words(scene->object_colors + object->colors, 8, place_of_float4(primitive));
        surface.color = (Rgb){channel_between(colors, 0, point.weights), channel_between(colors, 1, point.weights),
                              channel_between(colors, 2, point.weights)};
        if (!object->is_opaque) surface.alpha *= saturate(channel_between(colors, 3, point.weights));
    }
    return surface;
}

// Returns the first surface in the rays' span, and moves the start of that past it. Where `any_opaque_will_do`, it may
// return a later one instead that is opaque.
INLINE Surface next_surface(const DeviceScene *scene, WorldRay *ray, bool are_coherent, Mask any_opaque_will_do) {
    Surface nearest = no_surface(ray->direction);
    ROLLED for (int n = 0; n < scene->object_setup->placement.shape_count; n++) {
        global const Object *object = scene->objects + n;
        ObjectRay own = ray_in_object(object, ray->origin, ray->direction);
        Span span = {ray->span.from, vmin(ray->span.until, nearest.t)};
        Search search = {within_object(object, &own, span, 0.0f), -1,
                         any_opaque_will_do && every_lane(object->is_opaque)};
        search_object(scene, object, &own, are_coherent, &search);
        if (any_lane(search.primitive >= 0))
            nearest = select_surface(search.primitive >= 0, surface_found(scene, object, &own, &search), nearest);
    }
    ray->span.from = nearest.t + nearest.thickness / vmax(-dot3(nearest.facet, ray->direction), LEAST_FACING);
    return nearest;
}

// Follows rays that go different ways through surfaces, until the `transmittance` of those has fallen to `threshold`.
// Returns the surface at which it did, which a shadow ray has no use for.
INLINE Surface pass_surfaces(const DeviceScene *scene, WorldRay ray, Mask is_shadow, Floats threshold,
                             Floats *transmittance) {
    Surface last = no_surface(ray.direction);
    *transmittance = 1.0f;
    ROLLED for (int n = 0; n < MAX_SURFACES && any_lane(ray.span.from < ray.span.until); n++) {
        Surface surface = next_surface(scene, &ray, false, is_shadow);
        *transmittance *= 1.0f - surface.alpha;
        Mask stops = surface.t < FAR && *transmittance <= threshold;
        last = select_surface(stops, surface, last);
        ray.span.from = stops ? FAR : ray.span.from;
    }
    return last;
}

// Whether beams may meet any object. Each is within `half_width` of its ray.
INLINE Mask may_meet_objects(const DeviceScene *scene, CameraRay beam, float half_width) {
    Mask meets = every_lane(false);
    ROLLED for (int n = 0; n < scene->object_setup->placement.shape_count; n++) {
        global const Object *object = scene->objects + n;
        ObjectRay own = ray_in_object(object, beam.origin, beam.direction);
        Span inside = within_object(object, &own, (Span){beam.start, FAR}, half_width);
        meets = meets || inside.from <= inside.until;
    }
    return meets;
}
