// Where rays meet one triangle, ball or round cone. Each is first moved into ray space, in which the ray is the z axis,
// so that triangles agree about their shared edges and nothing is lost by a distant origin (Woop et al., 2013).
#include "camera/rays.h"

#define EDGE_LEEWAY 1e-5f   // in barycentric coordinates
#define JOINT_LEEWAY 1e-3f  // per radius; a surface that is no deeper than this in the next segment is still outside
#define ROUNDING 1e-6f      // of an object's own coordinates, which reach from -1 to 1

// Rays in an object's own coordinates. Their origins are moved by the length `moved` to beside its centre, so that all
// lengths are small. `right`, `up` and `direction` are the axes of ray space.
typedef struct {
    Vec3 origin, direction, inv_direction;
    Vec3 right, up, origin_on_axes;
    Floats moved;
} ObjectRay;

INLINE ObjectRay ray_in_object(global const Object *object, Vec3 origin, Vec3 direction) {
    origin = plus_scaled(splat3(object->own_from_world), origin, object->own_from_world.w);
    Floats moved = -dot3(origin, direction);
    origin = plus_scaled(origin, direction, moved);
    Vec3 inverse = {1.0f / never_zero(direction.x), 1.0f / never_zero(direction.y), 1.0f / never_zero(direction.z)};
    Vec3 right = normalize3(select3(vabs(direction.z) < 0.7f, (Vec3){direction.y, -direction.x, 0.0f},
                                    (Vec3){0.0f, direction.z, -direction.y}));
    Vec3 up = cross3(direction, right);
    Vec3 on_axes = {dot3(origin, right), dot3(origin, up), dot3(origin, direction)};
    return (ObjectRay){origin, direction, inverse, right, up, on_axes, moved};
}

INLINE Vec3 in_ray_space(const ObjectRay *ray, float4 point) {
    Vec3 p = splat3(point);
    return minus((Vec3){dot3(p, ray->right), dot3(p, ray->up), dot3(p, ray->direction)}, ray->origin_on_axes);
}

// A stretch of ray. It is empty unless `from` is before `until`.
typedef struct {
    Floats from, until;
} Span;

INLINE Span no_span(void) { return (Span){FAR, -FAR}; }
INLINE Span around_both(Span a, Span b) { return (Span){vmin(a.from, b.from), vmax(a.until, b.until)}; }

INLINE Span within_box(const ObjectRay *ray, Span span, Vec3 low, Vec3 high) {
    Vec3 a = times(minus(low, ray->origin), ray->inv_direction),
         b = times(minus(high, ray->origin), ray->inv_direction);
    return (Span){vmax(vmax(span.from, vmin(a.x, b.x)), vmax(vmin(a.y, b.y), vmin(a.z, b.z))),
                  vmin(vmin(span.until, vmax(a.x, b.x)), vmin(vmax(a.y, b.y), vmax(a.z, b.z)))};
}

// Returns the length to a triangle, or FAR.
INLINE Floats hit_triangle(const ObjectRay *ray, global const float4 *corners) {
    Vec3 a = in_ray_space(ray, corners[0]), b = in_ray_space(ray, corners[1]), c = in_ray_space(ray, corners[2]);
    Vec3 areas = {b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x};
    Floats area = sum3(areas);
    Mask has_area = vabs(area) > 1e-25f;
    Vec3 weights = scaled(areas, 1.0f / (has_area ? area : 1.0f));
    return has_area && min_component(weights) >= -EDGE_LEEWAY ? dot3(weights, (Vec3){a.z, b.z, c.z}) : FAR;
}

INLINE Span through_ball(Vec3 centre, float radius) {
    Floats half_chord2 = radius * radius - centre.x * centre.x - centre.y * centre.y,
           half_chord = safe_sqrt(half_chord2);
    return (Span){half_chord2 > 0.0f ? centre.z - half_chord : FAR, half_chord2 > 0.0f ? centre.z + half_chord : -FAR};
}

// Returns the length to the first side of a ball that is beyond `from`, or FAR.
INLINE Floats hit_sphere(const ObjectRay *ray, float4 ball, Floats from) {
    Span inside = through_ball(in_ray_space(ray, ball), ball.w);
    return inside.from > from ? inside.from : inside.until > from ? inside.until : FAR;
}

