// Walking a ray in strides of STEPS steps. The samples lie on a fixed lattice along the ray, and a step is left out
// only if all of it is clear, so skipping cannot change a picture.
//
// The mode defines STEPS and LONGEST_STEP_VOXELS first.
#include "skipping.h"

typedef struct {
    Floats step, phase;
    Floats next;  // the number of the lattice point at which the next stride starts
    Mask is_active;
    Floats t[STEPS + 1];
    Sample samples[STEPS + 1];  // the last of one stride is the first of the next
    bool has_first;
} Walk;

INLINE Floats lattice_point(const Walk *walk, const Ray *ray, int step) {
    return within((walk->next + (step + walk->phase)) * walk->step, ray->enter, ray->leave);
}

INLINE Floats point_before(const Walk *walk, Floats t) { return floor(t / walk->step - walk->phase); }

// Interpolated values bend, and so peak, on the planes of voxel centres. The lattice holds each such plane across
// the axis that the ray follows most, and so misses far less than one of the same step at any other phase.
INLINE void start_walk(Walk *walk, const Ray *ray) {
    Vec3 apart = {absolute(ray->slowness.x), absolute(ray->slowness.y), absolute(ray->slowness.z)};
    Floats between_planes = smallest(apart);
    Floats origin = between_planes == apart.x ? ray->origin.x : between_planes == apart.y ? ray->origin.y : ray->origin.z;
    Floats speed = between_planes == apart.x ? ray->velocity.x : between_planes == apart.y ? ray->velocity.y : ray->velocity.z;
    Floats steps = 1.0f + floor(between_planes / (LONGEST_STEP_VOXELS * length_per_voxel(ray)));
    walk->step = between_planes / steps;
    walk->phase = (floor(origin) - origin) * (speed > 0.0f ? steps : -steps);
    walk->next = point_before(walk, ray->enter);
    walk->is_active = ray->enter < ray->leave;
    walk->has_first = false;
}

// Moves on to the step that holds `t`, where something may be visible, and samples it. False when all is done.
INLINE bool walk_to(const Stage *stage, Walk *walk, const Ray *ray, Floats t) {
    walk->is_active = walk->is_active && t < ray->leave;
    if (!any_lane(walk->is_active)) return false;
    Floats start = point_before(walk, t);
    Mask jumps = walk->is_active && start > walk->next;
    walk->next = jumps ? start : walk->next;
    UNROLLED for (int n = 0; n <= STEPS; n++) walk->t[n] = lattice_point(walk, ray, n);
    int first_new = walk->has_first && !any_lane(jumps);
    if (first_new) walk->samples[0] = walk->samples[STEPS];
    for (int n = first_new; n <= STEPS; n++) walk->samples[n] = sample_at(stage, point_on(ray, walk->t[n]));
    walk->has_first = true;
    walk->next += (float)STEPS;
    return true;
}

// Each lane skips clear boxes by itself, so a packet meets a slanted surface in step.
INLINE bool next_stride(const Stage *stage, Walk *walk, const Ray *ray) {
    Floats t = lattice_point(walk, ray, 0);
    Mask skips = walk->is_active && t < ray->leave;
    while (any_lane(skips)) {
        Box box = box_ahead(stage, ray, t);
        skips = skips && box.code == 0;
        t = skips ? box.leave : t;
        skips = skips && t < ray->leave;
    }
    return walk_to(stage, walk, ray, t);
}

// The values at the two ends of a step. An end inside a hole takes the other's.
typedef struct { Floats front, back, cover; } Ends;

INLINE Ends ends_of_step(const Walk *walk, int step) {
    Sample front = walk->samples[step], back = walk->samples[step + 1];
    if (!HOLES) return (Ends){front.value, back.value, 1.0f};
    return (Ends){front.cover > 0.0f ? front.value : back.value, back.cover > 0.0f ? back.value : front.value,
                  0.5f * (front.cover + back.cover)};
}
