// The emission-absorption integral (Max, 1995), front to back, with pre-integrated steps. Layers in the same place add
// their extinctions. `tau` is an optical depth.
//
// The integrator defines the struct Accumulator and three functions: `add_segment`, which is given each segment of
// each layer, and `before_group` and `after_step`, which mark where segments may be merged.
#include "march/layers.h"

#define THICK_TAU 0.25f     // a step of more optical depth hides its own far side,
#define THICK_WEIGHT 0.12f  // and is cut into parts if that times the light left is more than this
#define SOLID_TAU 1.5f      // beyond this each part is cut again, or colours that change quickly would show rings
#define BENT_WEIGHT 0.024f  // a step's values are taken as straight until its weight times its drift is more
#define PARTS 3             // odd, so that the bin edges' parity can alternate
#define LABEL_BINS 256.0f   // across a step

// A stretch of ray with constant optics. `weight` is one layer's share of the pixel, and the colours are multiplied by
// it.
typedef struct {
    Floats start, length, tau, weight;
    Rgb color, emission;
} RaySegment;

typedef struct Accumulator Accumulator;
INLINE void add_segment(Accumulator *sum, const Layer *layer, int number, RaySegment segment);
INLINE void before_group(Accumulator *sum, int number, Floats group);
INLINE void after_step(Accumulator *sum, int number);

INLINE Mask may_be_visible(const Layer *layer, const Marcher *marcher) {
    Floats low = FAR, high = -FAR;
    UNROLLED for (int n = 0; n <= STEPS; n++) {
        Mask counts = TRAITS_OF(layer).holes ? marcher->coverages[n] > 0.0f : every_lane(true);
        low = counts ? vmin(low, marcher->values[n]) : low;
        high = counts ? vmax(high, marcher->values[n]) : high;
    }
    return marcher->is_active && high > layer->setup->transfer.visible_from && low < layer->setup->transfer.visible_to;
}

// One layer's step. `filled` is the length of it that holds a medium. Labels are as a table of no bins,
// with one label below it and the other above.
typedef struct {
    StepEnds ends;
    Floats start, length, filled, gain;
    OutsideTable outside;
    Floats border, middle;
    TableEntry cuts[PARTS + 1];
} Step;

INLINE TableEntry entry_of_value(const Layer *layer, Floats value, int parity) {
    return entry_at_edge(layer, layer->table, edge_near(table_position(layer, value), parity));
}

// Returns the value along a step. The bend is such that three straight parts have the integral of the parabola through
// its three samples. It stays within their range, or a step from air into skin would show bone.
INLINE Floats value_along(const Step *step, Floats fraction) {
    Floats front = step->ends.front, back = step->ends.back, bulge = step->middle - 0.5f * (front + back);
    return vclamp(lerp(front, back, fraction) + 4.5f * bulge * fraction * (1.0f - fraction),
                  vmin(vmin(front, back), step->middle), vmax(vmax(front, back), step->middle));
}

INLINE TableEntry entry_along(const Layer *layer, const Step *step, Floats fraction, int parity) {
    if (!is_labels(layer)) return entry_of_value(layer, value_along(step, fraction), parity);
    return (TableEntry){edge_near((fraction - step->border) * LABEL_BINS, parity), {all_three(0.0f), 0.0f}};
}

INLINE Mask crosses_a_mask(const Layer *layer, StepEnds ends) {
    if (!TRAITS_OF(layer).volume_masks || is_labels(layer)) return every_lane(false);
    return ends.kept > 0.0f && ends.kept < 0.9999f;
}

