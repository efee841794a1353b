// Marches camera rays into the G-buffer, which holds the mean of each pixel's samples so far.
#define SHADES_POINTS true
#include "denoise/gbuffer.h"
#include "light/unshadowed.h"
#include "march/shading_points.h"
#if OBJECTS
#include "geometry/stretches.h"
#include "light/objects.h"
#endif

struct Shaded {
    GBuffer sum;
    float shift;  // of every shading point along its ray, in voxels
};

INLINE void add_emission(Shaded *shaded, Rgb emission) { shaded->sum.emission = plus(shaded->sum.emission, emission); }

INLINE void add_interaction(const DeviceScene *scene, const Interaction *hit, Floats t, Floats weight, GBuffer *sum) {
    constant Lighting *lighting = &scene->setup->lighting;
    for (int n = 0; n < lighting->sun_count; n++) {
        Rgb *sunlight = &sum->sunlight[group_of_sun(n)];
        *sunlight = plus_scaled(*sunlight, unshadowed_sunlight(hit, &lighting->suns[n]), weight);
    }
    sum->ambient = plus_scaled(sum->ambient, unshadowed_ambient(scene, hit), weight);
    sum->normal = plus_scaled(sum->normal, hit->bsdf.normal, weight * hit->surface_share);
    sum->depth += weight * t;
    sum->depth2 += weight * t * t;
}

INLINE void shade_point(const DeviceScene *scene, int number, const Rays *rays, Floats t, Rgb color, Floats weight,
                        Shaded *shaded) {
    Interaction hit = interaction_at(scene, rays, t + shaded->shift * length_per_voxel(&rays->in[number]), number,
                                     color_of((Optics){color, weight}), t);
    add_interaction(scene, &hit, t, weight, &shaded->sum);
}

#if OBJECTS
// As `march_and_shade`, with the objects among the media.
INLINE Floats march_among_objects(const DeviceScene *scene, CameraSample *camera_sample, int steps_per_plane,
                                  Shaded *shaded) {
    Stretches stretches = stretches_of(scene, camera_sample);
    Floats transmittance = 1.0f;
    do {
        Surface surface = next_stretch(scene, &stretches, camera_sample);
        camera_sample->before.alpha = 1.0f - transmittance;
        if (has_media(camera_sample)) transmittance = march_and_shade(scene, camera_sample, steps_per_plane, shaded, 0);
        Floats weight = transmittance * surface.alpha;
        if (any_lane(weight > 0.0f)) {
            Interaction hit = interaction_where(scene, every_lane(true), surface,
                                                (Interaction){.direction = stretches.ray.direction});
            add_interaction(scene, &hit, weight > 0.0f ? surface.t : 0.0f, weight, &shaded->sum);
        }
        transmittance -= weight;
    } while (has_next_stretch(&stretches, transmittance));
    return transmittance;
}
#endif

// A section needs no light. Returns the transmittance that is left.
INLINE Floats add_section(PaintedSection section, Floats transmittance, GBuffer *sum) {
    Floats weight = transmittance * section.color.alpha, t = weight > 0.0f ? section.t : 0.0f;
    sum->emission = plus_scaled(sum->emission, section.color.rgb, transmittance);
    sum->depth += weight * t;
    sum->depth2 += weight * t * t;
    return transmittance - weight;
}

// A launch has one sample. Each moves its shading points by another `shift`, so that together they fill the steps.
PACKET_KERNEL void render(SCENE_PARAMETERS, Launch launch, int steps_per_plane, float shift,
                          global GBufferFloats *gbuffer) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    global GBufferFloats *mean = gbuffer + pixels.packet;
    if (pixels.near >= pixels.far) {
        mean->named.alpha = 0.0f;  // the rest of an empty packet is never read
        return;
    }
    CameraSample camera_sample;
    // The first sample is in the pixel's centre, and the others lie about it in opposite pairs.
    int number = (launch.first_sample + 1) / 2 * (launch.first_sample % 2 ? 1 : -1);
    start_camera_sample(scene, launch, pixels, number, &camera_sample);
    Shaded shaded = {.shift = shift};
    Floats transmittance = 1.0f;
    PaintedSection section = end_at_section(scene, &camera_sample);
#if OBJECTS
    transmittance = march_among_objects(scene, &camera_sample, steps_per_plane, &shaded);
#else
    if (hits_any(&camera_sample)) transmittance = march_and_shade(scene, &camera_sample, steps_per_plane, &shaded, 0);
#endif
    if (PAINTED_LAYERS) transmittance = add_section(section, transmittance, &shaded.sum);
    shaded.sum.alpha = 1.0f - transmittance;
    shaded.sum.depth /= camera_sample.slant;
    shaded.sum.depth2 /= squared(camera_sample.slant);
    Floats gain = finish_ray(all_three(1.0f), transmittance).rgb.x;
    GBufferFloats sample = {shaded.sum};
    UNROLLED for (int n = 0; n < GBUFFER_FLOATS; n++)
        add_to_mean(launch, &mean->floats[n], sample.floats[n] * gain);
}
