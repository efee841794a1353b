// Marching a camera ray, and shading what it meets at as few points as will do.
//
// The integrator defines the struct Shaded, in which it sums, and the functions `add_emission` and `shade_point`.
#include "camera/camera_sample.h"
#include "march/emission_absorption.h"

#ifndef SHADES_POINTS
#error "The integrator must define SHADES_POINTS; see config.h."
#endif

// Shading costs more than all else, so faint neighbouring steps are shaded as one, where their weight is centred.
#define MERGED_WEIGHT 0.05f
#define FAINT_WEIGHT 0.015f  // a group with less waits for the second of its pair
// Lanes finish shading points at different times. Each queues its own, so that a packet shades with most lanes busy.
#define MOST_PER_BATCH (STEPS + 1)
#define QUEUE (MOST_PER_BATCH + (LANES == 1 ? 1 : 6))

// Segments that are merged, to be shaded once.
typedef struct {
    Rgb color;
    Floats weight, moment;
} ShadingPoint;  // `moment` sums weight times length along the ray

typedef struct {
    ShadingPoint open;
    Floats pair;  // the number of the pair of groups that the open point is in
    Ints queued;
    int longest_queue;
    ShadingPoint *queue;
} ShadingQueue;

typedef struct Shaded Shaded;
INLINE void add_emission(Shaded *shaded, Rgb emission);
INLINE void shade_point(const DeviceScene *scene, int number, const Rays *rays, Floats t, Rgb color, Floats weight,
                        Shaded *shaded);

struct Accumulator {
    Shaded *shaded;
    ShadingQueue of[LAYERS];
};

INLINE ShadingPoint plus_point(ShadingPoint a, ShadingPoint b, Floats share) {
    return (ShadingPoint){plus_scaled(a.color, b.color, share), a.weight + b.weight * share,
                          a.moment + b.moment * share};
}

INLINE ShadingPoint empty_point(void) { return (ShadingPoint){all_three(0.0f), 0.0f, 0.0f}; }

INLINE void add_segment(Accumulator *sum, const Layer *layer, int number, RaySegment segment) {
    ShadingPoint *open = &sum->of[number].open;
    if (TRAITS_OF(layer).emission) add_emission(sum->shaded, segment.emission);
    open->color = plus(open->color, segment.color);
    open->weight += segment.weight;
    open->moment += segment.weight * (segment.start + 0.5f * segment.length);
}

INLINE void close_points(ShadingQueue *pending, Mask closes) {
    closes = closes && pending->open.weight > 0.0f;
    if (!SHADES_POINTS || !any_lane(closes)) return;
    // A free place holds zeros, and is added to. A selection would become a masked store, which is slow on some CPUs.
    for (int n = 0; LANES > 1 && n < pending->longest_queue; n++)
        pending->queue[n] = plus_point(pending->queue[n], pending->open, one_if(closes && pending->queued == n));
    Mask lengthens = closes && pending->queued == pending->longest_queue;
    pending->queue[pending->longest_queue] = plus_point(empty_point(), pending->open, one_if(lengthens));
    pending->longest_queue += any_lane(lengthens);
    pending->queued = closes ? pending->queued + 1 : pending->queued;
    pending->open = plus_point(empty_point(), pending->open, one_if(!closes));
}

INLINE void before_group(Accumulator *sum, int number, Floats group) {
    ShadingQueue *pending = &sum->of[number];
    Floats pair = floor(0.5f * group + 0.25f);
    close_points(pending, pair != pending->pair || pending->open.weight > FAINT_WEIGHT);
    pending->pair = pair;
}

INLINE void after_step(Accumulator *sum, int number) {
    close_points(&sum->of[number], sum->of[number].open.weight > MERGED_WEIGHT);
}

INLINE void shade_queue(const DeviceScene *scene, int number, const Rays *rays, Accumulator *sum) {
    ShadingQueue *pending = &sum->of[number];
    for (int n = 0; n < pending->longest_queue; n++) {
        ShadingPoint point = pending->queue[n];
        shade_point(scene, number, rays, point.moment / vmax(point.weight, 1e-20f), point.color, point.weight,
                    sum->shaded);
    }
    pending->queued = pending->longest_queue = 0;
}

INLINE void before_batch(const DeviceScene *scene, int number, const Rays *rays, bool is_last, Accumulator *sum) {
    ShadingQueue *pending = &sum->of[number];
    if (is_last) close_points(pending, every_lane(true));
    bool is_worth_it =
        pending->longest_queue > 0 && 4 * count_lanes(pending->queued == pending->longest_queue) >= 3 * LANES;
    if (is_last || is_worth_it || pending->longest_queue >= QUEUE - MOST_PER_BATCH)
        shade_queue(scene, number, rays, sum);
}

// Returns the transmittance that is left. Without SHADES_POINTS, `unshaded` gets the colour that is seen.
INLINE Floats march_and_shade(const DeviceScene *scene, const CameraSample *camera_sample, int steps_per_plane,
                              Shaded *shaded, Rgb *unshaded) {
    const Rays *rays = &camera_sample->rays;
    ShadingPoint queues[LAYERS][QUEUE + 1];  // the place after the last is written before it is known to be needed
    Accumulator sum = {shaded};
    FOR_EACH_MEDIUM(l) sum.of[l] = (ShadingQueue){empty_point(), 0.0f, 0, 0, queues[l]};
    Floats transmittance = 1.0f - camera_sample->before.alpha;
    LayerMarcher marchers;
    start_layer_marcher(scene, &marchers, rays, camera_sample->near, camera_sample->far, steps_per_plane);
    for (bool goes_on = true; goes_on;) {
        goes_on = next_shared_batch(scene, &marchers, rays);
        FOR_EACH_MEDIUM(l) before_batch(scene, l, rays, !goes_on, &sum);
        if (goes_on) absorb_batch(scene, &marchers, rays, &transmittance, &sum);
    }
    if (!SHADES_POINTS) FOR_EACH_MEDIUM(l) *unshaded = plus(*unshaded, sum.of[l].open.color);
    return transmittance;
}