// `entries` are those of the batch's samples.
INLINE void begin_step(const Layer *layer, const Marcher *marcher, const Ray *ray, const TableEntry *entries,
                       Mask is_visible, int number, Step *step) {
    step->ends = ends_of_step(layer, marcher, number);
    step->start = marcher->t[number];
    step->length = marcher->t[number + 1] - step->start;
    step->filled = is_visible ? step->length * step->ends.coverage * step->ends.kept : 0.0f;
    step->gain = gradient_gain(layer, point_on(ray, step->start + 0.5f * step->length));
    step->cuts[0] = entries[number];
    step->cuts[PARTS] = entries[number + 1];
    step->outside = is_labels(layer) ? (OutsideTable){entries[number].integral, entries[number + 1].integral, 0.0f}
                                     : outside_table(layer, layer->table);
    if (is_labels(layer)) step->border = label_border(marcher, number);
    Mask crosses_mask = crosses_a_mask(layer, step->ends);
    if (any_lane(crosses_mask)) {
        // What a mask hides, such as bone, must not lend its values to the part of the step that is kept.
        Floats kept_value = marcher->cut_distances[number] > 0.0f ? step->ends.front : step->ends.back;
        step->ends.front = crosses_mask ? kept_value : step->ends.front;
        step->ends.back = crosses_mask ? kept_value : step->ends.back;
    }
    step->middle = 0.5f * (step->ends.front + step->ends.back);
    if (is_labels(layer) || any_lane(crosses_mask || step->ends.coverage < 1.0f)) {
        step->cuts[0] = entry_along(layer, step, 0.0f, number & 1);
        step->cuts[PARTS] = entry_along(layer, step, 1.0f, ~number & 1);
    }
}

// Where a ray drifts across the planes that the lattice does not hold, its values bend between the samples. The bend
// counts by `share`, which grows from nothing so that no contour shows where it begins.
INLINE void sample_middle(const Layer *layer, const Ray *ray, Floats share, Step *step) {
    if (is_labels(layer)) return;
    Sample middle = sample_at(layer, point_on(ray, step->start + 0.5f * step->length));
    Mask counts = middle.coverage * step->ends.coverage > 0.999f && !crosses_a_mask(layer, step->ends);
    step->middle = lerp(step->middle, middle.value, counts ? share : 0.0f);
}

INLINE Rgb emission_between(const Layer *layer, TableEntry front, TableEntry back) {
    if (!TRAITS_OF(layer).emission) return all_three(0.0f);
    global const float4 *table = emission_table(layer);
    return preintegrate(layer, entry_at_edge(layer, table, front.edge), entry_at_edge(layer, table, back.edge),
                        outside_table(layer, table))
        .color;
}

// Returns the opacity of a segment divided by its optical depth, up to THICK_TAU. The series needs neither exp nor a
// division.
INLINE Floats thin_opacity_per_tau(Floats tau) { return 1.0f - tau * (0.5f - tau * (1.0f / 6 - tau * (1.0f / 24))); }

INLINE Floats opacity_per_tau(Floats tau) {
    Floats series = thin_opacity_per_tau(tau);
    if (!any_lane(tau > THICK_TAU)) return series;
    return tau > THICK_TAU ? (1.0f - beer_lambert(tau)) / vmax(tau, THICK_TAU) : series;
}

// Absorbs `share` of every layer's step, after the share `before`, from cut `from` to cut `to`.
INLINE void absorb(const DeviceScene *scene, const bool *is_met, const Step *steps, int from, int to, Floats before,
                   Floats share, Floats *transmittance, Accumulator *sum) {
    Optics means[LAYERS];
    Floats filled[LAYERS], tau = 0.0f;
    FOR_EACH_MEDIUM(l)
    if (is_met[l]) {
        const Layer *layer = &scene->layers[l];
        means[l] = preintegrate(layer, steps[l].cuts[from], steps[l].cuts[to], steps[l].outside);
        filled[l] = steps[l].filled * share;
        if (TRAITS_OF(layer).gradient_opacity)
            filled[l] *= with_gain(layer, means[l].extinction, steps[l].gain) / vmax(means[l].extinction, 1e-20f);
        tau += means[l].extinction * filled[l];
    }
    Floats seen_per_tau = *transmittance * opacity_per_tau(tau);
    *transmittance -= seen_per_tau * tau;
    FOR_EACH_MEDIUM(l)
    if (is_met[l]) {
        Floats seen = seen_per_tau * filled[l], length = steps[l].length * share;
        Rgb emission = emission_between(&scene->layers[l], steps[l].cuts[from], steps[l].cuts[to]);
        add_segment(sum, &scene->layers[l], l,
                    (RaySegment){steps[l].start + before * steps[l].length, length, tau, seen * means[l].extinction,
                                 scaled(means[l].color, seen), scaled(emission, seen)});
    }
}

