// Volumetric path tracing with next-event estimation. For one ray at a time, it would be:
//
//     for each sample:
//         ray = camera ray, throughput = 1
//         for depth = 0, 1, ...:
//             delta-track the ray to a real collision
//             if it escapes:
//                 if depth > 0: radiance += throughput * sky * MIS weight
//                 break
//             radiance += throughput * emission
//             if depth == bounces: break
//             light = one light, picked by its unshadowed contribution
//             radiance += throughput * light * ratio-tracked transmittance toward it
//             ray = a sample of the phase function or the BSDF
//             throughput *= f / pdf
//             play Russian roulette
//
// The lanes of a packet would wait for each other in every one of those loops. So there is one loop instead, in which
// each lane is always on some flight: a camera ray, a shadow ray or a scattered ray. When its flight ends, a lane
// starts its path's next one, or a new path. Objects are searched when a flight has ended, as far as it got.
#include "camera/rays.h"
#include "light/direct.h"
#include "light/free_flight.h"
#include "light/unshadowed.h"
#include "volume/sections.h"
#if OBJECTS
#include "light/objects.h"
#endif

#define PATH_ROULETTE_BELOW 0.35f  // the throughput under which paths are ended at random

// What a path found at its first interaction, by which the denoiser splits its radiance. The plain path tracer does
// not read this, and so does not pay for it.
typedef struct {
    Ints light;                   // the number of the sun that was sampled, or -1
    Floats unshadowed, shadowed;  // that sun's radiance, summed over red, green and blue
    Rgb ambient;                  // as `unshadowed_ambient` gives it
    Rgb emission, sunlight;       // the radiance that is emitted there, and that which arrived from that sun
} FirstInteraction;

typedef struct {
    FirstInteraction first;
    Flight flight;
    Sampler sampler;
    Mask is_live;    // whether the lane has samples left
    Mask is_shadow;  // whether the flight is a shadow ray
    Ints depth;      // the number of interactions so far
    Rgb throughput;
    Rgb unshadowed;   // what the shadow ray adds to the pixel if all of its light gets through
    Vec3 scatter_wi;  // the direction of the scattered ray, which waits for the shadow ray to end
    Floats scatter_pdf;
    PaintedSection section;  // what the camera ray ends on, if it meets nothing before
#if OBJECTS
    Vec3 origin;          // of the flight, in the world
    Floats objects_from;  // the length along it at which objects begin to count
    Surface surface;      // what a flight that has just ended met on its way
#endif
} Path;

#if OBJECTS
// Returns the surface that stops each flight which has `ended`, if one lies before its end. A flight passes a
// translucent surface at random, but a shadow ray goes on with what that lets through.
INLINE Surface surface_on_the_way(const DeviceScene *scene, Path *path, Mask ended) {
    Flight *flight = &path->flight;
    Floats until = PAINTED_LAYERS ? (path->depth == 0 ? path->section.t : FAR) : (Floats)(FAR);
    until = !ended ? -FAR : !has_collided(flight) ? until : path->is_shadow ? -FAR : flight->t;
    Uints counter = path->sampler.counter;
    Floats u = next_uniform(&path->sampler), transmittance;
    rewind_unused(&path->sampler, ended, counter);
    WorldRay ray = world_ray(scene, path->origin, direction_of(&flight->rays), path->objects_from, until);
    Surface met = pass_surfaces(scene, ray, path->is_shadow, path->is_shadow ? flight->threshold : u, &transmittance);
    flight->transmittance *= path->is_shadow ? transmittance : 1.0f;
    return met;
}
#endif

// Returns the interaction at a real collision, in a layer that is picked in proportion to its extinction there. Adds
// the emission of all layers to `sum`.
INLINE Interaction collide(const DeviceScene *scene, Path *path, Mask collided, Rgba *sum) {
    const Flight *flight = &path->flight;
    Floats sigma_t = 0.0f, u = LAYERS == 1 ? 0.0f : next_uniform(&path->sampler);
    Ints chosen = 0;
    Rgb color = all_three(0.0f), emission = all_three(0.0f);
    FOR_EACH_MEDIUM(l) {
        const Layer *layer = &scene->layers[l];
        MediumSample medium = flight->media[l];
        sigma_t += medium.extinction;
        Mask takes = LAYERS == 1 ? every_lane(true) : reservoir_update(&u, medium.extinction, sigma_t);
        chosen = takes ? l : chosen;
        color = select3(takes, color_of(classify(layer, medium.value)), color);
        if (TRAITS_OF(layer).emission) {
            Optics optics = look_up(layer, emission_table(layer), medium.value);
            emission = plus_scaled(emission, optics.color, medium.extinction / vmax(optics.extinction, 1e-20f));
        }
    }
    if (EMISSIVE) {
        Rgb with_emission = plus_scaled(sum->rgb, times(path->throughput, emission), 1.0f / vmax(sigma_t, 1e-20f));
        sum->rgb = select3(collided, with_emission, sum->rgb);
    }
    return interaction_at(scene, &flight->rays, flight->t, chosen, color, flight->t);
}

