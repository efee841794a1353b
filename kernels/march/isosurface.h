// The surfaces of a layer along a ray: the crossings of its levels in either direction, or its first visible label.
#define SHADING_INSET 0.3f
#include "film/ray_state.h"
#include "light/blinn_phong.h"
#include "march/march.h"

#define REFINEMENTS 2

// `t` is FAR where there is none. A cap is the face where something has opened the inside of a level.
// `step_end` is where the step that holds it ends.
typedef struct {
    Floats t, value;
    Mask is_cap;
    Floats step_end;
} Crossing;

INLINE Crossing before_all(void) { return (Crossing){-FAR, 0.0f, every_lane(false), -FAR}; }

INLINE Crossing select_crossing(Mask first, Crossing a, Crossing b) {
    return (Crossing){first ? a.t : b.t, first ? a.value : b.value, first ? a.is_cap : b.is_cap,
                      first ? a.step_end : b.step_end};
}

// A march that goes on from the `last` crossing takes its step again. Steps and levels tell what is new there, as
// lengths would round. Returns 1 for a later step, 0 for that one and -1 for an earlier one.
INLINE Floats order_of_step(const Layer *layer, const Marcher *marcher, int step, Crossing last) {
    if (!TRAITS_OF(layer).translucent) return 1.0f;
    Floats past = marcher->t[step + 1] - last.step_end, leeway = 0.02f * marcher->step;
    return one_if(past > leeway) - one_if(past < -leeway);
}

// Two points of a ray with the level between them, and how far above the level each is.
typedef struct {
    Floats near, far, near_excess, far_excess;
} Bracket;

INLINE Floats share_before(Floats near_excess, Floats far_excess) {
    return saturate(near_excess / never_zero(near_excess - far_excess));
}
INLINE Floats crossing_in(Bracket b) { return lerp(b.near, b.far, share_before(b.near_excess, b.far_excess)); }

INLINE Bracket select_bracket(Mask where, Bracket old, Bracket now) {
    return (Bracket){where ? now.near : old.near, where ? now.far : old.far, where ? now.near_excess : old.near_excess,
                     where ? now.far_excess : old.far_excess};
}

INLINE Mask is_kept_along(const Layer *layer, const Marcher *marcher, int step, Floats fraction) {
    return is_cut(layer) ? lerp(marcher->cut_distances[step], marcher->cut_distances[step + 1], fraction) > 0.0f
                         : every_lane(true);
}

// Where a map was thresholded before, a cluster ends halfway between its voxels and the holes around it.
INLINE Floats over_level(const Layer *layer, Sample sample, Floats level) {
    Floats excess = sample.value - level;
    if (!TRAITS_OF(layer).empty_is_zero) return excess;
    Floats height = level - layer->setup->material.zero, by_cover = (2.0f * sample.coverage - 1.0f) * height;
    return height > 0.0f ? vmin(excess, by_cover) : vmax(excess, by_cover);
}

INLINE Bracket bracket_of_step(const Layer *layer, const Marcher *marcher, int step, Floats level) {
    StepEnds ends = ends_of_step(layer, marcher, step);
    Sample front = {ends.front, marcher->coverages[step]}, back = {ends.back, marcher->coverages[step + 1]};
    return (Bracket){marcher->t[step], marcher->t[step + 1], over_level(layer, front, level),
                     over_level(layer, back, level)};
}

// Returns a cap at `t` in the lanes that `ask` and are inside a level there. It has the innermost level's colour.
INLINE Crossing with_cap(const Layer *layer, Crossing cap, Mask asks, Floats t, Floats step_end, Sample sample) {
    constant Material *material = &layer->setup->material;
    Floats least_depth = FAR;
    if (TRAITS_OF(layer).holes) asks = asks && sample.coverage > 0.5f;
    for (int n = 0; n < TRAITS_OF(layer).levels; n++) {
        Floats depth = over_level(layer, sample, material->levels[n]) * material->insides[n];
        Mask takes = asks && depth > 0.0f && depth < least_depth;
        least_depth = takes ? depth : least_depth;
        cap = select_crossing(takes, (Crossing){t, material->levels[n], takes, step_end}, cap);
    }
    return cap;
}

