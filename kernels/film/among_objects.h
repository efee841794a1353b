// Objects in the integrators that go through film/entry.h. They are shaded by Blinn-Phong, with a material of their
// own.
#ifndef SHADING_INSET
#define SHADING_INSET 0.0f
#endif
#include "geometry/stretches.h"
#include "light/blinn_phong.h"

INLINE Rgba shaded_surface(const DeviceScene *scene, const WorldRay *ray, Surface surface) {
    if (!any_lane(surface.alpha > 0.0f)) return transparent();
    if (DEPTH_CHANNEL) return (Rgba){all_three(0.0f), surface.alpha};
    const Layer as_layer = {.setup = scene->object_setup};
    constant Material *material = &scene->object_setup->material;
    SurfacePoint point = {
        surface.normal, scaled(ray->direction, -1.0f), 1.0f, {material->specular, material->shininess}};
    Vec3 position = plus_scaled(ray->origin, ray->direction, surface.t < FAR ? surface.t : 0.0f);
    return (Rgba){shade_surface(scene, &as_layer, position, point, scaled(surface.color, surface.alpha), surface.alpha),
                  surface.alpha};
}

// `before` is the opacity in front of the surface. Over a projection, objects take its depth by hiding half of it.
INLINE void find_depth_of_surface(Depth *depth, Floats before, Surface surface) {
    Floats after = before + (1.0f - before) * surface.alpha;
    Mask reaches =
        OBJECTS_ON_TOP ? depth->coverage == 0.0f || (before < 0.5f && after >= 0.5f) : reaches_depth(depth, after);
    set_depth(depth, reaches && surface.alpha > 0.0f, surface.t, surface.normal, no_label());
}

// As `trace`, with the objects among the media. A projection has no order in depth, so they are laid over it.
INLINE Rgba trace_among_objects(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    Rgba projection = transparent();
    if (OBJECTS_ON_TOP) {
        projection = trace(scene, camera_sample, states);
        camera_sample->before = transparent();
    }
    Stretches stretches = stretches_of(scene, camera_sample);
    Rgba *seen = &camera_sample->before;
    do {
        Surface surface = next_stretch(scene, &stretches, camera_sample);
        if (!OBJECTS_ON_TOP && has_media(camera_sample)) *seen = trace(scene, camera_sample, states);
        if (DEPTH_CHANNEL) find_depth_of_surface(&camera_sample->depth, seen->alpha, surface);
        *seen = over(*seen, shaded_surface(scene, &stretches.ray, surface));
    } while (has_next_stretch(&stretches, 1.0f - seen->alpha));
    return over(finish_ray(seen->rgb, 1.0f - seen->alpha), projection);
}
