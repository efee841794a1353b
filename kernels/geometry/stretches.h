// The surfaces of objects cut a camera ray into stretches. An integrator draws the media of one stretch as it would
// those of a whole ray, lays the surface that ends it behind them, and goes on to the next while any light is left.
#include "camera/camera_sample.h"
#include "geometry/surfaces.h"

typedef struct {
    WorldRay ray;
    Span layers[LAYERS], beam;  // of the whole ray
    Floats reached;             // where the next stretch starts, or FAR
    int surfaces;
} Stretches;

INLINE Stretches stretches_of(const DeviceScene *scene, const CameraSample *camera_sample) {
    CameraRay ray = camera_ray(scene, camera_sample->pixel);
    Stretches stretches = {
        world_ray(scene, ray.origin, ray.direction, camera_sample->objects_from, camera_sample->objects_until)};
    FOR_EACH_LAYER(l) stretches.layers[l] = (Span){camera_sample->rays.in[l].enter, camera_sample->rays.in[l].leave};
    stretches.beam = (Span){camera_sample->near, camera_sample->far};
    stretches.reached = -FAR;
    return stretches;
}

// Returns the part of `whole` in a stretch, or 0 to 0 as the integrators have it if there is none.
INLINE Span part_within(Span whole, Floats from, Floats until) {
    Span part = {vmax(whole.from, from), vmin(whole.until, until)};
    return (Span){part.from < part.until ? part.from : 0.0f, part.from < part.until ? part.until : 0.0f};
}

// Clips the sample's rays to the next stretch, and returns the surface at its end.
INLINE Surface next_stretch(const DeviceScene *scene, Stretches *stretches, CameraSample *camera_sample) {
    if (stretches->surfaces++ == MAX_SURFACES) stretches->ray.span.from = FAR;
    Surface surface = next_surface(scene, &stretches->ray, true, every_lane(false));
    FOR_EACH_LAYER(l) {
        Span part = part_within(stretches->layers[l], stretches->reached, surface.t);
        camera_sample->rays.in[l].enter = part.from;
        camera_sample->rays.in[l].leave = part.until;
    }
    Span beam = part_within(stretches->beam, stretches->reached, surface.t);
    camera_sample->near = beam.from;
    camera_sample->far = beam.until;
    stretches->reached = surface.t;
    return surface;
}

INLINE bool has_media(const CameraSample *camera_sample) { return any_lane(camera_sample->near < camera_sample->far); }

// Ends the rays that have no light left, and returns whether any other has a further stretch.
INLINE bool has_next_stretch(Stretches *stretches, Floats transmittance) {
    stretches->reached = transmittance > MIN_TRANSMITTANCE ? stretches->reached : FAR;
    stretches->ray.span.from = vmax(stretches->ray.span.from, stretches->reached);
    return any_lane(stretches->reached < FAR);
}