// A ray that starts at the eye, or where an earlier pass ended, has not come through a face.
INLINE Crossing cap_at_entry(const Layer *layer, const Marcher *marcher, const Ray *ray, Floats near, Crossing last) {
    Crossing cap = {FAR, 0.0f, every_lane(false)};
    Mask asks = marcher->is_active && near <= ray->enter && last.t == -FAR;
    if (!TRAITS_OF(layer).even_faces || !any_lane(asks)) return cap;
    Vec3 position = point_on(ray, ray->enter);
    asks = asks &&
           edge_behind(layer, position, ray->direction, plane_behind(layer, position, ray->direction)).behind < 0.1f;
    if (is_cut(layer)) asks = asks && cut_distance(layer, position) > 0.0f;
    return with_cap(layer, cap, asks, ray->enter, ray->enter, sample_at(layer, position));
}

// Looks for a cap where a step leaves a cut or a mask.
INLINE Crossing cap_in_step(const Layer *layer, const Marcher *marcher, int step, Mask asks, Crossing cap) {
    Floats front = marcher->cut_distances[step], back = marcher->cut_distances[step + 1];
    Mask comes_in = asks && front <= 0.0f && back > 0.0f;
    if (!any_lane(comes_in)) return cap;
    StepEnds ends = ends_of_step(layer, marcher, step);
    Floats share = share_before(front, back);
    return with_cap(layer, cap, comes_in, lerp(marcher->t[step], marcher->t[step + 1], share), marcher->t[step + 1],
                    (Sample){lerp(ends.front, ends.back, share), ends.coverage});
}

INLINE Crossing next_level(const Layer *layer, Marcher *marcher, const Ray *ray, Floats near, Crossing last) {
    constant float *levels = layer->setup->material.levels;
    Bracket bracket = {0.0f, 0.0f, 1.0f, -1.0f};
    Floats level = levels[0], hit_share = FAR;  // of the step in which the nearest level so far is crossed
    Crossing cap = cap_at_entry(layer, marcher, ray, near, last);
    marcher->is_active = marcher->is_active && !cap.is_cap;
    while (next_batch(layer, marcher, ray)) {
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Floats order = order_of_step(layer, marcher, step, last);
            if (TRAITS_OF(layer).even_faces && is_cut(layer)) {
                cap = cap_in_step(layer, marcher, step, marcher->is_active && order > 0.0f, cap);
                marcher->is_active = marcher->is_active && !cap.is_cap;
            }
            for (int n = 0; n < TRAITS_OF(layer).levels; n++) {
                Bracket own = bracket_of_step(layer, marcher, step, levels[n]);
                Floats share =
                    TRAITS_OF(layer).levels > 1 || is_cut(layer) ? share_before(own.near_excess, own.far_excess) : 0.0f;
                Mask crosses = marcher->is_active && (own.near_excess < 0.0f) != (own.far_excess < 0.0f) &&
                               share < hit_share && is_kept_along(layer, marcher, step, share);
                Mask is_further =
                    last.is_cap || (own.far_excess < 0.0f ? levels[n] < last.value : levels[n] > last.value);
                crosses = crosses && (order > 0.0f || (order == 0.0f && is_further));
                bracket = select_bracket(crosses, bracket, own);
                level = crosses ? levels[n] : level;
                hit_share = crosses ? share : hit_share;
            }
            marcher->is_active = marcher->is_active && hit_share == FAR;
        }
    }
    Mask has_hit = hit_share < FAR;
    Floats step_end = has_hit ? bracket.far : cap.step_end;
    for (int n = 0; n < REFINEMENTS && any_lane(has_hit); n++) {
        Floats t = crossing_in(bracket), excess = over_level(layer, sample_at(layer, point_on(ray, t)), level);
        Bracket near_half = {bracket.near, t, bracket.near_excess, excess},
                far_half = {t, bracket.far, excess, bracket.far_excess};
        bracket = select_bracket((excess < 0.0f) == (bracket.near_excess < 0.0f), near_half, far_half);
    }
    return (Crossing){has_hit ? crossing_in(bracket) : cap.t, has_hit ? level : cap.value, cap.is_cap, step_end};
}

