// Walking a ray in strides of STEPS samples. The samples lie on a fixed lattice along the ray, and a stride is
// left out only if all of it is clear, so skipping cannot change a picture.
//
// The mode defines STEPS and STEP_VOXELS first.
#include "skipping.h"

typedef struct {
    Floats step, phase;
    Floats stride;  // the number of the next stride
    Mask is_active;
    Floats t[STEPS + 1];
    Sample samples[STEPS + 1];  // the last of one stride is the first of the next
    bool has_first;
} Walk;

INLINE Floats lattice_point(const Walk *walk, const Ray *ray, int step) {
    return within((walk->stride * STEPS + (step + walk->phase)) * walk->step, ray->enter, ray->leave);
}

INLINE Floats stride_holding(const Walk *walk, Floats t) { return floor((t / walk->step - walk->phase) * (1.0f / STEPS)); }

// `phase`, from 0 to 1, slides the lattice by up to a stride.
INLINE void start_walk(Walk *walk, const Ray *ray, Floats phase) {
    walk->step = STEP_VOXELS * length_per_voxel(ray);
    walk->phase = phase * STEPS;
    walk->stride = stride_holding(walk, ray->enter);
    walk->is_active = ray->enter < ray->leave;
    walk->has_first = false;
}

// Moves on to the stride that holds `t`, where something may be visible, and samples it. False when all is done.
INLINE bool walk_to(const Stage *stage, Walk *walk, const Ray *ray, Floats t) {
    walk->is_active = walk->is_active && t < ray->leave;
    if (!any_lane(walk->is_active)) return false;
    Floats stride = stride_holding(walk, t);
    Mask jumps = walk->is_active && stride > walk->stride;
    walk->stride = jumps ? stride : walk->stride;
    UNROLLED for (int n = 0; n <= STEPS; n++) walk->t[n] = lattice_point(walk, ray, n);
    int first_new = walk->has_first && !any_lane(jumps);
    if (first_new) walk->samples[0] = walk->samples[STEPS];
    for (int n = first_new; n <= STEPS; n++) walk->samples[n] = sample_at(stage, point_on(ray, walk->t[n]));
    walk->has_first = true;
    walk->stride += 1.0f;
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
