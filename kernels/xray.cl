// `xray`: the mean value along the ray, through the colour table.
#define STEPS 4
#define STEPS_PER_PLANE 1
#define CLEAR_IS_NOTHING false
#include "each_ray.h"
#include "transfer.h"
#include "walk.h"

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random) {
    float floor_value = stage->setup->material.floor_value;
    Floats excess = 0.0f, filled = 0.0f;  // over the floor, which is all that the skipped parts hold
    while (next_stride(stage, walk, ray)) {
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Ends ends = ends_of_step(walk, step);
            Floats length = walk->is_active ? (walk->t[step + 1] - walk->t[step]) * ends.cover : 0.0f;
            excess += 0.5f * (most(ends.front - floor_value, 0.0f) + most(ends.back - floor_value, 0.0f)) * length;
            filled += length;
        }
    }
    if (!HOLES) filled = ray->leave - ray->enter;
    Floats alpha = filled > 0.0f ? (Floats)(1.0f) : 0.0f;
    Rgb color = color_of(classified(stage, stage->table, floor_value + excess / most(filled, 1e-6f)));
    return (Rgba){scaled(color, alpha), alpha};
}
