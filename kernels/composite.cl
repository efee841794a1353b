// `composite` and `shaded`: emission and absorption, front to back.
#define STEPS 4
#define STEPS_PER_PLANE 1
#define CLEAR_IS_NOTHING true
#include "absorb.h"
#include "each_ray.h"
#include "shading.h"

// Shading costs more than all else, so faint neighbouring steps are shaded as one, where their weight is centred.
#define BUNDLE_WEIGHT 0.1f
#define FAINT_WEIGHT 0.03f  // a stride with less waits for the second of its pair
#define IS_BUNDLED (SHADED || COLORED)
// Lanes finish bundles at different times. Each queues its own, so that a packet shades with most lanes busy.
#define QUEUE (LANES == 1 ? STEPS + 1 : STEPS + 6)

typedef struct { Rgb color; Floats weight, moment; } Bundle;  // `moment` sums weight times length along the ray

struct Tally {
    Rgb seen;
    Bundle open;
    Ints queued;
    int longest_queue;
    Bundle *queue;
};

INLINE Bundle either_bundle(Mask first, Bundle a, Bundle b) {
    return (Bundle){either(first, a.color, b.color), first ? a.weight : b.weight, first ? a.moment : b.moment};
}

INLINE Bundle no_bundle(void) { return (Bundle){all_three(0.0f), 0.0f, 0.0f}; }

INLINE void tally(Tally *sum, Slab slab) {
    if (EMISSIVE) sum->seen = plus(sum->seen, slab.emission);
    sum->open.color = plus(sum->open.color, slab.color);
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

INLINE void after_thick_step(Tally *sum, Mask is_thick) { close_bundles(sum, is_thick && sum->open.weight > BUNDLE_WEIGHT); }

INLINE void shade_queue(const Stage *stage, const Ray *ray, Tally *sum) {
    for (int n = 0; n < sum->longest_queue; n++) {
        Bundle bundle = sum->queue[n];
        Vec3 centre = point_on(ray, bundle.moment / most(bundle.weight, 1e-20f));
        Rgb color = times(bundle.color, tint_at(stage, centre));
        sum->seen = plus(sum->seen, SHADED ? shade(stage, centre, ray->direction, color, bundle.weight) : color);
    }
    sum->queued = sum->longest_queue = 0;
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random) {
    Bundle queue[QUEUE];
    Tally sum = {all_three(0.0f), no_bundle(), 0, 0, queue};
    Floats through = 1.0f, last_pair = 0.0f;
    for (bool goes_on = true; goes_on;) {
        goes_on = next_stride(stage, walk, ray);
        Floats pair = floor(0.5f * walk->stride - 0.25f);
        close_bundles(&sum, !every_lane(goes_on) || pair != last_pair || sum.open.weight > FAINT_WEIGHT);
        last_pair = pair;
        bool is_worth_it = sum.longest_queue > 0 && 4 * count_lanes(sum.queued == sum.longest_queue) >= 3 * LANES;
        if (!goes_on || is_worth_it || sum.longest_queue >= QUEUE - STEPS) shade_queue(stage, ray, &sum);
        if (goes_on) absorb_stride(stage, walk, ray, &through, &sum);
    }
    return finished(plus(sum.seen, sum.open.color), through);
}