// Each lane takes its own `share` at a time until it has all, so that no ray depends on its neighbours.
INLINE void absorb_in_parts(const DeviceScene *scene, const bool *is_met, Step *steps, int number, Floats share,
                            Floats *transmittance, Accumulator *sum) {
    int parts = any_lane(share < 0.5f / PARTS) ? PARTS * PARTS : PARTS;
    ROLLED for (int first = 0; first < parts; first += PARTS) {
        FOR_EACH_MEDIUM(l)
        if (is_met[l]) {
            TableEntry *cuts = steps[l].cuts;
            if (first > 0) cuts[0] = cuts[PARTS];
            UNROLLED for (int n = 1; n <= PARTS; n++) {
                if (n < PARTS || parts > PARTS)
                    cuts[n] = entry_along(&scene->layers[l], &steps[l], vmin((float)(first + n) * share, 1.0f),
                                          (number + first + n) & 1);
            }
        }
        UNROLLED for (int n = 0; n < PARTS; n++) {
            Floats before = (float)(first + n) * share;
            absorb(scene, is_met, steps, n, n + 1, before, before < 0.99f ? share : 0.0f, transmittance, sum);
        }
    }
}

INLINE void look_up_batch(const Layer *layer, const Marcher *marcher, TableEntry *entries) {
    if (is_labels(layer)) {
        FOR_EACH_SAMPLE(n, 0) entries[n] = (TableEntry){0.0f, classify(layer, marcher->values[n])};
        return;
    }
    // As with samples, all addresses come before any load.
    Uints places[STEPS + 1];
    UNROLLED for (int n = 0; n <= STEPS; n++) {
        entries[n].edge = edge_near(table_position(layer, marcher->values[n]), n & 1);
        places[n] = place_of_float4(row_of_edge(layer, entries[n].edge));
    }
    FOR_EACH_SAMPLE(n, 0) entries[n].integral = optics_in(gather_float4_from(layer->table, places[n]));
}

// Most batches through a plain layer have no thick step and no hole, and then need none of the branches for those.
// For any other batch, this does nothing and returns false.
INLINE bool absorb_thin_batch(const Layer *layer, const LayerMarcher *marchers, const TableEntry *entries, Mask goes_on,
                              Floats *transmittance, Accumulator *sum) {
    if (LAYERS > 1 || is_labels(layer) || TRAITS_OF(layer).gradient_opacity || TRAITS_OF(layer).emission) return false;
    const Marcher *marcher = &marchers->in[0];
    Optics means[STEPS];
    Floats filled[STEPS];
    Mask is_special = every_lane(false);
    Floats most_tau = vmin(THICK_TAU, BENT_WEIGHT / (marcher->drift * *transmittance + 1e-6f));
    UNROLLED for (int n = 0; n < STEPS; n++) {
        StepEnds ends = ends_of_step(layer, marcher, n);
        means[n] = preintegrate(layer, entries[n], entries[n + 1], outside_table(layer, layer->table));
        filled[n] = goes_on ? (marcher->t[n + 1] - marcher->t[n]) * ends.kept : 0.0f;
        is_special = is_special || means[n].extinction * filled[n] > most_tau ||
                     (goes_on && (ends.coverage < 1.0f || crosses_a_mask(layer, ends)));
    }
    if (any_lane(is_special)) return false;
    UNROLLED for (int n = 0; n < STEPS; n++) {
        if (n % STEPS_PER_GROUP == 0) before_group(sum, 0, marchers->groups[0] + (float)(n / STEPS_PER_GROUP));
        Floats tau = means[n].extinction * filled[n];
        Floats seen =
            *transmittance > MIN_TRANSMITTANCE ? *transmittance * thin_opacity_per_tau(tau) * filled[n] : 0.0f;
        *transmittance -= seen * means[n].extinction;
        add_segment(sum, layer, 0,
                    (RaySegment){marcher->t[n], marcher->t[n + 1] - marcher->t[n], tau, seen * means[n].extinction,
                                 scaled(means[n].color, seen), all_three(0.0f)});
        after_step(sum, 0);
    }
    return true;
}