INLINE Crossing first_label(const Layer *layer, Marcher *marcher, const Ray *ray) {
    Crossing first = {FAR, 0.0f, every_lane(false)};
    while (next_batch(layer, marcher, ray)) {
        ROLLED for (int step = 0; step < STEPS; step++) {
            Floats label = marcher->values[step + 1];
            Mask meets = marcher->is_active && classify(layer, label).extinction > 0.0f &&
                         is_kept_along(layer, marcher, step, 1.0f);
            Floats fraction = label == marcher->values[step] ? 0.0f : label_border(marcher, step);
            first = (Crossing){meets ? lerp(marcher->t[step], marcher->t[step + 1], fraction) : first.t,
                               meets ? label : first.value, first.is_cap};
            marcher->is_active = marcher->is_active && !meets;
        }
    }
    return first;
}

// Returns the crossing after the `last`, which only a translucent layer has. Nothing is looked for beyond `until`.
INLINE Crossing next_crossing(const DeviceScene *scene, int number, const CameraSample *camera_sample, Crossing last,
                              Floats until, int steps_per_plane) {
    const Layer *layer = &scene->layers[number];
    const Ray *ray = &camera_sample->rays.in[number];
    Marcher marcher;
    start_marcher(&marcher, ray, vmax(camera_sample->near, last.t), vmin(camera_sample->far, until), steps_per_plane);
    return is_labels(layer) ? first_label(layer, &marcher, ray)
                            : next_level(layer, &marcher, ray, camera_sample->near, last);
}

INLINE Floats opacity_of_crossing(const Layer *layer, Crossing crossing) {
    constant Material *material = &layer->setup->material;
    Floats opacity = 1.0f;
    for (int n = 0; TRAITS_OF(layer).translucent && n < TRAITS_OF(layer).levels; n++)
        opacity = crossing.value == material->levels[n] ? material->level_opacities[n] : opacity;
    return opacity;
}

// Returns the gradient that is shaded, at the crossing's length `t`.
INLINE Vec3 slope_at_crossing(const Layer *layer, const Ray *ray, Crossing crossing, Floats t) {
    if (is_labels(layer)) return shading_gradient(layer, ray, t);
    Vec3 slope = gradient_at(layer, point_on(ray, t));
    if (!TRAITS_OF(layer).even_faces || !any_lane(crossing.is_cap)) return slope;
    Vec3 normal = face_behind(layer, point_on(ray, t + 0.01f), ray->direction).normal;
    return select3(crossing.is_cap, scaled(normal, layer->setup->material.strong_gradient), slope);
}

INLINE Rgba shaded_crossing(const DeviceScene *scene, int number, const CameraSample *camera_sample, Crossing crossing,
                            Floats alpha) {
    if (!any_lane(alpha > 0.0f)) return transparent();
    const Layer *layer = &scene->layers[number];
    Floats t = alpha > 0.0f ? crossing.t : 0.0f;
    Rgb color = tinted_color(scene, number, &camera_sample->rays, t,
                             scaled(color_of(classify(layer, crossing.value)), alpha), alpha, false);
    Vec3 slope = slope_at_crossing(layer, &camera_sample->rays.in[number], crossing, t);
    return (Rgba){shade(scene, number, &camera_sample->rays, t, slope, color, alpha), alpha};
}