// Samples a light and a scattered ray for the paths that have `collided`, and moves their rays' origins there. A path
// that has a shadow ray to trace gets its `direction`, and one that ends gets a throughput of 0.
INLINE void scatter(const DeviceScene *scene, Path *path, Mask collided, Vec3 *direction, Rgba *sum) {
    Mask is_first = path->depth == 0;
    sum->alpha += one_if(collided && is_first);
    Rgb before_emission = sum->rgb;
#if OBJECTS
    Interaction hit = collide(scene, path, collided && path->surface.t == FAR, sum);
    hit = interaction_where(scene, collided && path->surface.t < FAR, path->surface, hit);
    path->origin = select3(collided, plus(plus_scaled(path->origin, hit.direction, hit.t), hit.offset), path->origin);
#else
    Interaction hit = collide(scene, path, collided, sum);
#endif
    FirstInteraction *first = &path->first;
    first->ambient = select3(collided && is_first, unshadowed_ambient(scene, &hit), first->ambient);
    first->emission = select3(collided && is_first, minus(sum->rgb, before_emission), first->emission);
    first->sunlight = select3(collided && is_first, all_three(0.0f), first->sunlight);
    first->light = collided && is_first ? (Ints)(-1) : first->light;
    ScatterSample scattered = sample_scattering(&hit, is_first, &path->sampler);
    Mask scatters = collided && path->depth < scene->setup->lighting.bounces;
    if (has_sampled_lights(scene)) {
        LightSample light = sample_lights(scene, &hit, is_first, &path->sampler);
        Mask is_lit = scatters && light.weight_sum > 0.0f;
        path->unshadowed = select3(is_lit, times(path->throughput, light.radiance), path->unshadowed);
        path->is_shadow = path->is_shadow || is_lit;
        first->light = is_lit && is_first ? light.sun : first->light;
        first->unshadowed = is_lit && is_first ? light.weight_sum : first->unshadowed;
        *direction = select3(is_lit, light.wi, *direction);
    }
    Rgb throughput = times(path->throughput, scattered.weight);
    Floats survival = is_first ? 1.0f : vmin(max_component(throughput) / PATH_ROULETTE_BELOW, 1.0f);
    Mask survives = scatters && next_uniform(&path->sampler) < survival;
    throughput = scaled(throughput, survives ? 1.0f / vmax(survival, 1e-20f) : 0.0f);
    path->throughput = select3(collided, throughput, path->throughput);
    path->scatter_wi = select3(collided, scattered.wi, path->scatter_wi);
    path->scatter_pdf = collided ? scattered.pdf : path->scatter_pdf;
    path->depth = collided ? path->depth + 1 : path->depth;
    FOR_EACH_LAYER(l) {
        Ray *ray = &path->flight.rays.in[l];
        ray->origin = select3(collided, spawn_point(&hit, &scene->layers[l], ray), ray->origin);
    }
}

// Adds the light that ended flights bring: the sky's for those that `escaped`, and a light's for shadow rays.
INLINE void gather_light(const DeviceScene *scene, Path *path, Mask escaped, Mask was_shadow, Rgba *sum) {
    const Flight *flight = &path->flight;
    Rgb from_sky = times(path->throughput, escaped_radiance(scene, direction_of(&flight->rays), path->scatter_pdf));
    sum->rgb = select3(escaped && path->depth > 0, plus(sum->rgb, from_sky), sum->rgb);
    sum->rgb = select3(was_shadow, plus_scaled(sum->rgb, path->unshadowed, shadow_transmittance(flight)), sum->rgb);
    if (PAINTED_LAYERS) {
        Floats is_seen = one_if(escaped && path->depth == 0);
        *sum = (Rgba){plus_scaled(sum->rgb, path->section.color.rgb, is_seen),
                      sum->alpha + path->section.color.alpha * is_seen};
    }
    FirstInteraction *first = &path->first;
    Mask was_first_sun = was_shadow && path->depth == 1 && first->light >= 0;
    first->shadowed = was_first_sun ? first->unshadowed * shadow_transmittance(flight) : first->shadowed;
    first->sunlight =
        plus_scaled(first->sunlight, path->unshadowed, was_first_sun ? shadow_transmittance(flight) : 0.0f);
}

