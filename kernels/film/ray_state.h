// A volume that does not fit is drawn region by region, front to back. Between those passes, a buffer holds the state
// of one ray for each pixel, packet by packet: its colour, any depth, and the integrator's `LayerState` for each layer.
#include "camera/camera_sample.h"

// An integrator whose record in `modes.py` has `state_floats` defines its own `LayerState`. It starts as all zeros.
#if LAYER_STATE_FLOATS == 0
typedef int LayerState;
#endif

typedef struct {
    Rgba color;
    Depth depth;  // which has room only with DEPTH_CHANNEL
} RayState;
#define RAY_STATE_FLOATS (4 + DEPTH_CHANNEL * DEPTH_FLOATS)

INLINE global RayState *ray_state_of(global Floats *ray_states, Pixels pixels) {
    return (global RayState *)(ray_states + pixels.packet * (RAY_STATE_FLOATS + LAYERS * LAYER_STATE_FLOATS));
}

// Clips the rays to the region. A ray that is already opaque gets none of it.
INLINE void keep_in_region(const DeviceScene *scene, constant Region *region, Floats opacity_so_far,
                           CameraSample *camera_sample) {
    constant Camera *camera = &scene->setup->camera;
    Floats right = camera_sample->pixel.column - 0.5f * camera->width,
           down = camera_sample->pixel.row - 0.5f * camera->height;
    Floats from = -FAR, until = opacity_so_far < region->opaque_from ? (Floats)(FAR) : -FAR;
    for (int n = 0; n < region->count; n++) {
        RegionPlane plane = region->planes[n];
        Floats approach = never_zero(dot3(splat3(plane.normal), direction_of(&camera_sample->rays)));
        Floats t = -(plane.distance.x + plane.distance.y * right + plane.distance.z * down) / approach;
        Mask comes_in = approach * plane.normal.w > 0.0f;
        from = comes_in ? vmax(from, t) : from;
        until = comes_in ? until : vmin(until, t);
    }
    FOR_EACH_LAYER(l) {
        Ray *ray = &camera_sample->rays.in[l];
        Floats enter = vmax(ray->enter, from), leave = vmin(ray->leave, until);
        ray->enter = enter < leave ? enter : 0.0f;
        ray->leave = enter < leave ? leave : 0.0f;
    }
    camera_sample->near = from < until ? vmax(camera_sample->near, from) : 0.0f;
    camera_sample->far = from < until ? vmin(camera_sample->far, until) : 0.0f;
#if OBJECTS && !OBJECTS_ON_TOP  // each pass lays all of them over a projection anew
    camera_sample->objects_from = vmax(camera_sample->objects_from, from);
    camera_sample->objects_until = until;
#endif
}
