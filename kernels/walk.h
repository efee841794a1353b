// Walking a ray in strides of STEPS steps. The samples lie on a fixed lattice along the ray, and a stride is left out
// only if all of it is clear, so skipping cannot change a picture.
//
// The mode defines STEPS and STEPS_PER_PLANE first.
#include "skipping.h"

#define PAST_PLANE 0x1p-10f  // in voxels; rounding must not put a sample before its plane

typedef struct {
    Floats step, origin;  // lattice point n is at origin + n * step
    Floats stride;        // the number of the next stride
    Floats until;
    Mask is_active;
    Floats t[STEPS + 1];
    Sample samples[STEPS + 1];  // the last of one stride is the first of the next
    bool has_first;
} Walk;

INLINE Floats lattice_point(const Walk *walk, const Ray *ray, int step) {
    return within(walk->origin + (walk->stride * STEPS + (float)step) * walk->step, ray->enter, ray->leave);
}

INLINE Floats stride_holding(const Walk *walk, Floats t) { return floor((t - walk->origin) / (walk->step * STEPS)); }

INLINE Floats of_main_axis(Vec3 apart, Vec3 v) {
    return apart.y <= least(apart.x, apart.z) ? v.y : apart.z <= apart.x ? v.z : v.x;
}

// Interpolated values bend, and so peak, on the planes of voxel centres. The lattice holds each such plane across
// the axis that the ray follows most, and so misses far less than one of the same step at any other phase.
// Strides end on the walls of cells. Only `from` to `until` can be anything but clear.
INLINE void start_walk(Walk *walk, const Ray *ray, Floats from, Floats until) {
    Vec3 apart = magnitudes(ray->slowness);
    Floats start = of_main_axis(apart, ray->origin), slowness = of_main_axis(apart, ray->slowness);
    walk->step = absolute(slowness) * (1.0f / STEPS_PER_PLANE);
    walk->origin = (floor(start * 0.125f) * 8.0f + PAST_PLANE - start) * slowness;
    walk->stride = stride_holding(walk, within(from, ray->enter, ray->leave));
    walk->until = least(until, ray->leave);
    walk->is_active = most(from, ray->enter) < walk->until;
    walk->has_first = false;
}

// Each stage is done for all samples before the next begins, so that a CPU can overlap their long waits.
INLINE void sample_stride(const Stage *stage, Walk *walk, const Ray *ray, int first) {
    Place places[STEPS + 1];
    Site sites[STEPS + 1];
    Floats off_y = 0.0f, off_z = 0.0f;
    ROLLED for (int n = first; n <= STEPS; n++) {
        places[n] = place_of(stage, point_on(ray, walk->t[n]));
        off_y = most(off_y, places[n].fraction.y);
        off_z = most(off_z, places[n].fraction.z);
    }
    ROLLED for (int n = first; n <= STEPS; n++) sites[n] = site_of(stage, places[n]);
    if (!any_lane(walk->is_active && off_y > 2 * PAST_PLANE)) {
        ROLLED for (int n = first; n <= STEPS; n++) walk->samples[n] = sample_of(stage, sites[n], ON_Y_PLANE);
    } else if (!any_lane(walk->is_active && off_z > 2 * PAST_PLANE)) {
        ROLLED for (int n = first; n <= STEPS; n++) walk->samples[n] = sample_of(stage, sites[n], ON_Z_PLANE);
    } else {
        ROLLED for (int n = first; n <= STEPS; n++) walk->samples[n] = sample_of(stage, sites[n], BETWEEN_PLANES);
    }
}

// Moves on to the stride that holds `t`, where something may be visible, and samples it. False when all is done.
INLINE bool walk_to(const Stage *stage, Walk *walk, const Ray *ray, Floats t) {
    walk->is_active = walk->is_active && t < walk->until;
    if (!any_lane(walk->is_active)) return false;
    Floats stride = stride_holding(walk, t);
    Mask jumps = walk->is_active && stride > walk->stride;
    walk->stride = jumps ? stride : walk->stride;
    UNROLLED for (int n = 0; n <= STEPS; n++) walk->t[n] = lattice_point(walk, ray, n);
    bool keeps_first = walk->has_first && !any_lane(jumps);
    if (keeps_first) walk->samples[0] = walk->samples[STEPS];
    sample_stride(stage, walk, ray, keeps_first);
    walk->has_first = true;
    walk->stride += 1.0f;
    return true;
}

// Where to look for the next stride: just inside it, and so past the wall of the last cell.
INLINE Floats resumed_at(const Walk *walk, const Ray *ray) {
    return least(lattice_point(walk, ray, 0) + 4 * PAST_PLANE * walk->step, ray->leave);
}

// Each lane skips clear boxes by itself, so a packet meets a slanted surface in step.
INLINE bool next_stride(const Stage *stage, Walk *walk, const Ray *ray) {
    Floats t = resumed_at(walk, ray);
    Mask skips = walk->is_active && t < walk->until;
    while (any_lane(skips)) {
        Box box = box_ahead(stage, ray, t);
        skips = skips && box.code == 0;
        t = skips ? box.leave : t;
        skips = skips && t < walk->until;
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
