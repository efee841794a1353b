// Classification, by the table of a transfer function. A table has a row for each bin's centre: colour times
// extinction, and the extinction. Then follows a row for each edge between bins, with the integral of the same up to
// there. An emissive layer has a second such table after the first. Labels have only the first rows, one for each.
#include "volume/bins.h"
#include "volume/cuts.h"
#include "volume/interpolate.h"

typedef struct {
    Rgb color;
    Floats extinction;
} Optics;  // the colour is multiplied by the extinction

INLINE Optics optics_in(Quad row) { return (Optics){first_three(row), row.d}; }

// Returns where a value is, in bins from the first edge.
INLINE Floats table_position(const Layer *layer, Floats value) {
    constant Transfer *transfer = &layer->setup->transfer;
    Floats distance = (value - transfer->origin) * transfer->bins_per_value;
    if (!TRAITS_OF(layer).logarithmic) return vclamp(distance, -4e6f, 4e6f);
    Floats bins = BINS_FROM_ORIGIN(vmin(vabs(distance), FAR), as_ints, to_floats);
    return transfer->origin_position + (distance < 0.0f ? -bins : bins);
}

// Returns where a bin's edge is among the values, in widths of the narrowest bin. The table's integrals count in the
// same unit.
INLINE Floats value_of_edge(const Layer *layer, Floats edge) {
    if (!TRAITS_OF(layer).logarithmic) return edge;
    Floats bins = edge - layer->setup->transfer.origin_position;
    Ints bits = to_ints(2.0f * vabs(bins)) * (FLOAT_STEPS_PER_BIN / 2) + as_int(1.0f);
    return (as_floats(bits) - 1.0f) * (bins < 0.0f ? (Floats)(-BINS_PER_OCTAVE) : (float)BINS_PER_OCTAVE);
}

INLINE global const float4 *emission_table(const Layer *layer) {
    return layer->table + 2 * layer->setup->transfer.bins + 1;
}

INLINE Optics look_up(const Layer *layer, global const float4 *table, Floats value) {
    int bins = layer->setup->transfer.bins;
    return optics_in(gather_float4(
        table, safe_index(to_ints(vclamp(table_position(layer, value) - 0.5f, 0.0f, bins - 1.0f)), bins)));
}

INLINE Optics classify(const Layer *layer, Floats value) { return look_up(layer, layer->table, value); }

// Returns an element in the data's units.
INLINE Floats real_value(const Layer *layer, Floats element) {
    return element * layer->setup->material.value_scale + layer->setup->material.value_offset;
}

// One end of a stretch of ray: an edge of the value's bin, and the integral up to there.
typedef struct {
    Floats edge;
    Optics integral;
} TableEntry;

// The two ends take edges of unlike `parity`, so that even a constant value spans a bin.
INLINE Floats edge_near(Floats position, int parity) {
    return 2.0f * floor(0.5f * position + 0.5f * (1 - parity)) + (float)parity;
}

INLINE Ints row_of_edge(const Layer *layer, Floats edge) {
    int bins = layer->setup->transfer.bins;
    return bins + safe_index(to_ints(vmax(edge, 0.0f)), bins + 1);
}

INLINE TableEntry entry_at_edge(const Layer *layer, global const float4 *table, Floats edge) {
    return (TableEntry){edge, optics_in(gather_float4(table, row_of_edge(layer, edge)))};
}

// The constant optics below the first edge and above the last.
typedef struct {
    Optics below, above;
    float last_edge;
} OutsideTable;

INLINE OutsideTable outside_table(const Layer *layer, global const float4 *table) {
    int bins = layer->setup->transfer.bins;
    return (OutsideTable){{splat3(table[0]), table[0].w}, {splat3(table[bins - 1]), table[bins - 1].w}, bins};
}

// Pre-integration (Engel, Kraus and Ertl, 2001): returns the mean optics of a segment along which the value runs
// linearly between two entries.
INLINE Optics preintegrate(const Layer *layer, TableEntry front, TableEntry back, OutsideTable outside) {
    Floats from = value_of_edge(layer, front.edge), to = value_of_edge(layer, back.edge);
    Floats first = value_of_edge(layer, 0.0f), last = value_of_edge(layer, outside.last_edge);
    Floats per_bin = 1.0f / (to - from);
    Floats below = vmin(to, first) - vmin(from, first), above = vmax(to, last) - vmax(from, last);
    Rgb color = plus_scaled(plus_scaled(minus(back.integral.color, front.integral.color), outside.below.color, below),
                            outside.above.color, above);
    Floats extinction = back.integral.extinction - front.integral.extinction + outside.below.extinction * below +
                        outside.above.extinction * above;
    return (Optics){scaled(color, per_bin), vmax(extinction * per_bin, 0.0f)};
}

