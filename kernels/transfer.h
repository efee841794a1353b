// Classification. Each bin of a table has two rows: colour times extinction with the extinction, at the bin's
// centre, and the integral of the same up to there.
#include "brickmap.h"

typedef struct { Rgb color; Floats extinction; } Optics;  // the colour is multiplied by the extinction

INLINE Optics optics_in(Quad row) { return (Optics){first_three(row), row.d}; }

INLINE Floats table_position(const Stage *stage, Floats value) {
    constant Transfer *transfer = &stage->setup->transfer;
    return within((value - transfer->first_value) * transfer->bins_per_value, -1e9f, 1e9f);
}

INLINE Floats nearest_bin(const Stage *stage, Floats position) {
    return floor(within(position, 0.0f, (float)(stage->setup->transfer.bins - 1)) + 0.5f);
}

INLINE Ints bin_row(const Stage *stage, Floats bin) { return safe_index(to_ints(bin), stage->setup->transfer.bins) * 2; }

INLINE Optics classified(const Stage *stage, global const float4 *table, Floats value) {
    return optics_in(gather_float4(table, bin_row(stage, nearest_bin(stage, table_position(stage, value)))));
}

// One end of a stretch of ray.
typedef struct { Floats position; Optics here, integral; } TableEntry;

INLINE TableEntry table_entry(const Stage *stage, global const float4 *table, Floats value) {
    Floats position = table_position(stage, value), bin = nearest_bin(stage, position), past = position - bin;
    Ints row = bin_row(stage, bin);
    Optics here = optics_in(gather_float4(table, row)), before = optics_in(gather_float4(table + 1, row));
    return (TableEntry){position, here, {plus_scaled(before.color, here.color, past), before.extinction + here.extinction * past}};
}

// Pre-integration: the mean over a stretch along which the value runs linearly between two entries.
INLINE Optics mean_between(TableEntry front, TableEntry back) {
    Floats bins = back.position - front.position;
    Mask is_wide = absolute(bins) > 1.0f;
    Floats per_bin = 1.0f / (is_wide ? bins : 2.0f);
    Rgb color = either(is_wide, minus(back.integral.color, front.integral.color), plus(back.here.color, front.here.color));
    Floats extinction = is_wide ? back.integral.extinction - front.integral.extinction
                                : back.here.extinction + front.here.extinction;
    return (Optics){scaled(color, per_bin), most(extinction * per_bin, 0.0f)};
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
