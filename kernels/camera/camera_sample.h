// What an integrator is given to follow: one sample's ray in each layer, and what earlier passes saw along it.
#include "film/film.h"
#include "volume/sections.h"

// All is clear outside `near` to `far` along the rays. `slant` is their length per depth along the camera's axis.
// `before` is the colour of earlier passes. An integrator that has a depth updates `depth`.
typedef struct {
    Rays rays;
    Floats near, far, slant;
    PixelPosition pixel;
    Sampler sampler;
    Rgba before;
    Depth depth;
#if OBJECTS
    Floats objects_from, objects_until;  // the lengths between which objects count
#endif
} CameraSample;

INLINE void start_camera_sample(const DeviceScene *scene, Launch launch, Pixels pixels, int sample,
                                CameraSample *camera_sample) {
    camera_sample->sampler = sampler_for(pixels.hash, (Uints)(sample));
    camera_sample->pixel = sample_pixel_position(scene, launch, pixels, &camera_sample->sampler);
    camera_sample->before = transparent();
    camera_sample->depth = (Depth){0.0f};
    CameraRay ray = camera_ray(scene, camera_sample->pixel);
    FOR_EACH_LAYER(l) {
        const Layer *layer = &scene->layers[l];
        camera_sample->rays.in[l] =
            ray_from(layer, camera_origin_in(scene, layer, camera_sample->pixel), ray.direction, ray.start);
    }
    camera_sample->slant = ray.slant;
    camera_sample->near = pixels.near * camera_sample->slant;
    camera_sample->far = pixels.far * camera_sample->slant;
#if OBJECTS
    camera_sample->objects_from = ray.start;
    camera_sample->objects_until = FAR;
#endif
}

INLINE bool hits_layer(const CameraSample *camera_sample, int number) {
    return any_lane(camera_sample->rays.in[number].enter < camera_sample->rays.in[number].leave);
}

INLINE bool hits_any(const CameraSample *camera_sample) {
    bool hits = PAINTED_LAYERS > 0 || OBJECTS;  // sections and objects may be where no layer is
    FOR_EACH_LAYER(l) hits = hits || hits_layer(camera_sample, l);
    return hits;
}

// Ends the rays just before their first section, and returns that.
INLINE PaintedSection end_at_section(const DeviceScene *scene, CameraSample *camera_sample) {
    if (PAINTED_LAYERS == 0) return (PaintedSection){FAR, transparent()};
    SectionRay ray = {camera_sample->pixel, camera_ray(scene, camera_sample->pixel), camera_sample->near,
                      camera_sample->far};
    PaintedSection section = painted_section(scene, &ray);
    camera_sample->far = vmin(camera_sample->far, section.t - BEFORE_SECTION);
#if OBJECTS
    camera_sample->objects_until = vmin(camera_sample->objects_until, section.t);
#endif
    FOR_EACH_LAYER(l) {
        Ray *own = &camera_sample->rays.in[l];
        Floats leave = vmin(own->leave, section.t - BEFORE_SECTION);
        Mask hits = own->enter < leave;
        own->enter = hits ? own->enter : 0.0f;
        own->leave = hits ? leave : 0.0f;
    }
    return section;
}