INLINE Rgb color_of(Optics optics) {
    Rgb color = scaled(optics.color, 1.0f / vmax(optics.extinction, 1e-20f));
    return clamp3(color, (float4)(0.0f), (float4)(1.0f));
}

// Returns the factor that gradient opacity puts on the opacity.
INLINE Floats gradient_gain(const Layer *layer, Vec3 position) {
    if (!TRAITS_OF(layer).gradient_opacity) return 1.0f;
    constant Transfer *transfer = &layer->setup->transfer;
    Vec3 gradient = gradient_at(layer, position);
    Floats steepness = safe_sqrt(dot3(gradient, gradient)), gain = 0.0f;
    for (int n = 0; n < transfer->gradient_points; n++) {
        float4 ramp = transfer->gradient_opacity[n];
        gain += saturate((steepness - ramp.x) * ramp.y) * ramp.z;
    }
    return gain;
}

// Returns the extinction of a medium whose opacity is multiplied by `gain`.
INLINE Floats with_gain(const Layer *layer, Floats extinction, Floats gain) {
    if (!TRAITS_OF(layer).gradient_opacity) return extinction;
    float unit = layer->setup->transfer.unit;
    return vclamp(-vlog(vmax(1.0f - gain * (1.0f - beer_lambert(extinction * unit)), 1e-4f)) / unit, 0.0f, extinction);
}

// The extinction at a point, and the value that it came from.
typedef struct {
    Floats extinction, value;
} MediumSample;

// `where` is as for `sample_of`.
INLINE MediumSample medium_of(const Layer *layer, Vec3 position, int where) {
    Sample sample = sample_of(layer, site_at(layer, position), where);
    Floats extinction = with_gain(layer, classify(layer, sample.value).extinction, gradient_gain(layer, position));
    if (TRAITS_OF(layer).holes) extinction *= sample.coverage;
    return (MediumSample){is_cut(layer) ? cut_distance(layer, position) > 0.0f ? extinction : 0.0f : extinction,
                          sample.value};
}

INLINE MediumSample medium_at(const Layer *layer, Vec3 position) { return medium_of(layer, position, BETWEEN_PLANES); }

// Returns the colour of a value, or that of the voxels if they have colours of their own.
INLINE Rgb color_at(const Layer *layer, Vec3 position, Floats value) {
    return TRAITS_OF(layer).voxels == COLORED_VOXELS ? own_color_at(layer, position) : color_of(classify(layer, value));
}

// Tables for slices and projections hold half of an opacity that does not depend on length.
INLINE Floats flat_opacity(Optics optics) { return saturate(2.002f * (1.0f - beer_lambert(optics.extinction))); }

INLINE Rgba flat_color_at(const Layer *layer, Vec3 position, Floats value) {
    return premultiply(color_at(layer, position, value), flat_opacity(classify(layer, value)));
}

// Lays a layer's colour in a slice or projection over what is under it, or adds the two as far as a screen can show.
INLINE Rgba blended(const Layer *layer, Rgba own, Rgba under) {
    Rgba laid = over(own, under);
    if (!TRAITS_OF(layer).adds) return laid;
    Rgb sum = plus(own.rgb, under.rgb);
    return (Rgba){{vmin(sum.x, laid.alpha), vmin(sum.y, laid.alpha), vmin(sum.z, laid.alpha)}, laid.alpha};
}

#define MIN_TRANSMITTANCE 0.004f  // the transmittance at which a ray ends

// Early ray termination. A ray that ended early counts as opaque: what was behind is taken to look like what was seen.
INLINE Rgba finish_ray(Rgb color, Floats transmittance) {
    Mask ended = transmittance <= MIN_TRANSMITTANCE;
    return (Rgba){scaled(color, 1.0f / (ended ? 1.0f - transmittance : 1.0f)), ended ? 1.0f : 1.0f - transmittance};
}
