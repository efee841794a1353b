// Ray marching through one layer, with empty-space skipping.
//
// The samples lie on a fixed lattice along the ray. Steps are skipped in groups, and a group is left out only if all
// of it is clear, so skipping cannot change a picture. A batch is the groups that are sampled together: a device waits
// less for memory and for its branches in a long one.
#include "volume/skip_map.h"
#include "volume/transfer.h"

#define STEPS_PER_GROUP 4
#define STEPS (STEPS_PER_GROUP * GROUPS_PER_BATCH)
#define PAST_PLANE 0x1p-10f  // in voxels; rounding must not put a sample before its plane
#define FOR_EACH_SAMPLE(n, first)                                       \
    ROLLED_ON_CPU for (int n = LANES == 1 ? 0 : first; n <= STEPS; n++) \
        if (n >= first)

// The state of a march, with the samples of its last batch.
typedef struct {
    Floats step, origin;  // lattice point n is at origin + n * step
    Floats group;         // the number of the group with which the next batch begins
    Floats drift;         // how many planes across the other two axes a step crosses, from 0 to 2
    Floats clear_until, until;
    Mask is_active;
    bool has_one_step_per_plane;
    // The last sample of one batch is the first of the next.
    Floats t[STEPS + 1], values[STEPS + 1], coverages[STEPS + 1], cut_distances[STEPS + 1];
} Marcher;

INLINE Floats lattice_point(const Marcher *marcher, const Ray *ray, int step) {
    return vclamp(marcher->origin + (marcher->group * STEPS_PER_GROUP + (float)step) * marcher->step, ray->enter,
                  ray->leave);
}

INLINE Floats group_holding(const Marcher *marcher, Floats t) {
    return floor((t - marcher->origin) / (marcher->step * STEPS_PER_GROUP));
}

INLINE Floats of_main_axis(Vec3 apart, Vec3 v) {
    return apart.y <= vmin(apart.x, apart.z) ? v.y : apart.z <= apart.x ? v.z : v.x;
}

// Interpolated values bend, and so peak, on the planes of voxel centres. The lattice holds each such plane across
// the axis that the ray follows most, and so misses far less than one of the same step at any other phase.
// Groups end on the sides of macrocells. Only `from` to `until` can be anything but clear.
INLINE void start_marcher(Marcher *marcher, const Ray *ray, Floats from, Floats until, int steps_per_plane) {
    Vec3 apart = abs3(ray->inv_velocity);
    Floats start = of_main_axis(apart, ray->origin), inv_velocity = of_main_axis(apart, ray->inv_velocity);
    marcher->step = vabs(inv_velocity) * (1.0f / steps_per_plane);
    marcher->drift = sum3(abs3(ray->velocity)) * marcher->step - 1.0f / steps_per_plane;
    marcher->has_one_step_per_plane = steps_per_plane == 1;
    marcher->origin = (floor(start * 0.125f) * 8.0f + PAST_PLANE - start) * inv_velocity;
    marcher->group = group_holding(marcher, vclamp(from, ray->enter, ray->leave));
    marcher->clear_until = -FAR;
    marcher->until = vmin(until, ray->leave);
    marcher->is_active = vmax(from, ray->enter) < marcher->until;
    marcher->t[STEPS] = -FAR;
    marcher->values[STEPS] = marcher->coverages[STEPS] = marcher->cut_distances[STEPS] = 0.0f;
}

// Returns a length just inside the next batch, and so past the side of the last macrocell.
INLINE Floats resumed_at(const Marcher *marcher, const Ray *ray) {
    return lattice_point(marcher, ray, 0) + 4 * PAST_PLANE * marcher->step;
}

// Makes the next batch begin with the group that holds `t`, up to which all is clear.
INLINE void skip_to(Marcher *marcher, Floats t) {
    marcher->clear_until = t;
    marcher->is_active = marcher->is_active && t < marcher->until;
    marcher->group = marcher->is_active ? vmax(marcher->group, group_holding(marcher, t)) : marcher->group;
}

// Whether the last batch ended here on something visible, so that the map need not be asked.
INLINE Mask ends_in_medium(const Layer *layer, const Marcher *marcher, Floats t) {
    constant Transfer *transfer = &layer->setup->transfer;
    Mask is_visible = t - marcher->t[STEPS] < marcher->step && marcher->values[STEPS] > transfer->visible_from &&
                      marcher->values[STEPS] < transfer->visible_to && every_lane(transfer->has_no_gaps);
    if (TRAITS_OF(layer).holes) is_visible = is_visible && marcher->coverages[STEPS] > 0.0f;
    return is_cut(layer) ? is_visible && marcher->cut_distances[STEPS] > 0.0f : is_visible;
}

// Each lane skips clear boxes by itself, so a packet meets a slanted surface in step.
INLINE void skip_from(const Layer *layer, Marcher *marcher, const Ray *ray, Floats t) {
    Mask skips =
        marcher->is_active && t < marcher->until && t > marcher->clear_until && !ends_in_medium(layer, marcher, t);
    t = vmax(t, marcher->clear_until);
    while (any_lane(skips)) {
        SkipBox box = skip_box_ahead(layer, ray, t);
        skips = skips && box.code == 0;
        t = skips ? box.leave : t;
        skips = skips && t < marcher->until;
    }
    skip_to(marcher, t);
}

INLINE void keep_sample(const Layer *layer, Marcher *marcher, int n, Sample sample) {
    marcher->values[n] = sample.value;
    if (TRAITS_OF(layer).holes || is_labels(layer)) marcher->coverages[n] = sample.coverage;
}