// Returns where rays cross the cone that touches two balls, between the circles in which it does. Lengths are counted
// from `t`, which is near the crossing, and `a` and `b` are in ray space.
INLINE Span through_cone(Vec3 a, Vec3 b, float radius_a, float radius_b, Floats t) {
    Vec3 axis = minus(b, a), offset = {-a.x, -a.y, t - a.z};
    Floats per_length = inv_sqrt(vmax(dot3(axis, axis), 1e-16f)), length = dot3(axis, axis) * per_length;
    axis = scaled(axis, per_length);
    Floats sine = vclamp((radius_a - radius_b) * per_length, -1.0f, 1.0f), cosine2 = 1.0f - sine * sine;
    Floats along = dot3(offset, axis), radius = radius_a - sine * along;
    Vec3 across = plus_scaled(offset, axis, -along);
    Floats k2 = never_zero(cosine2 - axis.z * axis.z), k1 = cosine2 * across.z + radius * sine * axis.z;
    Floats discriminant = k1 * k1 - k2 * (cosine2 * dot3(across, across) - radius * radius);
    Span span = no_span();
    UNROLLED for (int side = -1; side <= 1; side += 2) {
        Floats root = ((float)side * safe_sqrt(discriminant) - k1) / k2;
        Floats height = along + root * axis.z - radius_a * sine;
        Mask counts = discriminant > 0.0f && height > 0.0f && height < cosine2 * length;
        span = around_both(span, (Span){counts ? t + root : FAR, counts ? t + root : -FAR});
    }
    return span;
}

// Of the balls that sweep a round cone, the one whose surface is nearest to a point.
typedef struct {
    Floats share, radius;  // `share` is how far it is from the first ball to the last
    Vec3 outward;          // from its centre to the point
} NearestBall;

INLINE NearestBall nearest_ball(Quad a, Quad b, Vec3 point) {
    Vec3 axis = minus(first_three(b), first_three(a)), offset = minus(point, first_three(a));
    Floats length2 = vmax(dot3(axis, axis), 1e-16f), rise = b.d - a.d, along = dot3(offset, axis) / length2;
    Vec3 across = plus_scaled(offset, axis, -along);
    Floats lean = rise * safe_sqrt(dot3(across, across) / length2) * inv_sqrt(length2 - rise * rise);
    Floats share = saturate(along + lean);
    return (NearestBall){share, a.d + share * rise, plus_scaled(offset, axis, -share)};
}

INLINE Quad splat4(float4 v) { return (Quad){v.x, v.y, v.z, v.w}; }

// Whether the point at `t` is inside the segment before or after. A ball of radius 0 stands for none.
INLINE Mask is_in_joint(const ObjectRay *ray, global const float4 *balls, Floats t) {
    Mask is_inside = every_lane(false);
    ROLLED for (int n = 0; n <= 2; n += 2) {
        if (balls[n].w == 0.0f || balls[n + 1].w == 0.0f) continue;
        NearestBall ball =
            nearest_ball(splat4(balls[n]), splat4(balls[n + 1]), plus_scaled(ray->origin, ray->direction, t));
        is_inside =
            is_inside || safe_sqrt(dot3(ball.outward, ball.outward)) < ball.radius * (1.0f - JOINT_LEEWAY) - ROUNDING;
    }
    return is_inside;
}

// Returns the length to the first side of a tube's segment within `span`, or FAR. The segment is the hull of the middle
// two of four `balls`. What lies in its neighbours is no side of the tube; an opaque tube hides that from outside.
INLINE Floats hit_segment(const ObjectRay *ray, global const float4 *balls, Span span, bool is_opaque) {
    Vec3 a = in_ray_space(ray, balls[1]), b = in_ray_space(ray, balls[2]), axis = minus(b, a);
    Floats share = saturate(-(a.x * axis.x + a.y * axis.y) / vmax(axis.x * axis.x + axis.y * axis.y, 1e-25f));
    Vec3 closest = plus_scaled(a, axis, share);
    float widest = balls[1].w > balls[2].w ? balls[1].w : balls[2].w;
    if (!any_lane(closest.x * closest.x + closest.y * closest.y < widest * widest &&
                  vmin(a.z, b.z) - widest < span.until))
        return FAR;
    Span inside = around_both(around_both(through_ball(a, balls[1].w), through_ball(b, balls[2].w)),
                              through_cone(a, b, balls[1].w, balls[2].w, closest.z));
    Floats first = inside.from > span.from ? inside.from : FAR;
    if (is_opaque && !any_lane(inside.from <= span.from && inside.until > span.from)) return first;
    Floats nearest = FAR;
    ROLLED for (int side = 0; side < 2; side++) {
        Floats t = side ? inside.until : inside.from;
        Mask counts = t > span.from && t <= span.until && t < nearest;
        if (any_lane(counts)) nearest = counts && !is_in_joint(ray, balls, counts ? t : 0.0f) ? t : nearest;
    }
    return nearest;
}