// Takes each lane whose flight has `ended` on along its path: to a shadow ray after a collision, and to the scattered
// ray after that. It sets their `direction`, and returns the lanes whose path is over.
INLINE Mask next_path_segment(const DeviceScene *scene, Path *path, Mask ended, Vec3 *direction, Rgba *sum) {
    Mask was_shadow = ended && path->is_shadow, was_path = ended && !path->is_shadow;
    Mask collided = was_path && has_collided(&path->flight);
#if OBJECTS
    path->surface = surface_on_the_way(scene, path, ended);
    collided = collided || (was_path && path->surface.t < FAR);
#endif
    Mask escaped = was_path && !collided;
    gather_light(scene, path, escaped, was_shadow, sum);
    path->is_shadow = path->is_shadow && !ended;

    *direction = direction_of(&path->flight.rays);
    Uints counter = path->sampler.counter;
    Mask interacts = SINGLE_SCATTERING ? collided && path->depth == 0 : collided;
    if (any_lane(interacts)) scatter(scene, path, interacts, direction, sum);
    rewind_unused(&path->sampler, interacts, counter);
    *direction = select3(ended && !path->is_shadow, path->scatter_wi, *direction);
    return escaped || (collided && !interacts) ||
           (ended && !path->is_shadow && max_component(path->throughput) <= 0.0f);
}

// Gives the lanes that `restart` a new path, with the numbers of `sampler`.
INLINE void restart_paths(Path *path, Mask restart, Sampler sampler) {
    path->sampler.pixel = restart ? sampler.pixel : path->sampler.pixel;
    path->sampler.sample = restart ? sampler.sample : path->sampler.sample;
    path->sampler.counter = restart ? sampler.counter : path->sampler.counter;
    path->depth = restart ? (Ints)(0) : path->depth;
    path->throughput = select3(restart, all_three(1.0f), path->throughput);
}

// Where a path's camera ray goes through the picture. All is clear outside the depths `near` to `far`.
typedef struct {
    PixelPosition pixel;
    Floats near, far;
} PathStart;

// Ends the camera rays just before their first section. Those that `restart` look for it.
INLINE void end_at_section_ahead(const DeviceScene *scene, Path *path, Mask restarts, PathStart from,
                                 CameraRay camera) {
    if (any_lane(restarts)) {
        SectionRay ray = {from.pixel, camera, from.near * camera.slant, restarts ? from.far * camera.slant : -FAR};
        PaintedSection found = painted_section(scene, &ray);
        path->section.t = restarts ? found.t : path->section.t;
        path->section.color = (Rgba){select3(restarts, found.color.rgb, path->section.color.rgb),
                                     restarts ? found.color.alpha : path->section.color.alpha};
    }
    path->flight.t_max =
        path->depth == 0 ? vmin(path->flight.t_max, path->section.t - BEFORE_SECTION) : path->flight.t_max;
}

// Starts a flight for each lane whose last has `ended`: from the camera if it `restarts`, and else along `direction`.
INLINE void start_flights(const DeviceScene *scene, Path *path, Mask ended, Mask restarts, PathStart from,
                          Vec3 direction) {
    Flight *flight = &path->flight;
    CameraRay camera = camera_ray(scene, from.pixel);
    Floats start = restarts ? vmax(camera.start, from.near * camera.slant) : ended ? 0.0f : flight->t;
    FOR_EACH_LAYER(l) {
        const Layer *layer = &scene->layers[l];
        Vec3 origin = select3(restarts, camera_origin_in(scene, layer, from.pixel), flight->rays.in[l].origin);
        flight->rays.in[l] = ray_from(layer, origin, select3(restarts, camera.direction, direction), start);
    }
    clip_to_media(scene, flight);
    flight->t_max = !path->is_live     ? flight->t
                    : path->depth == 0 ? vmin(flight->t_max, from.far * camera.slant)
                                       : flight->t_max;
    if (PAINTED_LAYERS) end_at_section_ahead(scene, path, restarts && path->is_live, from, camera);
    Uints counter = path->sampler.counter;
    Floats threshold = sobol_or_uniform(restarts, &path->sampler, DIM_THRESHOLD) *
                       (path->is_shadow ? SHADOW_ROULETTE_BELOW : (Floats)(1.0f));
    start_free_flight(flight, ended, sobol_or_uniform(restarts, &path->sampler, DIM_DISTANCE), threshold);
#if OBJECTS
    path->origin = select3(restarts, camera.origin, path->origin);
    path->objects_from = restarts ? camera.start : ended ? 0.0f : path->objects_from;
#endif
    rewind_unused(&path->sampler, ended, counter);
}

// Returns a path whose camera ray has just escaped, so that its lane asks for a new one.
INLINE Path escaped_path(void) {
    Path path = {0};
    path.flight.transmittance = 1.0f;
    path.is_live = every_lane(true);
#if OBJECTS
    path.objects_from = FAR;
#endif
    return path;
}

INLINE Mask has_ended_flight(const Path *path) { return path->is_live && !is_under_way(&path->flight); }

// Starting flights is costly, so it waits until half of the lanes need it.
INLINE bool is_worth_starting(const Path *path, Mask ended) {
    return 2 * count_lanes(ended) >= count_lanes(path->is_live);
}
