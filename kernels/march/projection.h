// What the projections share: each layer is laid over those before it. The integrator defines `project`.
#include "march/isosurface.h"

// What one layer has shown so far: a `value` as the bricks count it, or a `label`, at the length `t` if it `has_depth`.
// `weight` is above zero once the ray has met the layer; in `xray` it is the length that the mean is of.
typedef struct {
    Rgba color;
    Floats t, has_depth;
    Floats value, weight, score;  // only `mip` has a score
    Label label;
} LayerState;

INLINE Rgba select_color(Mask first, Rgba a, Rgba b) {
    return (Rgba){select3(first, a.rgb, b.rgb), first ? a.alpha : b.alpha};
}

// 1, or -1 where low values are the dense ones.
INLINE float toward_dense(const Layer *layer) { return TRAITS_OF(layer).inverted ? -1.0f : 1.0f; }

// Continues the layer's projection along this pass's part of the ray.
INLINE void project(const Layer *layer, const CameraSample *camera_sample, const Ray *ray, LayerState *state);

// Labels have no greatest or mean value, so projections show their nearest surface, shaded and translucent.
INLINE void project_labels(const DeviceScene *scene, int number, const CameraSample *camera_sample, LayerState *state) {
    Crossing crossing = next_crossing(scene, number, camera_sample, before_all(), FAR, 1);
    Floats alpha = one_if(crossing.t < FAR) * scene->layers[number].setup->material.flat_opacity;
    state->color = select_color(state->color.alpha > 0.0f, state->color,
                                shaded_crossing(scene, number, camera_sample, crossing, alpha));
    if (!DEPTH_CHANNEL) return;
    Mask is_first = crossing.t < FAR && state->has_depth == 0.0f;
    state->t = is_first ? crossing.t : state->t;
    state->has_depth = is_first ? 1.0f : state->has_depth;
    state->label = select_label(is_first, label_at_place(&scene->layers[number], crossing.value), state->label);
}

INLINE Rgba trace(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    Rgba seen = transparent();
    camera_sample->depth = (Depth){0.0f};
    FOR_EACH_LAYER(l) {
        LayerState *state = &states[l];
        if (is_labels(&scene->layers[l])) project_labels(scene, l, camera_sample, state);
        else project(&scene->layers[l], camera_sample, &camera_sample->rays.in[l], state);
        seen = blended(&scene->layers[l], state->color, seen);
        set_depth(&camera_sample->depth, state->has_depth > 0.0f, state->t, all_three(0.0f), state->label);
    }
    set_value(&camera_sample->depth, states[0].weight > 0.0f, real_value(&scene->layers[0], states[0].value));
    return seen;
}
