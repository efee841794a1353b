// Front-to-back absorption along a stride. The mode defines Tally and `tally`, which is told of each slab.
#include "transfer.h"
#include "walk.h"

#define OPAQUE_BELOW 0.004f  // the transmittance at which a ray ends
#define THICK_DEPTH 0.25f    // a step of more optical depth hides its own far side, and is cut into parts
#define PARTS 4

// A stretch of ray of even optics. `weight` is its share of the pixel.
typedef struct { Floats start, length, depth, weight; Rgb color, emission; } Slab;

typedef struct Tally Tally;
INLINE void tally(Tally *sum, Slab slab);
INLINE void end_of_step(Tally *sum, Floats t);

INLINE Mask may_be_visible(const Stage *stage, const Walk *walk) {
    Floats low = FAR, high = -FAR;
    UNROLLED for (int n = 0; n <= STEPS; n++) {
        Sample sample = walk->samples[n];
        low = !HOLES || sample.cover > 0.0f ? least(low, sample.value) : low;
        high = !HOLES || sample.cover > 0.0f ? most(high, sample.value) : high;
    }
    return walk->is_active && high > stage->setup->transfer.visible_from && low < stage->setup->transfer.visible_to;
}

INLINE Rgb emission_between(const Stage *stage, Floats front, Floats back) {
    if (!EMISSIVE) return all_three(0.0f);
    Optics mean = mean_between(table_entry(stage, stage->emission_table, front), table_entry(stage, stage->emission_table, back));
    return scaled(mean.color, 1.0f / most(mean.extinction, 1e-20f));
}

INLINE void absorb(Tally *sum, Floats *through, Slab slab) {
    slab.weight = *through * (1.0f - transmittance(slab.depth));
    *through -= slab.weight;
    tally(sum, slab);
}

// Returns whether any lane met anything. Lanes that have become opaque end their walk.
INLINE bool absorb_stride(const Stage *stage, Walk *walk, const Ray *ray, Floats *through, Tally *sum) {
    Mask is_visible = may_be_visible(stage, walk);
    if (!any_lane(is_visible)) return false;
    TableEntry front = table_entry(stage, stage->table, walk->samples[0].value);
    for (int step = 0; step < STEPS; step++) {
        Ends ends = ends_of_step(walk, step);
        if (HOLES) front = table_entry(stage, stage->table, ends.front);
        TableEntry back = table_entry(stage, stage->table, ends.back);
        Floats start = walk->t[step], length = walk->t[step + 1] - start;
        Floats filled = is_visible && *through > OPAQUE_BELOW ? length * ends.cover : 0.0f;
        Floats gain = gradient_gain(stage, point_on(ray, start + 0.5f * length));
        Optics mean = mean_between(front, back);
        Floats depth = with_gain(stage, mean.extinction, gain) * filled;
        Mask is_thick = depth > THICK_DEPTH;
        if (!any_lane(is_thick)) {
            absorb(sum, through, (Slab){start, length, depth, 0.0f, color_of(mean), emission_between(stage, ends.front, ends.back)});
        } else {
            Floats done = 0.0f;
            for (int part = 1; part <= PARTS; part++) {
                Floats upto = is_thick ? (Floats)(part * (1.0f / PARTS)) : 1.0f, value = lerp(ends.front, ends.back, upto);
                TableEntry end = part == PARTS ? back : table_entry(stage, stage->table, value);
                mean = mean_between(front, end);
                depth = with_gain(stage, mean.extinction, gain) * filled * (upto - done);
                Rgb emission = emission_between(stage, lerp(ends.front, ends.back, done), value);
                absorb(sum, through, (Slab){start + done * length, (upto - done) * length, depth, 0.0f, color_of(mean), emission});
                front = end;
                done = upto;
            }
        }
        front = back;
        end_of_step(sum, start + length);
        if (!any_lane(is_visible && *through > OPAQUE_BELOW)) break;
    }
    walk->is_active = walk->is_active && *through > OPAQUE_BELOW;
    return true;
}

// A ray that ended early counts as opaque: what was behind is taken to look like what was seen.
INLINE Rgba finished(Rgb color, Floats through) {
    Mask ended = through <= OPAQUE_BELOW;
    return (Rgba){scaled(color, 1.0f / (ended ? 1.0f - through : 1.0f)), ended ? 1.0f : 1.0f - through};
}
