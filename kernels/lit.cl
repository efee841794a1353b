// `lit`: single scattering. The march finds the pixel's opacity and picks one point in proportion to its share of
// it. The light that reaches that point, with tracked shadows, then stands for all.
#define STEPS 4
#define STEPS_PER_PLANE 1
#define CLEAR_IS_NOTHING true
#include "absorb.h"
#include "each_ray.h"
#include "scatter.h"
#include "tracking.h"

struct Tally { Slab chosen; Rgb emission; Floats weight, dice; };

INLINE void tally(Tally *sum, Slab slab) {
    sum->emission = plus(sum->emission, slab.emission);
    sum->weight += slab.weight;
    Mask takes = takes_turn(&sum->dice, slab.weight, sum->weight);
    sum->chosen.start = takes ? slab.start : sum->chosen.start;
    sum->chosen.length = takes ? slab.length : sum->chosen.length;
    sum->chosen.depth = takes ? slab.depth : sum->chosen.depth;
    sum->chosen.weight = takes ? slab.weight : sum->chosen.weight;
    sum->chosen.color = either(takes, slab.color, sum->chosen.color);
}

INLINE void after_thick_step(Tally *sum, Mask is_thick) {}

// A point of a slab, as likely as light is to scatter there.
INLINE Floats point_in(Slab slab, Floats fraction) {
    Floats depth = most(slab.depth, 0.01f);
    return slab.start + slab.length * saturated(exponential(fraction * (1.0f - transmittance(depth))) / depth);
}

INLINE Rgb shadowed(const Stage *stage, Vec3 from, Vec3 toward, Rgb light, Random *random) {
    Ray ray = ray_from(stage, from, toward, 0.0f);
    ray.leave = largest(light) > 0.0f ? ray.leave : ray.enter;
    Flight flight = flight_along(ray, next_random(random), ROULETTE_BELOW * next_random(random));
    while (any_lane(is_under_way(&flight))) advance(stage, &flight, random);
    return scaled(light, light_let_through(&flight));
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random) {
    Tally sum = {{0.0f, 0.0f, 0.0f, 0.0f, all_three(0.0f), all_three(0.0f)}, all_three(0.0f), 0.0f, even_random(random, EVEN_DEPTH)};
    Floats through = 1.0f;
    while (next_stride(stage, walk, ray)) absorb_stride(stage, walk, ray, &through, &sum);
    if (!any_lane(sum.weight > 0.0f)) return (Rgba){all_three(0.0f), 0.0f};

    Rgb albedo = color_of((Optics){sum.chosen.color, sum.chosen.weight});
    Event event = event_at(stage, point_on(ray, point_in(sum.chosen, next_random(random))), ray->direction, albedo);
    Direct direct = sample_direct(stage, &event, every_lane(true), random);
    Onward onward = sample_onward(stage, &event, every_lane(true), random);
    Rgb seen = sum.emission, from_sky = times(onward.weight, sky_seen(stage, onward.toward, onward.density));
    for (int is_sky = 0; is_sky < 2; is_sky++) {
        Rgb light = scaled(is_sky ? from_sky : direct.light, sum.weight);
        seen = plus(seen, shadowed(stage, event.position, is_sky ? onward.toward : direct.toward, light, random));
    }
    return finished(seen, through);
}
