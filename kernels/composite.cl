// `composite` and `shaded`: emission and absorption, front to back.
#define STEPS 4
#define LONGEST_STEP_VOXELS 1.25f
#include "absorb.h"
#include "each_ray.h"
#include "shading.h"

// Shading costs more than all else, so faint neighbouring steps are shaded as one, where their weight is centred.
#define BUNDLE_WEIGHT 0.1f
#define BUNDLE_VOXELS 3.5f
#define IS_BUNDLED (SHADED || COLORED)
// Lanes finish bundles at different times. Each queues its own, so that a packet shades with most lanes busy.
#define QUEUE (LANES == 1 ? STEPS + 1 : STEPS + 6)

typedef struct { Rgb color; Floats weight, moment; } Bundle;  // `moment` sums weight times length along the ray

struct Tally {
    Rgb seen;
    Bundle open;
    Floats opened_at, longest;
    Ints queued;
    int longest_queue;
    Bundle *queue;
};

INLINE Bundle either_bundle(Mask first, Bundle a, Bundle b) {
    return (Bundle){either(first, a.color, b.color), first ? a.weight : b.weight, first ? a.moment : b.moment};
}

INLINE Bundle no_bundle(void) { return (Bundle){all_three(0.0f), 0.0f, 0.0f}; }

INLINE void tally(Tally *sum, Slab slab) {
    if (EMISSIVE) sum->seen = plus_scaled(sum->seen, slab.emission, slab.weight);
    sum->opened_at = sum->open.weight > 0.0f ? sum->opened_at : slab.start;
    sum->open.color = plus_scaled(sum->open.color, slab.color, slab.weight);
    sum->open.weight += slab.weight;
    sum->open.moment += slab.weight * (slab.start + 0.5f * slab.length);
}

INLINE void close_bundles(Tally *sum, Mask closes) {
    closes = closes && sum->open.weight > 0.0f;
    if (!IS_BUNDLED || !any_lane(closes)) return;
    if (any_lane(closes && sum->queued == sum->longest_queue)) sum->queue[sum->longest_queue++] = no_bundle();
    for (int n = 0; n < sum->longest_queue; n++) sum->queue[n] = either_bundle(closes && sum->queued == n, sum->open, sum->queue[n]);
    sum->queued = closes ? sum->queued + 1 : sum->queued;
    sum->open = either_bundle(closes, no_bundle(), sum->open);
}

INLINE void end_of_step(Tally *sum, Floats t) {
    close_bundles(sum, sum->open.weight > BUNDLE_WEIGHT || t - sum->opened_at > sum->longest);
}

INLINE void shade_queue(const Stage *stage, const Ray *ray, Tally *sum) {
    for (int n = 0; n < sum->longest_queue; n++) {
        Bundle bundle = sum->queue[n];
        Vec3 centre = point_on(ray, bundle.moment / most(bundle.weight, 1e-20f));
        Rgb color = times(bundle.color, tint_at(stage, centre));
        sum->seen = plus(sum->seen, SHADED ? shade(stage, centre, ray->direction, color, bundle.weight) : color);
    }
    sum->queued = sum->longest_queue = 0;
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Random *random) {
    Bundle queue[QUEUE];
    Tally sum = {all_three(0.0f), no_bundle(), 0.0f, BUNDLE_VOXELS * length_per_voxel(ray), 0, 0, queue};
    Floats through = 1.0f;
    Walk walk;
    start_walk(&walk, ray);
    for (bool goes_on = true; goes_on;) {
        goes_on = next_stride(stage, &walk, ray);
        // A bundle never reaches across a skip, just as it would not have across the steps that were skipped.
        close_bundles(&sum, goes_on ? walk.t[0] - sum.opened_at > sum.longest : every_lane(true));
        if (goes_on) absorb_stride(stage, &walk, ray, &through, &sum);
        if (!goes_on || sum.longest_queue > QUEUE - STEPS - 1) shade_queue(stage, ray, &sum);
    }
    return finished(plus(sum.seen, sum.open.color), through);
}
