// Following a ray through one layer in strides of STEPS steps. The samples lie on a fixed lattice along the ray, and
// a stride is left out only if all of it is clear, so skipping cannot change a picture.
//
// The mode defines STEPS and STEPS_PER_PLANE first.
#include "skipping.h"
#include "transfer.h"

#define PAST_PLANE 0x1p-10f  // in voxels; rounding must not put a sample before its plane

typedef struct {
    Floats step, origin;  // lattice point n is at origin + n * step
    Floats stride;        // the number of the next stride
    Floats clear_until, until;
    Mask is_active;
    // The last sample of one stride is the first of the next.
    Floats t[STEPS + 1], values[STEPS + 1], covers[STEPS + 1], kept[STEPS + 1];
} Track;

INLINE Floats lattice_point(const Track *track, const Ray *ray, int step) {
    return within(track->origin + (track->stride * STEPS + (float)step) * track->step, ray->enter, ray->leave);
}

INLINE Floats stride_holding(const Track *track, Floats t) { return floor((t - track->origin) / (track->step * STEPS)); }

INLINE Floats of_main_axis(Vec3 apart, Vec3 v) {
    return apart.y <= least(apart.x, apart.z) ? v.y : apart.z <= apart.x ? v.z : v.x;
}

// Interpolated values bend, and so peak, on the planes of voxel centres. The lattice holds each such plane across
// the axis that the ray follows most, and so misses far less than one of the same step at any other phase.
// Strides end on the walls of cells. Only `from` to `until` can be anything but clear.
INLINE void start_track(Track *track, const Ray *ray, Floats from, Floats until) {
    Vec3 apart = magnitudes(ray->slowness);
    Floats start = of_main_axis(apart, ray->origin), slowness = of_main_axis(apart, ray->slowness);
    track->step = absolute(slowness) * (1.0f / STEPS_PER_PLANE);
    track->origin = (floor(start * 0.125f) * 8.0f + PAST_PLANE - start) * slowness;
    track->stride = stride_holding(track, within(from, ray->enter, ray->leave));
    track->clear_until = -FAR;
    track->until = least(until, ray->leave);
    track->is_active = most(from, ray->enter) < track->until;
    track->t[STEPS] = -FAR;
    track->values[STEPS] = track->covers[STEPS] = track->kept[STEPS] = 0.0f;
}

// Just inside the next stride, and so past the wall of the last cell.
INLINE Floats resumed_at(const Track *track, const Ray *ray) {
    return lattice_point(track, ray, 0) + 4 * PAST_PLANE * track->step;
}

// Makes the next stride the one that holds `t`, up to which all is clear.
INLINE void skip_to(Track *track, Floats t) {
    track->clear_until = t;
    track->is_active = track->is_active && t < track->until;
    track->stride = track->is_active ? most(track->stride, stride_holding(track, t)) : track->stride;
}

// Whether the last stride ended here on something visible, so that the map need not be asked.
INLINE Mask ends_in_matter(const Layer *layer, const Track *track, Floats t) {
    constant Transfer *transfer = &layer->setup->transfer;
    Mask is_matter = t - track->t[STEPS] < track->step && track->values[STEPS] > transfer->visible_from &&
                     track->values[STEPS] < transfer->visible_to && every_lane(transfer->has_no_gaps);
    if (layer->has.holes) is_matter = is_matter && track->covers[STEPS] > 0.0f;
    return is_cut(layer) ? is_matter && track->kept[STEPS] > 0.0f : is_matter;
}

// Each lane skips clear boxes by itself, so a packet meets a slanted surface in step.
INLINE void skip_from(const Layer *layer, Track *track, const Ray *ray, Floats t) {
    Mask skips = track->is_active && t < track->until && t > track->clear_until && !ends_in_matter(layer, track, t);
    t = most(t, track->clear_until);
    while (any_lane(skips)) {
        Box box = box_ahead(layer, ray, t);
        skips = skips && box.code == 0;
        t = skips ? box.leave : t;
        skips = skips && t < track->until;
    }
    skip_to(track, t);
}

