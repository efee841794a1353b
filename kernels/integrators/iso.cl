// `iso`: the surfaces of all layers, front to back, up to the first that is opaque.
#define SKIPPED_IS_TRANSPARENT true
#include "march/isosurface.h"

// Returns what is `seen` with a layer's crossing behind it, in the lanes that `take` it.
INLINE Rgba with_crossing(const DeviceScene *scene, int number, CameraSample *camera_sample, Crossing crossing,
                          Mask takes, Rgba seen) {
    const Layer *layer = &scene->layers[number];
    Floats alpha = takes ? opacity_of_crossing(layer, crossing) : 0.0f;
    if (!DEPTH_CHANNEL) return over(seen, shaded_crossing(scene, number, camera_sample, crossing, alpha));
    seen.alpha += alpha * (1.0f - seen.alpha);
    Mask reaches = takes && reaches_depth(&camera_sample->depth, seen.alpha);
    if (any_lane(reaches)) {
        const Rays *rays = &camera_sample->rays;
        Floats t = reaches ? crossing.t : 0.0f;
        set_depth(&camera_sample->depth, reaches, t, slope_at_crossing(layer, &rays->in[number], crossing, t),
                  label_seen(scene, number, rays, t, crossing.value));
    }
    return seen;
}

INLINE Rgba trace(const DeviceScene *scene, CameraSample *camera_sample, LayerState *states) {
    Rgba seen = camera_sample->before;
    Crossing crossings[LAYERS];
    Mask advances[LAYERS];  // where a layer's crossing has been taken, and its next is needed
    Floats opaque_at = FAR;
    bool is_translucent = false;
    FOR_EACH_MEDIUM(l) {
        crossings[l] = before_all();
        advances[l] = every_lane(true);
        is_translucent = is_translucent || TRAITS[l].translucent;
    }
    for (bool goes_on = true; goes_on;) {
        Floats nearest = FAR;
        FOR_EACH_MEDIUM(l) {
            if (any_lane(advances[l])) {
                Crossing next = next_crossing(scene, l, camera_sample, crossings[l], advances[l] ? opaque_at : -FAR, 2);
                crossings[l] = select_crossing(advances[l], next, crossings[l]);
            }
            if (!TRAITS[l].translucent) opaque_at = vmin(opaque_at, crossings[l].t);
            nearest = vmin(nearest, crossings[l].t);
        }
        Mask meets = nearest < FAR && seen.alpha < 1.0f - MIN_TRANSMITTANCE;
        FOR_EACH_MEDIUM(l) {
            Mask takes = meets && crossings[l].t == nearest;
            seen = with_crossing(scene, l, camera_sample, crossings[l], takes, seen);
            advances[l] = takes && seen.alpha < 1.0f - MIN_TRANSMITTANCE && every_lane(TRAITS[l].translucent);
        }
        goes_on = is_translucent && any_lane(meets && seen.alpha < 1.0f - MIN_TRANSMITTANCE);
    }
    return is_translucent ? finish_ray(seen.rgb, 1.0f - seen.alpha) : seen;
}

#include "film/entry.h"
