// The kernels around the passes of a streamed volume, which start rays, ask whether a region is needed, and add
// finished rays to the film.
#include "film/ray_state.h"

// Only a film with a depth channel needs this. Other rays start as zeros.
PACKET_KERNEL void start_rays(SCENE_PARAMETERS, global Floats *ray_states, Launch launch, FILM_PARAMETERS) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    if (DEPTH_CHANNEL) ray_state_of(ray_states, pixels)->depth = starting_depth((Film)FILM, launch, pixels);
}

// Marks the layers that some ray which is not yet opaque crosses in the region. It reads no voxels.
PACKET_KERNEL void find_needs(SCENE_PARAMETERS, constant Region *region, global int *is_needed, Launch launch,
                              global Floats *ray_states) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    CameraSample camera_sample;
    start_camera_sample(scene, launch, pixels, launch.first_sample, &camera_sample);
    keep_in_region(scene, region, ray_state_of(ray_states, pixels)->color.alpha, &camera_sample);
    FOR_EACH_LAYER(l)
        if (!is_needed[l] && hits_layer(&camera_sample, l)) is_needed[l] = 1;
}

// Adds the rays to the film, in the packets that no pass from `passes_done` on can change. `last_passes` has the last
// pass that reaches each square of REVEALED_SIDE pixels.
PACKET_KERNEL void add_to_film(SCENE_PARAMETERS, global const int *last_passes, int passes_done, float opaque_from,
                               global Floats *ray_states, Launch launch, FILM_PARAMETERS) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    global RayState *saved = ray_state_of(ray_states, pixels);
    RayState state = {saved->color};
    if (DEPTH_CHANNEL) state.depth = saved->depth;
    int squares_across = setup->camera.width / REVEALED_SIDE + 2;
    Ints last = gather_int(last_passes,
                           (pixels.row - launch.top) / REVEALED_SIDE * squares_across + pixels.column / REVEALED_SIDE);
    if (!any_lane(last >= passes_done && state.color.alpha < opaque_from))
        add_samples((Film)FILM, launch, pixels, state.color, state.depth);
}