INLINE void keep_samples(const Layer *layer, Track *track, const Site *sites, int first, int where) {
    ROLLED for (int n = first; n <= STEPS; n++) {
        Sample sample = sample_of(layer, sites[n], where);
        track->values[n] = sample.value;
        if (layer->has.holes || is_labels(layer)) track->covers[n] = sample.cover;
    }
}

// Samples at these lengths along the ray. Each part of that is done for all samples before the next begins, so that
// a CPU can overlap their long waits.
INLINE void sample_stride(const Layer *layer, Track *track, const Ray *ray, const Floats *points) {
    int first = !any_lane(track->is_active && absolute(points[0] - track->t[STEPS]) > PAST_PLANE * track->step);
    if (first) {
        track->values[0] = track->values[STEPS];
        if (layer->has.holes || is_labels(layer)) track->covers[0] = track->covers[STEPS];
        if (is_cut(layer)) track->kept[0] = track->kept[STEPS];
    }
    UNROLLED for (int n = 0; n <= STEPS; n++) track->t[n] = points[n];
    Place places[STEPS + 1];
    Site sites[STEPS + 1];
    Floats off_y = 0.0f, off_z = 0.0f;
    ROLLED for (int n = first; n <= STEPS; n++) {
        places[n] = place_of(layer, point_on(ray, track->t[n]));
        off_y = most(off_y, places[n].fraction.y);
        off_z = most(off_z, places[n].fraction.z);
    }
    ROLLED for (int n = first; n <= STEPS; n++) sites[n] = site_of(layer, places[n]);
    if (is_labels(layer)) keep_samples(layer, track, sites, first, BETWEEN_PLANES);
    else if (!any_lane(track->is_active && off_y > 2 * PAST_PLANE)) keep_samples(layer, track, sites, first, ON_Y_PLANE);
    else if (!any_lane(track->is_active && off_z > 2 * PAST_PLANE)) keep_samples(layer, track, sites, first, ON_Z_PLANE);
    else keep_samples(layer, track, sites, first, BETWEEN_PLANES);
    if (is_cut(layer)) {
        ROLLED for (int n = first; n <= STEPS; n++) track->kept[n] = kept_at(layer, point_on(ray, track->t[n]));
    }
}

// Samples the next stride and moves past it. False when all is done.
INLINE bool take_stride(const Layer *layer, Track *track, const Ray *ray) {
    if (!any_lane(track->is_active)) return false;
    Floats points[STEPS + 1];
    UNROLLED for (int n = 0; n <= STEPS; n++) points[n] = lattice_point(track, ray, n);
    sample_stride(layer, track, ray, points);
    track->stride += 1.0f;
    return true;
}

INLINE bool next_stride(const Layer *layer, Track *track, const Ray *ray) {
    skip_from(layer, track, ray, resumed_at(track, ray));
    return take_stride(layer, track, ray);
}

// The values at the two ends of a step; an end inside a hole takes the other's. `cover` is the share of the step
// that is not holes, and `kept` the share that is not cut away.
typedef struct { Floats front, back, cover, kept; } Ends;

INLINE Ends ends_of_step(const Layer *layer, const Track *track, int step) {
    Ends ends = {track->values[step], track->values[step + 1], 1.0f, 1.0f};
    if (layer->has.holes) {
        Floats front = track->covers[step], back = track->covers[step + 1];
        ends = (Ends){front > 0.0f ? ends.front : ends.back, back > 0.0f ? ends.back : ends.front, 0.5f * (front + back), 1.0f};
    }
    if (is_cut(layer)) {
        Floats front = track->kept[step], back = track->kept[step + 1];
        ends.kept = (most(front, 0.0f) + most(back, 0.0f)) / (absolute(front) + absolute(back) + 1e-20f);
    }
    return ends;
}

// How far along a step the label at its front gives way to that at its back.
INLINE Floats label_border(const Track *track, int step) {
    Floats front = most(track->covers[step] - 0.5f, 1e-3f), back = most(track->covers[step + 1] - 0.5f, 1e-3f);
    return front / (front + back);
}
