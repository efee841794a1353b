// The entry point of every integrator that follows one ray to its end before it starts the next. An integrator includes
// it last, after defining `trace`, which goes on from what earlier passes saw.
#include "film/ray_state.h"

#ifndef SKIPPED_IS_TRANSPARENT
#error "The integrator must define SKIPPED_IS_TRANSPARENT; see config.h."
#endif

// This does not compile if `modes.py` states the wrong size.
typedef char
    LayerStateFits[LAYER_STATE_FLOATS == 0 || sizeof(LayerState) == LAYER_STATE_FLOATS * sizeof(Floats) ? 1 : -1];

#if OBJECTS
#include "film/among_objects.h"
#define trace trace_among_objects
#endif

INLINE Rgba trace_to_section(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    if (PAINTED_LAYERS == 0) return trace(scene, camera_sample, states);
    PaintedSection section = end_at_section(scene, camera_sample);
    Rgba seen = trace(scene, camera_sample, states);
    Depth *depth = &camera_sample->depth;
    set_depth(depth, reaches_depth(depth, section.color.alpha), section.t, section.normal, section.label);
    return over(seen, section.color);
}

#if IN_PASSES
PACKET_KERNEL void render(SCENE_PARAMETERS, constant Region *region, Launch launch, global Floats *ray_states) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    if (SKIPPED_IS_TRANSPARENT && pixels.near >= pixels.far) return;
    global RayState *saved = ray_state_of(ray_states, pixels);
    global LayerState *saved_layers = (global LayerState *)((global Floats *)saved + RAY_STATE_FLOATS);
    CameraSample camera_sample;
    start_camera_sample(scene, launch, pixels, launch.first_sample, &camera_sample);
    if (!hits_any(&camera_sample)) return;
    camera_sample.before = saved->color;
    if (DEPTH_CHANNEL) camera_sample.depth = saved->depth;
    keep_in_region(scene, region, camera_sample.before.alpha, &camera_sample);
    if (!hits_any(&camera_sample)) return;
    LayerState states[LAYERS];
    if (LAYER_STATE_FLOATS)
        FOR_EACH_LAYER(l) states[l] = saved_layers[l];
    saved->color = trace_to_section(scene, &camera_sample, states);
    if (DEPTH_CHANNEL) saved->depth = camera_sample.depth;
    if (LAYER_STATE_FLOATS)
        FOR_EACH_LAYER(l) saved_layers[l] = states[l];
}
#else
PACKET_KERNEL void render(SCENE_PARAMETERS, Launch launch, FILM_PARAMETERS) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    Rgba color = transparent();
    Depth depth = starting_depth((Film)FILM, launch, pixels);
    for (int sample = launch.first_sample; sample < launch.first_sample + launch.samples; sample++) {
        if (SKIPPED_IS_TRANSPARENT && pixels.near >= pixels.far) break;
        CameraSample camera_sample;
        start_camera_sample(scene, launch, pixels, sample, &camera_sample);
        if (!hits_any(&camera_sample)) continue;
        if (DEPTH_CHANNEL) camera_sample.depth = depth;
        LayerState states[LAYERS] = {0};
        Rgba seen = trace_to_section(scene, &camera_sample, states);
        color = (Rgba){plus(color.rgb, seen.rgb), color.alpha + seen.alpha};
        if (DEPTH_CHANNEL) depth = camera_sample.depth;
    }
    add_samples((Film)FILM, launch, pixels, color, depth);
}
#endif