INLINE void sample_sites(const Layer *layer, Marcher *marcher, const BrickSite *sites, int first, int where) {
    FOR_EACH_SAMPLE(n, first) {
        fetch_next_slices(layer, &sites[n]);
        keep_sample(layer, marcher, n, sample_of(layer, sites[n], where));
    }
}

// Whether every lane's samples are just past the planes across one axis. A batch that is cut short is not.
INLINE bool is_on_planes(const Marcher *marcher, Floats start, Floats end) {
    Floats off = vmax(start - floor(start), end - floor(end)) + vabs(vabs(floor(end) - floor(start)) - STEPS);
    return marcher->has_one_step_per_plane && !any_lane(marcher->is_active && off > 2 * PAST_PLANE);
}

INLINE void sample_points(const Layer *layer, Marcher *marcher, const Ray *ray, int first) {
    // All addresses come before any load, so that a CPU can overlap the loads' long waits.
    BrickSite sites[STEPS + 1];
    FOR_EACH_SAMPLE(n, first) sites[n] = site_at(layer, point_on(ray, marcher->t[n]));
    Vec3 start = point_on(ray, marcher->t[0]), end = point_on(ray, marcher->t[STEPS]);
    bool may_be_flat = !is_labels(layer) && LAYERS == 1;
    if (may_be_flat && is_on_planes(marcher, start.y, end.y)) sample_sites(layer, marcher, sites, first, ON_Y_PLANE);
    else if (may_be_flat && is_on_planes(marcher, start.x, end.x))
        sample_sites(layer, marcher, sites, first, ON_X_PLANE);
    else if (may_be_flat && is_on_planes(marcher, start.z, end.z))
        sample_sites(layer, marcher, sites, first, ON_Z_PLANE);
    else sample_sites(layer, marcher, sites, first, BETWEEN_PLANES);
}

// Most batches are far from any cut, such as that of a CT's table, and one look at the mask tells.
INLINE void measure_cuts(const Layer *layer, Marcher *marcher, const Ray *ray, int first) {
    Floats half_length = 0.5f * (marcher->t[STEPS] - marcher->t[0]);
    Mask is_far = half_length * max_component(abs3(ray->velocity)) < BRICK - 1.0f &&
                  is_far_from_cuts(layer, point_on(ray, marcher->t[0] + half_length));
    if (any_lane(marcher->is_active && !is_far)) {
        FOR_EACH_SAMPLE(n, first) marcher->cut_distances[n] = cut_distance(layer, point_on(ray, marcher->t[n]));
    } else {
        FOR_EACH_SAMPLE(n, first) marcher->cut_distances[n] = layer->setup->placement.mask_reach;
    }
}

// Samples at these lengths along the ray.
INLINE void sample_batch(const Layer *layer, Marcher *marcher, const Ray *ray, const Floats *points) {
    int first = !any_lane(marcher->is_active && vabs(points[0] - marcher->t[STEPS]) > PAST_PLANE * marcher->step);
    if (first) {
        keep_sample(layer, marcher, 0, (Sample){marcher->values[STEPS], marcher->coverages[STEPS]});
        if (is_cut(layer)) marcher->cut_distances[0] = marcher->cut_distances[STEPS];
    }
    UNROLLED for (int n = 0; n <= STEPS; n++)
        marcher->t[n] = points[n];
    sample_points(layer, marcher, ray, first);
    if (is_cut(layer)) measure_cuts(layer, marcher, ray, first);
}

// Samples the next batch and moves past it. Returns false when all lanes are done.
INLINE bool take_batch(const Layer *layer, Marcher *marcher, const Ray *ray) {
    if (!any_lane(marcher->is_active)) return false;
    Floats points[STEPS + 1];
    UNROLLED for (int n = 0; n <= STEPS; n++)
        points[n] = lattice_point(marcher, ray, n);
    sample_batch(layer, marcher, ray, points);
    marcher->group += (float)GROUPS_PER_BATCH;
    return true;
}

// Skips what is clear, and then samples a batch. Returns false when all lanes are done.
INLINE bool next_batch(const Layer *layer, Marcher *marcher, const Ray *ray) {
    skip_from(layer, marcher, ray, resumed_at(marcher, ray));
    return take_batch(layer, marcher, ray);
}

// The values at the two ends of a step; an end inside a hole takes the other's. `coverage` is the share of the step
// that is not holes, and `kept` the share that is not cut away.
typedef struct {
    Floats front, back, coverage, kept;
} StepEnds;

INLINE StepEnds ends_of_step(const Layer *layer, const Marcher *marcher, int step) {
    StepEnds ends = {marcher->values[step], marcher->values[step + 1], 1.0f, 1.0f};
    if (TRAITS_OF(layer).holes) {
        Floats front = marcher->coverages[step], back = marcher->coverages[step + 1];
        ends = (StepEnds){front > 0.0f ? ends.front : ends.back, back > 0.0f ? ends.back : ends.front,
                          0.5f * (front + back), 1.0f};
    }
    if (is_cut(layer)) {
        Floats front = marcher->cut_distances[step], back = marcher->cut_distances[step + 1];
        ends.kept = (vmax(front, 0.0f) + vmax(back, 0.0f)) / (vabs(front) + vabs(back) + 1e-20f);
    }
    return ends;
}

// Returns how far along a step the label at its front gives way to that at its back.
INLINE Floats label_border(const Marcher *marcher, int step) {
    Floats front = vmax(marcher->coverages[step] - 0.5f, 1e-3f),
           back = vmax(marcher->coverages[step + 1] - 0.5f, 1e-3f);
    return front / (front + back);
}
