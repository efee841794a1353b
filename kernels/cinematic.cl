// `cinematic`: path tracing. Each lane is always on some flight: from the camera, toward a light, or onward from a
// scattering event. When one ends the lane starts its next, or its pixel's next sample, so lanes seldom wait.
#include "film.h"
#include "scatter.h"
#include "tracking.h"

#define PLAY_ROULETTE_BELOW 0.35f  // the throughput under which paths are ended at random

typedef struct {
    Flight flight;
    Random random;
    Mask is_live, is_shadow;
    Ints events;
    Rgb throughput;
    Rgb direct_light;  // what a shadow flight brings if it gets through
    Vec3 onward;       // the direction that waits for it
    Floats onward_density;
} Path;

INLINE Rgb emission_at(const Stage *stage, Floats value) {
    Optics optics = classified(stage, stage->emission_table, value);
    return scaled(optics.color, 1.0f / most(optics.extinction, 1e-20f));
}

// Scatters the paths that have `collided`, and aims them at a light. Returns where their next flight starts.
INLINE Vec3 scatter(const Stage *stage, Path *path, Mask collided, Vec3 *toward, Rgba *sum) {
    const Flight *flight = &path->flight;
    Mask is_first = path->events == 0;
    sum->alpha += collided && is_first ? (Floats)(1.0f) : 0.0f;
    if (EMISSIVE) sum->rgb = either(collided, plus(sum->rgb, times(path->throughput, emission_at(stage, flight->value))), sum->rgb);

    Rgb albedo = color_of(classified(stage, stage->table, flight->value));
    Event event = event_at(stage, point_on(&flight->ray, flight->t), flight->ray.direction, albedo);
    Onward onward = sample_onward(stage, &event, is_first, &path->random);
    Mask scatters = collided && path->events < stage->setup->lighting.bounces;
    if (has_direct_light(stage)) {
        Direct direct = sample_direct(stage, &event, is_first, &path->random);
        Mask is_lit = scatters && direct.total > 0.0f;
        path->direct_light = either(is_lit, times(path->throughput, direct.light), path->direct_light);
        path->is_shadow = path->is_shadow || is_lit;
        *toward = either(is_lit, direct.toward, *toward);
    }
    Rgb throughput = times(path->throughput, onward.weight);
    Floats survival = is_first ? 1.0f : least(largest(throughput) / PLAY_ROULETTE_BELOW, 1.0f);
    throughput = scaled(throughput, scatters && next_random(&path->random) < survival ? 1.0f / most(survival, 1e-20f) : 0.0f);
    path->throughput = either(collided, throughput, path->throughput);
    path->onward = either(collided, onward.toward, path->onward);
    path->onward_density = collided ? onward.density : path->onward_density;
    path->events = collided ? path->events + 1 : path->events;
    return event.position;
}

// Deals with the flights that have `ended`, and starts the next for each.
INLINE void turn_around(const Stage *stage, Piece piece, Pixels pixels, Path *path, Mask ended, Rgba *sum) {
    Flight *flight = &path->flight;
    Mask was_shadow = ended && path->is_shadow, was_path = ended && !path->is_shadow;
    Mask collided = was_path && has_collided(flight), escaped = was_path && !has_collided(flight);
    Rgb from_sky = times(path->throughput, sky_seen(stage, flight->ray.direction, path->onward_density));
    sum->rgb = either(escaped && path->events > 0, plus(sum->rgb, from_sky), sum->rgb);
    sum->rgb = either(was_shadow, plus_scaled(sum->rgb, path->direct_light, light_let_through(flight)), sum->rgb);
    path->is_shadow = path->is_shadow && !ended;

    Vec3 from = flight->ray.origin, toward = flight->ray.direction;
    if (any_lane(collided)) from = either(collided, scatter(stage, path, collided, &toward, sum), from);
    toward = either(ended && !path->is_shadow, path->onward, toward);

    Mask restarts = escaped || (ended && !path->is_shadow && largest(path->throughput) <= 0.0f);
    Uints sample = path->random.sample + 1;
    Random fresh = random_for(pixels.hash, sample);
    path->random.sample = restarts ? sample : path->random.sample;
    path->random.counter = restarts ? fresh.counter : path->random.counter;
    path->is_live = path->is_live && as_ints(path->random.sample) < piece.first_sample + piece.samples;
    path->events = restarts ? (Ints)(0) : path->events;
    path->throughput = either(restarts, all_three(1.0f), path->throughput);
    Aim aim = sample_aim(stage, piece, pixels, &path->random);
    Floats start = restarts ? most(aim.start, pixels.near * aim.slant) : ended ? 0.0f : flight->t;
    Ray ray = ray_from(stage, either(restarts, aim.origin, from), either(restarts, aim.direction, toward), start);

    Floats threshold = even_if(restarts, &path->random, EVEN_THRESHOLD) * (path->is_shadow ? ROULETTE_BELOW : (Floats)(1.0f));
    Flight next = flight_along(ray, even_if(restarts, &path->random, EVEN_DEPTH), threshold);
    flight->ray = ray;
    flight->ray.leave = !path->is_live ? ray.enter : path->events == 0 ? least(ray.leave, pixels.far * aim.slant) : ray.leave;
    flight->t = ray.enter;
    flight->depth_left = ended ? next.depth_left : flight->depth_left;
    flight->through = ended ? next.through : flight->through;
    flight->threshold = ended ? next.threshold : flight->threshold;
}

PACKET_KERNEL void render(STAGE_PARAMETERS, Piece piece, global Floats *film) {
    Stage stage = STAGE;
    Pixels pixels = pixels_of_work_item(&stage, piece, film);
    Rgba sum = {all_three(0.0f), 0.0f};
    // It begins as if the sample before the first had just missed the volume.
    Ray nowhere = ray_from(&stage, all_three(0.0f), (Vec3){1.0f, 0.0f, 0.0f}, FAR);
    Path path = {flight_along(nowhere, 0.0f, 0.0f), random_for(pixels.hash, (Uints)(piece.first_sample - 1)), every_lane(pixels.near < pixels.far),
                 every_lane(false), 0, all_three(0.0f), all_three(0.0f), nowhere.direction, 1.0f};
    while (any_lane(path.is_live)) {
        Mask flies = is_under_way(&path.flight), ended = path.is_live && !flies;
        // Starting flights is costly, so ended ones wait for company.
        if (2 * count_lanes(ended) >= count_lanes(path.is_live)) turn_around(&stage, piece, pixels, &path, ended, &sum);
        advance(&stage, &path.flight, &path.random);
    }
    expose(piece, pixels, sum);
}
