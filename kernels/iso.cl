// `iso`: the first crossing of a level, in either direction.
#define STEPS 4
#define STEPS_PER_PLANE 2
#define CLEAR_IS_NOTHING true
#include "each_ray.h"
#include "shading.h"
#include "transfer.h"
#include "walk.h"

#define REFINEMENTS 2

// Two points of a ray with the level between them, and how far above the level each is.
typedef struct { Floats near, far, near_excess, far_excess; } Bracket;

INLINE Floats crossing_in(Bracket b) { return lerp(b.near, b.far, saturated(b.near_excess / never_zero(b.near_excess - b.far_excess))); }

INLINE Bracket narrowed(Mask where, Bracket old, Bracket now) {
    return (Bracket){where ? now.near : old.near, where ? now.far : old.far, where ? now.near_excess : old.near_excess,
                     where ? now.far_excess : old.far_excess};
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random) {
    float level = stage->setup->material.level;
    Bracket bracket = {0.0f, 0.0f, 1.0f, -1.0f};
    Mask has_hit = every_lane(false);
    while (next_stride(stage, walk, ray)) {
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Ends ends = ends_of_step(walk, step);
            Mask crosses = walk->is_active && (ends.front < level) != (ends.back < level);
            bracket = narrowed(crosses, bracket, (Bracket){walk->t[step], walk->t[step + 1], ends.front - level, ends.back - level});
            has_hit = has_hit || crosses;
            walk->is_active = walk->is_active && !crosses;
        }
    }
    if (!any_lane(has_hit)) return (Rgba){all_three(0.0f), 0.0f};
    for (int n = 0; n < REFINEMENTS; n++) {
        Floats t = crossing_in(bracket), excess = sample_at(stage, point_on(ray, t)).value - level;
        Bracket near_half = {bracket.near, t, bracket.near_excess, excess}, far_half = {t, bracket.far, excess, bracket.far_excess};
        bracket = narrowed((excess < 0.0f) == (bracket.near_excess < 0.0f), near_half, far_half);
    }
    Vec3 position = point_on(ray, crossing_in(bracket));
    Floats alpha = has_hit ? (Floats)(1.0f) : 0.0f;
    if (PICKS) return (Rgba){all_three(crossing_in(bracket)), alpha};
    Rgb color = times(color_of(classified(stage, stage->table, level)), tint_at(stage, position));
    return (Rgba){shade(stage, position, ray->direction, scaled(color, alpha), alpha), alpha};
}
