// Front-to-back absorption along a stride. The mode defines Tally and `tally`, which is told of each slab.
#include "transfer.h"
#include "walk.h"

#define OPAQUE_BELOW 0.004f  // the transmittance at which a ray ends
#define THICK_DEPTH 0.25f    // a step of more optical depth hides its own far side, and is cut into parts
#define PARTS 3              // odd, so that the walls' parity can alternate

// A stretch of ray of even optics. `weight` is its share of the pixel, and `color` is multiplied by it.
typedef struct { Floats start, length, depth, weight; Rgb color, emission; } Slab;

typedef struct Tally Tally;
INLINE void tally(Tally *sum, Slab slab);
INLINE void after_thick_step(Tally *sum, Mask is_thick);

INLINE Mask may_be_visible(const Stage *stage, const Walk *walk) {
    Floats low = FAR, high = -FAR;
    UNROLLED for (int n = 0; n <= STEPS; n++) {
        Sample sample = walk->samples[n];
        low = !HOLES || sample.cover > 0.0f ? least(low, sample.value) : low;
        high = !HOLES || sample.cover > 0.0f ? most(high, sample.value) : high;
    }
    return walk->is_active && high > stage->setup->transfer.visible_from && low < stage->setup->transfer.visible_to;
}

INLINE Rgb emission_between(const Stage *stage, TableEntry front, TableEntry back) {
    if (!EMISSIVE) return all_three(0.0f);
    global const float4 *table = stage->emission_table;
    return mean_between(entry_at_wall(stage, table, front.wall), entry_at_wall(stage, table, back.wall)).color;
}

// The opacity of a slab divided by its optical depth. The series needs neither exp nor a division.
INLINE Floats opacity_per_depth(Floats depth, bool may_be_thick) {
    Floats series = 1.0f - depth * (0.5f - depth * (1.0f / 6 - depth * (1.0f / 24)));
    return may_be_thick ? depth > THICK_DEPTH ? (1.0f - transmittance(depth)) / most(depth, THICK_DEPTH) : series : series;
}

// A part of a ray between two table entries, of which `filled` is the length that holds matter.
typedef struct { TableEntry front, back; Floats start, length, filled, gain; } Stretch;

INLINE void absorb(const Stage *stage, Tally *sum, Floats *through, Stretch stretch, bool may_be_thick) {
    Optics mean = mean_between(stretch.front, stretch.back);
    Floats filled = stretch.filled;
    if (GRADIENT_OPACITY) filled *= with_gain(stage, mean.extinction, stretch.gain) / most(mean.extinction, 1e-20f);
    Floats depth = mean.extinction * filled, seen = *through * filled * opacity_per_depth(depth, may_be_thick);
    Floats weight = seen * mean.extinction;
    *through -= weight;
    tally(sum, (Slab){stretch.start, stretch.length, depth, weight, scaled(mean.color, seen),
                      scaled(emission_between(stage, stretch.front, stretch.back), seen)});
}

INLINE TableEntry either_entry(Mask first, TableEntry a, TableEntry b) {
    return (TableEntry){first ? a.wall : b.wall, {either(first, a.integral.color, b.integral.color),
                                                  first ? a.integral.extinction : b.integral.extinction}};
}

// Lanes whose step is not thick take all of it in the first part, so that no ray depends on its neighbours.
INLINE void absorb_in_parts(const Stage *stage, Tally *sum, Floats *through, Stretch whole, Ends ends, int step, Mask is_thick) {
    TableEntry cuts[PARTS + 1];
    cuts[0] = whole.front;
    cuts[PARTS] = whole.back;
    UNROLLED for (int n = 1; n < PARTS; n++)
        cuts[n] = table_entry(stage, stage->table, lerp(ends.front, ends.back, n * (1.0f / PARTS)), (step + n) & 1);
    UNROLLED for (int n = 0; n < PARTS; n++) {
        Floats share = is_thick ? (Floats)(1.0f / PARTS) : n == 0 ? 1.0f : 0.0f;
        TableEntry back = n == 0 ? either_entry(is_thick, cuts[1], whole.back) : cuts[n + 1];
        Floats length = whole.length * share;
        absorb(stage, sum, through, (Stretch){cuts[n], back, whole.start + (float)n * length, length, whole.filled * share, whole.gain}, true);
    }
}

// Returns whether any lane met anything. Lanes that have become opaque end their walk.
INLINE bool absorb_stride(const Stage *stage, Walk *walk, const Ray *ray, Floats *through, Tally *sum) {
    Mask is_visible = may_be_visible(stage, walk);
    if (!any_lane(is_visible)) return false;
    Floats walls[STEPS + 1];
    TableEntry entries[STEPS + 1];
    UNROLLED for (int n = 0; n <= STEPS; n++) walls[n] = wall_near(stage, walk->samples[n].value, n & 1);
    ROLLED for (int n = 0; n <= STEPS; n++) entries[n] = entry_at_wall(stage, stage->table, walls[n]);
    ROLLED for (int step = 0; step < STEPS; step++) {
        Ends ends = ends_of_step(walk, step);
        Floats start = walk->t[step], length = walk->t[step + 1] - start;
        Stretch stretch = {entries[step], entries[step + 1], start, length, is_visible ? length * ends.cover : 0.0f,
                           gradient_gain(stage, point_on(ray, start + 0.5f * length))};
        if (HOLES && any_lane(ends.cover < 1.0f)) {
            stretch.front = table_entry(stage, stage->table, ends.front, step & 1);
            stretch.back = table_entry(stage, stage->table, ends.back, ~step & 1);
        }
        Mask is_thick = mean_between(stretch.front, stretch.back).extinction * stretch.filled > THICK_DEPTH;
        if (!any_lane(is_thick)) {
            absorb(stage, sum, through, stretch, false);
            continue;
        }
        absorb_in_parts(stage, sum, through, stretch, ends, step, is_thick);
        after_thick_step(sum, is_thick);
        is_visible = is_visible && !(is_thick && *through <= OPAQUE_BELOW);
        if (!any_lane(is_visible)) break;
    }
    walk->is_active = walk->is_active && *through > OPAQUE_BELOW;
    return true;
}

// A ray that ended early counts as opaque: what was behind is taken to look like what was seen.
INLINE Rgba finished(Rgb color, Floats through) {
    Mask ended = through <= OPAQUE_BELOW;
    return (Rgba){scaled(color, 1.0f / (ended ? 1.0f - through : 1.0f)), ended ? 1.0f : 1.0f - through};
}
