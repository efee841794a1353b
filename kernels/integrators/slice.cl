// `slice`: the values on the plane through the camera's target. Each layer is laid over those before it.
#define SKIPPED_IS_TRANSPARENT false
#include "film/ray_state.h"
#include "volume/paint.h"

INLINE Rgba trace(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    float depth = scene->setup->camera.target_depth;
    Floats t = depth * camera_sample->slant;
    Depth *found = &camera_sample->depth;
    Rgba seen = camera_sample->before;
    FOR_EACH_LAYER(l) {
        const Layer *layer = &scene->layers[l];
        Paint paint = paint_at(layer, &camera_sample->rays.in[l], t, pixel_steps_at(scene, depth), every_lane(true));
        seen = blended(layer, paint.color, seen);
        if (!DEPTH_CHANNEL) continue;
        set_depth(found, paint.is_there, t, all_three(0.0f), painted_label(layer, paint, found->label));
        if (l == 0) set_value(found, paint.is_there, real_value(layer, paint.value));
    }
    return seen;
}

#include "film/entry.h"
