// Classification. A table has a row for each bin's centre: colour times extinction, and the extinction. Then follows
// a row for each wall between bins, with the integral of the same up to there.
#include "brickmap.h"

typedef struct { Rgb color; Floats extinction; } Optics;  // the colour is multiplied by the extinction

INLINE Optics optics_in(Quad row) { return (Optics){first_three(row), row.d}; }

// In bins from the first wall.
INLINE Floats table_position(const Stage *stage, Floats value) {
    constant Transfer *transfer = &stage->setup->transfer;
    return within((value - transfer->first_value) * transfer->bins_per_value, -4e6f, 4e6f);
}

INLINE Optics classified(const Stage *stage, global const float4 *table, Floats value) {
    int bins = stage->setup->transfer.bins;
    return optics_in(gather_float4(table, safe_index(to_ints(within(table_position(stage, value) - 0.5f, 0.0f, bins - 1.0f)), bins)));
}

// One end of a stretch of ray: a wall of the value's bin, and the integral up to there.
typedef struct { Floats wall; Optics integral; } TableEntry;

// The two ends take walls of unlike `parity`, so that even a constant value spans a bin.
INLINE Floats wall_near(const Stage *stage, Floats value, int parity) {
    return 2.0f * floor(0.5f * table_position(stage, value) + 0.5f * (1 - parity)) + (float)parity;
}

INLINE TableEntry entry_at_wall(const Stage *stage, global const float4 *table, Floats wall) {
    int bins = stage->setup->transfer.bins;
    Floats inside = within(wall, 0.0f, (float)bins), before = least(wall, 0.0f), after = most(wall - (float)bins, 0.0f);
    Optics sum = optics_in(gather_float4(table + bins, safe_index(to_ints(inside), bins + 1)));
    float4 first = table[0], last = table[bins - 1];
    Rgb color = plus_scaled(plus_scaled(sum.color, spread(first), before), spread(last), after);
    return (TableEntry){wall, {color, sum.extinction + first.w * before + last.w * after}};
}

INLINE TableEntry table_entry(const Stage *stage, global const float4 *table, Floats value, int parity) {
    return entry_at_wall(stage, table, wall_near(stage, value, parity));
}

// Pre-integration: the mean over a stretch along which the value runs linearly between two entries.
INLINE Optics mean_between(TableEntry front, TableEntry back) {
    Floats per_bin = 1.0f / (back.wall - front.wall);
    return (Optics){scaled(minus(back.integral.color, front.integral.color), per_bin),
                    most((back.integral.extinction - front.integral.extinction) * per_bin, 0.0f)};
}

INLINE Rgb color_of(Optics optics) {
    Rgb color = scaled(optics.color, 1.0f / most(optics.extinction, 1e-20f));
    return inside_box(color, (float4)(0.0f), (float4)(1.0f));
}

// What gradient opacity multiplies the opacity by.
INLINE Floats gradient_gain(const Stage *stage, Vec3 position) {
    if (!GRADIENT_OPACITY) return 1.0f;
    constant Transfer *transfer = &stage->setup->transfer;
    Vec3 gradient = gradient_at(stage, position);
    Floats steepness = root(inner(gradient, gradient)), gain = 0.0f;
    for (int n = 0; n < transfer->gradient_points; n++) {
        float4 ramp = transfer->gradient_opacity[n];
        gain += saturated((steepness - ramp.x) * ramp.y) * ramp.z;
    }
    return gain;
}

// The extinction of something whose opacity is multiplied by `gain`.
INLINE Floats with_gain(const Stage *stage, Floats extinction, Floats gain) {
    if (!GRADIENT_OPACITY) return extinction;
    float unit = stage->setup->transfer.unit;
    return within(-logarithm(most(1.0f - gain * (1.0f - transmittance(extinction * unit)), 1e-4f)) / unit, 0.0f, extinction);
}

// The extinction at a point, and the value that it came from.
typedef struct { Floats extinction, value; } Matter;

INLINE Matter matter_at(const Stage *stage, Vec3 position) {
    Sample sample = sample_at(stage, position);
    Floats extinction = classified(stage, stage->table, sample.value).extinction;
    return (Matter){with_gain(stage, extinction, gradient_gain(stage, position)) * sample.cover, sample.value};
}
