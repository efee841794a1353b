// `composite` and `shaded`: emission and absorption, front to back.
#define STEPS 4
#define STEP_VOXELS 1.0f
#include "absorb.h"
#include "each_ray.h"
#include "shading.h"

// What one stride adds to the pixel. `moment` is the sum of weight times length along the ray.
struct Tally { Rgb color, emission; Floats weight, moment; };

INLINE void tally(Tally *sum, Slab slab) {
    sum->color = plus_scaled(sum->color, slab.color, slab.weight);
    sum->emission = plus_scaled(sum->emission, slab.emission, slab.weight);
    sum->weight += slab.weight;
    sum->moment += slab.weight * (slab.start + 0.5f * slab.length);
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Random *random, Floats phase) {
    Rgb seen = all_three(0.0f);
    Floats through = 1.0f;
    Walk walk;
    start_walk(&walk, ray, phase);
    while (next_stride(stage, &walk, ray)) {
        Tally sum = {all_three(0.0f), all_three(0.0f), 0.0f, 0.0f};
        if (!absorb_stride(stage, &walk, ray, &through, &sum) || !any_lane(sum.weight > 0.0f)) continue;
        // A stride is shaded once, where its weight is centred: on a surface, that is the surface itself.
        Vec3 centre = point_on(ray, sum.moment / most(sum.weight, 1e-20f));
        Rgb color = times(sum.color, tint_at(stage, centre));
        if (SHADED) color = shade(stage, centre, ray->direction, color, sum.weight);
        seen = plus(seen, plus(color, sum.emission));
    }
    return finished(seen, through);
}
