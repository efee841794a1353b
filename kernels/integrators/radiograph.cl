// `radiograph`: the line integral of attenuation, through the colour table. Each layer is laid over those before it.
// Trapezoids between the planes of voxel centres are the method of Joseph (1982).
#define SKIPPED_IS_TRANSPARENT false
#include "march/projection.h"

// Returns the attenuation at one of the batch's samples, in elements.
INLINE Floats attenuation_at(const Layer *layer, const Marcher *marcher, int n) {
    constant Material *material = &layer->setup->material;
    Floats value = marcher->values[n];
    Floats attenuation = value > material->clear_from && value < material->clear_until
                             ? 0.0f
                             : vmax(value, material->floor_value) - material->vacuum;
    return TRAITS_OF(layer).holes ? attenuation * marcher->coverages[n] : attenuation;
}

// Returns the mean attenuation along a step. What a mask hides, such as bone, lends nothing to the part that is kept.
INLINE Floats mean_in_step(const Layer *layer, const Marcher *marcher, int step, Floats front, Floats back) {
    if (!is_cut(layer)) return 0.5f * (front + back);
    Floats kept = ends_of_step(layer, marcher, step).kept;
    return kept * (kept > 0.9999f ? 0.5f * (front + back) : marcher->cut_distances[step] > 0.0f ? front : back);
}

INLINE void project(const Layer *layer, const CameraSample *camera_sample, const Ray *ray, LayerState *state) {
    Marcher marcher;
    start_marcher(&marcher, ray, camera_sample->near, camera_sample->far, 1);
    while (next_batch(layer, &marcher, ray)) {
        Floats sum = 0.0f, front = attenuation_at(layer, &marcher, 0);
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Floats back = attenuation_at(layer, &marcher, step + 1);
            sum += mean_in_step(layer, &marcher, step, front, back) * (marcher.t[step + 1] - marcher.t[step]);
            front = back;
        }
        state->value += marcher.is_active ? sum : 0.0f;
    }
    state->weight += ray->leave - ray->enter;
    Optics optics = classify(layer, real_value(layer, state->value));
    state->color = premultiply(color_of(optics), one_if(state->weight > 0.0f) * flat_opacity(optics));
}

#include "film/entry.h"
