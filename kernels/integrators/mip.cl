// `mip` and `minip`: the densest value along the ray, or with SIGN -1 the faintest, through the colour table. Each
// layer is laid over those before it. A signed overlay shows what is farthest from zero.
#define SKIPPED_IS_TRANSPARENT false
#include "march/projection.h"

// The best sample so far. The higher its score, the better.
typedef struct {
    Floats score, value, t;
} Extremum;

INLINE float sign_of(const Layer *layer) { return SIGN * toward_dense(layer); }

INLINE Floats score_of(const Layer *layer, Floats value) {
    return TRAITS_OF(layer).signed_values ? vabs(value - layer->setup->material.zero) : sign_of(layer) * value;
}

INLINE Extremum select_extremum(Mask first, Extremum a, Extremum b) {
    return (Extremum){first ? a.score : b.score, first ? a.value : b.value, first ? a.t : b.t};
}

// Returns the better of an extremum and a sample, which counts only if it is neither in a hole nor cut away.
INLINE Extremum better_of(const Layer *layer, Extremum so_far, Mask counts, Sample sample, Floats kept, Floats t) {
    if (TRAITS_OF(layer).holes) counts = counts && sample.coverage >= 0.5f;
    if (is_cut(layer)) counts = counts && kept > 0.0f;
    Extremum candidate = {score_of(layer, sample.value), sample.value, t};
    return select_extremum(counts && candidate.score > so_far.score, candidate, so_far);
}

// Past the table's end no colour changes. But where a value lies matters to picks and to coloured voxels.
INLINE float highest_score_needed(const Layer *layer) {
    constant Transfer *transfer = &layer->setup->transfer;
    if (DEPTH_CHANNEL || TRAITS_OF(layer).signed_values || TRAITS_OF(layer).voxels == COLORED_VOXELS) return FAR;
    if (TRAITS_OF(layer).logarithmic) return FAR;
    float sign = sign_of(layer);
    return sign * (transfer->origin + (sign > 0 ? transfer->bins - 1 : 1) / transfer->bins_per_value);
}

INLINE Floats best_score_in(const Layer *layer, Ints cell) {
    global const int *ranges = (global const int *)layer->auxiliary;
    Floats best = score_of(layer, as_floats(gather_int(ranges, 2 * cell + (sign_of(layer) > 0))));
    return TRAITS_OF(layer).signed_values
               ? vmax(best, score_of(layer, as_floats(gather_int(ranges, 2 * cell + (sign_of(layer) < 0)))))
               : best;
}

// As `next_batch`, but a cell that cannot beat the best score is skipped too.
INLINE bool next_promising_batch(const Layer *layer, Marcher *marcher, const Ray *ray, Floats so_far) {
    Floats t = resumed_at(marcher, ray);
    marcher->is_active = marcher->is_active && so_far < highest_score_needed(layer);
    Mask skips = marcher->is_active && t < marcher->until;
    while (any_lane(skips)) {
        SkipBox box = skip_box_ahead(layer, ray, t);
        skips = skips && (box.code == 0 || best_score_in(layer, box.cell) <= so_far);
        t = skips ? box.leave : t;
        skips = skips && t < marcher->until;
    }
    skip_to(marcher, t);
    return take_batch(layer, marcher, ray);
}

// Between its samples, a ray's values peak where it crosses the planes of voxel centres across the other axes. Where
// such a plane is not within a step, and along the main axis, a place between the samples is tried instead.
INLINE Extremum refined_around(const Layer *layer, const Ray *ray, Floats step, Floats t, Mask counts,
                               Extremum so_far) {
    if (!any_lane(counts)) return so_far;
    Vec3 position = point_on(ray, t), to_lower = times(minus(floor3(position), position), ray->inv_velocity);
    Floats lengths[3] = {to_lower.x, to_lower.y, to_lower.z};
    Floats inv_velocities[3] = {ray->inv_velocity.x, ray->inv_velocity.y, ray->inv_velocity.z};
    ROLLED for (int n = 0; n < 6; n++) {
        float side = n & 1;
        Floats length = lengths[n >> 1] + side * inv_velocities[n >> 1];
        length = vabs(inv_velocities[n >> 1]) == step ? (side - 0.5f) * step
                 : vabs(length) < step                ? length
                 : length > 0.0f                      ? 0.25f * step
                                                      : -0.25f * step;
        Floats there = vclamp(t + length, ray->enter, ray->leave);
        Floats kept = is_cut(layer) ? cut_distance(layer, point_on(ray, there)) : 1.0f;
        so_far = better_of(layer, so_far, counts, sample_at(layer, point_on(ray, there)), kept, there);
    }
    return so_far;
}

// The two best peaks among the samples are searched closely. `so_far` is returned unless it is beaten.
INLINE Extremum best_along(const Layer *layer, const CameraSample *camera_sample, const Ray *ray, Extremum so_far) {
    Extremum best = so_far, second = so_far;
    Marcher marcher;
    start_marcher(&marcher, ray, camera_sample->near, camera_sample->far, 1);
    while (next_promising_batch(layer, &marcher, ray, best.score)) {
        Extremum own = so_far;
        UNROLLED for (int n = 0; n <= STEPS; n++)
            own = better_of(layer, own, every_lane(true), (Sample){marcher.values[n], marcher.coverages[n]},
                            marcher.cut_distances[n], marcher.t[n]);
        own = select_extremum(marcher.is_active, own, so_far);
        Mask wins = own.score > best.score;
        Extremum loser = select_extremum(wins, best, own);
        second = select_extremum(loser.score > second.score && own.t - best.t > 1.5f * marcher.step, loser, second);
        best = select_extremum(wins, own, best);
    }
    Mask may_matter = best.score < highest_score_needed(layer);
    best = refined_around(layer, ray, marcher.step, best.t, may_matter && best.score > so_far.score, best);
    return refined_around(layer, ray, marcher.step, second.t, may_matter && second.score > so_far.score, best);
}

INLINE void project(const Layer *layer, const CameraSample *camera_sample, const Ray *ray, LayerState *state) {
    Mask has_shown = state->weight > 0.0f;
    Extremum earlier = {has_shown ? state->score : -FAR,
                        TRAITS_OF(layer).signed_values ? layer->setup->material.zero : -sign_of(layer) * FAR,
                        ray->enter};
    Extremum so_far = best_along(layer, camera_sample, ray, earlier);
    Rgba color = flat_color_at(layer, point_on(ray, so_far.t), so_far.value);
    // What was skipped lies beyond the window's end. But with holes, and in a `minip` with cuts, it is not there.
    // Nor has it a value.
    bool may_be_empty = DEPTH_CHANNEL || TRAITS_OF(layer).holes || (SIGN < 0 && is_cut(layer));
    Mask shows = so_far.score > earlier.score || (!has_shown && ray->enter < ray->leave && every_lane(!may_be_empty));
    state->score = so_far.score;
    state->weight = one_if(has_shown || shows);
    state->color = select_color(shows, color, state->color);
    if (!DEPTH_CHANNEL) return;
    state->value = shows ? so_far.value : state->value;
    state->t = shows ? so_far.t : state->t;
    state->has_depth = shows ? one_if(color.alpha > 0.0f) : state->has_depth;
}

#include "film/entry.h"