// Integrates the batch that was just sampled. Lanes that have become opaque end their march.
INLINE void absorb_batch(const DeviceScene *scene, LayerMarcher *marchers, const Rays *rays, Floats *transmittance,
                         Accumulator *sum) {
    TableEntry entries[LAYERS][STEPS + 1];
    Mask is_visible[LAYERS], goes_on = every_lane(false);
    bool is_met[LAYERS];
    FOR_EACH_MEDIUM(l) {
        is_visible[l] =
            marchers->is_sampled[l] ? may_be_visible(&scene->layers[l], &marchers->in[l]) : every_lane(false);
        goes_on = goes_on || is_visible[l];
        is_met[l] = LAYERS == 1 || any_lane(is_visible[l]);
    }
    if (!any_lane(goes_on)) return;
    FOR_EACH_MEDIUM(l)
    if (is_met[l]) look_up_batch(&scene->layers[l], &marchers->in[l], entries[l]);
    bool is_done = absorb_thin_batch(&scene->layers[0], marchers, entries[0], goes_on, transmittance, sum);
    ROLLED_ON_CPU for (int number = 0; number < STEPS && !is_done; number++) {
        Step steps[LAYERS];
        Floats tau = 0.0f, drifting_tau = 0.0f;
        FOR_EACH_MEDIUM(l)
        if (is_met[l]) {
            if (number % STEPS_PER_GROUP == 0)
                before_group(sum, l, marchers->groups[l] + (float)(number / STEPS_PER_GROUP));
            begin_step(&scene->layers[l], &marchers->in[l], &rays->in[l], entries[l], goes_on && is_visible[l], number,
                       &steps[l]);
            Floats own =
                preintegrate(&scene->layers[l], steps[l].cuts[0], steps[l].cuts[PARTS], steps[l].outside).extinction *
                steps[l].filled;
            tau += own;
            if (!is_labels(&scene->layers[l])) drifting_tau += vmin(own, 1.0f) * marchers->in[l].drift;
        }
        if (!any_lane(tau > 0.0f)) continue;
        Mask is_thick = tau > THICK_TAU && vmin(tau, 1.0f) * *transmittance > THICK_WEIGHT;
        Floats bend = saturate(drifting_tau * *transmittance * (1.0f / BENT_WEIGHT) - 1.0f);
        Mask is_cut_up = is_thick || bend > 0.0f;
        if (any_lane(is_cut_up)) {
            FOR_EACH_MEDIUM(l)
            if (is_met[l] && any_lane(bend > 0.0f)) sample_middle(&scene->layers[l], &rays->in[l], bend, &steps[l]);
            Floats share = !is_cut_up                    ? 1.0f
                           : is_thick && tau > SOLID_TAU ? (Floats)(1.0f / (PARTS * PARTS))
                                                         : 1.0f / PARTS;
            absorb_in_parts(scene, is_met, steps, number, share, transmittance, sum);
        } else absorb(scene, is_met, steps, 0, PARTS, 0.0f, 1.0f, transmittance, sum);
        FOR_EACH_MEDIUM(l)
        if (is_met[l]) after_step(sum, l);
        goes_on = goes_on && *transmittance > MIN_TRANSMITTANCE;
        is_done = !any_lane(goes_on);
    }
    FOR_EACH_MEDIUM(l) marchers->in[l].is_active = marchers->in[l].is_active && *transmittance > MIN_TRANSMITTANCE;
}
