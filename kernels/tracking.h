// Unbiased free flight, by delta and ratio tracking in one. Tentative collisions come at the rate of the local bound,
// and each multiplies `through` by the chance that it is null. The flight stops when that falls below `threshold`.
// With a threshold drawn from 0 to 1 this is delta tracking; with a small one, ratio tracking with Russian roulette.
#include "random.h"
#include "skipping.h"
#include "transfer.h"

#define BOXES_PER_SAMPLE 3
#define ROULETTE_BELOW 0.25f

typedef struct {
    Ray ray;
    Floats t, depth_left;  // the bound's optical depth until the next tentative collision
    Floats through, threshold;
    Floats value;  // at the last tentative collision
} Flight;

INLINE Floats exponential(Floats fraction) { return -logarithm(1.0f - fraction); }

INLINE Flight flight_along(Ray ray, Floats depth_fraction, Floats threshold) {
    return (Flight){ray, ray.enter, exponential(depth_fraction), 1.0f, threshold, 0.0f};
}

INLINE Mask has_collided(const Flight *flight) { return flight->through <= flight->threshold; }
INLINE Mask is_under_way(const Flight *flight) { return flight->t < flight->ray.leave && !has_collided(flight); }

// Of a flight that has ended, and whose threshold was drawn from 0 to ROULETTE_BELOW.
INLINE Floats light_let_through(const Flight *flight) {
    return has_collided(flight) ? 0.0f : most(flight->through, ROULETTE_BELOW);
}

// Takes each flight that is under way across a few boxes, or to its next tentative collision if that comes first.
INLINE void advance(const Stage *stage, Flight *flight, Random *random) {
    Mask moves = is_under_way(flight);
    Floats bound = 0.0f;  // above 0 at a tentative collision
    for (int n = 0; n < BOXES_PER_SAMPLE && any_lane(moves); n++) {
        Box box = box_ahead(stage, &flight->ray, flight->t);
        Floats rate = extinction_bound(stage, box), depth = rate * (box.leave - flight->t);
        Mask collides = moves && flight->depth_left < depth;
        flight->t = collides ? flight->t + flight->depth_left / most(rate, 1e-30f) : moves ? box.leave : flight->t;
        flight->depth_left = moves ? flight->depth_left - depth : flight->depth_left;
        bound = collides ? rate : bound;
        moves = moves && !collides && flight->t < flight->ray.leave;
    }
    Mask collides = bound > 0.0f;
    if (!any_lane(collides)) return;
    Matter matter = matter_at(stage, point_on(&flight->ray, flight->t));
    flight->through *= collides ? saturated(1.0f - matter.extinction / most(bound, 1e-30f)) : 1.0f;
    flight->value = collides ? matter.value : flight->value;
    flight->depth_left = collides ? exponential(next_random(random)) : flight->depth_left;
}
