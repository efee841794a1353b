// The depth of translucent volumes, as film/depth.h defines it. It gives an opacity, but no colour.
#define SKIPPED_IS_TRANSPARENT true
#include "march/emission_absorption.h"
#include "film/ray_state.h"

#define LABEL_TRIES 9  // a quarter of a voxel apart, to both sides in turn

// `start`, `weight` and `layer` are of the heaviest segment on the stretch of ray that holds the depth `t`.
struct Accumulator {
    const Depth *depth;
    const Floats *transmittance;  // after the segment that is being added
    Floats before;                // the transmittance before it
    Floats t, start, weight;
    Ints layer;
};

INLINE void add_segment(Accumulator *sum, const Layer *layer, int number, RaySegment segment) {
    Mask reaches = sum->start == FAR && reaches_depth(sum->depth, 1.0f - *sum->transmittance);
    if (any_lane(reaches)) {
        Floats tau = optical_depth_to(sum->depth, sum->before);
        sum->t = reaches ? segment.start + segment.length * saturate(tau / vmax(segment.tau, 1e-20f)) : sum->t;
        sum->start = reaches ? segment.start : sum->start;
    }
    Mask leads = segment.start == sum->start && segment.weight > sum->weight;
    sum->weight = leads ? segment.weight : sum->weight;
    sum->layer = leads ? number : sum->layer;
    sum->before = *sum->transmittance;
}

INLINE void before_group(Accumulator *sum, int number, Floats group) {}
INLINE void after_step(Accumulator *sum, int number) {}

// A step puts the border of a label only near where a sample would, so the nearest one that shows is taken.
INLINE Floats visible_label_near(const Layer *layer, const Ray *ray, Floats t, Mask asks) {
    Floats label = 0.0f, apart = 0.25f * length_per_voxel(ray);
    ROLLED for (int n = 0; n < LABEL_TRIES && any_lane(asks); n++) {
        Floats there = sample_at(layer, point_on(ray, t + apart * (float)(n & 1 ? (n + 1) / 2 : -n / 2))).value;
        label = asks ? there : label;
        asks = asks && classify(layer, there).extinction == 0.0f;
    }
    return label;
}

INLINE Rgba trace(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    const Rays *rays = &camera_sample->rays;
    Floats transmittance = 1.0f - camera_sample->before.alpha;
    Accumulator sum = {&camera_sample->depth, &transmittance, transmittance, 0.0f, FAR, -1.0f, -1};
    LayerMarcher marchers;
    start_layer_marcher(scene, &marchers, rays, camera_sample->near, camera_sample->far, 1);
    while (next_shared_batch(scene, &marchers, rays)) absorb_batch(scene, &marchers, rays, &transmittance, &sum);
    FOR_EACH_MEDIUM(l) {
        const Layer *layer = &scene->layers[l];
        Mask is_seen = sum.layer == l;
        if (!any_lane(is_seen)) continue;
        Floats label = is_labels(layer) ? visible_label_near(layer, &rays->in[l], sum.t, is_seen) : 0.0f;
        set_depth(&camera_sample->depth, is_seen, sum.t, shading_gradient(layer, &rays->in[l], sum.t),
                  label_seen(scene, l, rays, sum.t, label));
    }
    return finish_ray(all_three(0.0f), transmittance);
}

#include "film/entry.h"
