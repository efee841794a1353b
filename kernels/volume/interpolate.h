// Trilinear interpolation of values, gradients and colours. A hole is a voxel with the nodata value.
#include "volume/labels.h"

// A coloured voxel is a word of red, green, blue and its value.
INLINE Quad values_of_words(Words w) {
    return (Quad){to_floats(w.a >> 24 & 255), to_floats(w.b >> 24 & 255), to_floats(w.c >> 24 & 255),
                  to_floats(w.d >> 24 & 255)};
}

// Returns `count` voxels along x, from this step away from the first corner.
INLINE Quad voxel_row(const Layer *layer, Uints offset, int x, int y, int z, int count) {
    int first = z * SLICE_STEP + y * ROW_STEP + x;
    switch (TRAITS_OF(layer).voxels) {
        case UCHAR_VOXELS: return neighbours_uchar(layer->pool + first, offset, count);
        case SHORT_VOXELS: return neighbours_short((global const short *)layer->pool + first, offset, count);
        case USHORT_VOXELS: return neighbours_ushort((global const ushort *)layer->pool + first, offset, count);
        case FLOAT_VOXELS: return neighbours_float((global const float *)layer->pool + first, offset, count);
        default: return values_of_words(neighbours_bits((global const uint *)layer->pool + first, offset, count));
    }
}

// Neighbouring slices are far apart in memory. The next two are those that the gradient and the next packets will read.
INLINE void fetch_next_slices(const Layer *layer, const BrickSite *site) {
    if (is_labels(layer)) return;
    const int voxels = TRAITS_OF(layer).voxels, onward = layer->setup->ray_origins.next_slice;
    const int bytes = voxels == UCHAR_VOXELS ? 1 : voxels == SHORT_VOXELS || voxels == USHORT_VOXELS ? 2 : 4;
    UNROLLED for (int n = 0; n < 2; n++)
        fetch_early(layer->pool, bytes, &site->offset, (onward + n) * SLICE_STEP * bytes);
}

// `coverage` is the share of the corners' weight that is not holes; `value` interpolates only those corners.
// Of labels, `value` is the number of the one with the most weight, and `coverage` that weight.
typedef struct {
    Floats value, coverage;
} Sample;

INLINE Sample sample_among_holes(const Quad *rows, Vec3 fraction, float nodata) {
    Quad values[4], coverages[4];
    UNROLLED for (int n = 0; n < 4; n++) {
        Mask a = rows[n].a != nodata, b = rows[n].b != nodata;
        values[n] = (Quad){a ? rows[n].a : 0.0f, b ? rows[n].b : 0.0f, 0.0f, 0.0f};
        coverages[n] = (Quad){a ? (Floats)(1.0f) : 0.0f, b ? (Floats)(1.0f) : 0.0f, 0.0f, 0.0f};
    }
    Floats coverage = trilinear(coverages, fraction);
    return (Sample){trilinear(values, fraction) / vmax(coverage, 1e-3f), coverage > 1e-3f ? coverage : 0.0f};
}

// Which rows a sample needs: one on a plane of voxel centres across y or z needs only two of the four.
enum { BETWEEN_PLANES = 0, ON_X_PLANE = 1, ON_Y_PLANE = 2, ON_Z_PLANE = 4, AT_CENTRE = 7 };

INLINE Sample sample_of(const Layer *layer, BrickSite site, int where) {
    if (is_labels(layer)) {
        LabelVote vote = vote_on_label(layer, site, -1);
        return (Sample){to_floats(vote.label), vote.weight};
    }
    Quad rows[4];
    rows[0] = voxel_row(layer, site.offset, 0, 0, 0, 2);
    rows[1] = where & ON_Y_PLANE ? rows[0] : voxel_row(layer, site.offset, 0, 1, 0, 2);
    rows[2] = where & ON_Z_PLANE ? rows[0] : voxel_row(layer, site.offset, 0, 0, 1, 2);
    rows[3] = where & ON_Y_PLANE ? rows[2] : where & ON_Z_PLANE ? rows[1] : voxel_row(layer, site.offset, 0, 1, 1, 2);
    if (where & ON_X_PLANE) {
        UNROLLED for (int n = 0; n < 4; n++)
            rows[n].b = rows[n].a;
    }
    if (TRAITS_OF(layer).holes) {
        float nodata = layer->setup->layout.nodata;
        Mask near_hole = every_lane(false);
        UNROLLED for (int n = 0; n < 4; n++)
            near_hole = near_hole || rows[n].a == nodata || rows[n].b == nodata;
        if (any_lane(near_hole))
            return sample_among_holes(rows, select3(is_uniform(layer, site), all_three(0.0f), site.fraction), nodata);
    }
    return (Sample){is_uniform(layer, site) ? rows[0].a : trilinear(rows, site.fraction), 1.0f};
}

INLINE Sample sample_at(const Layer *layer, Vec3 position) {
    return sample_of(layer, site_at(layer, position), BETWEEN_PLANES);
}

// To a gradient, a hole is the lowest value or zero, so that what borders on it has a surface.
INLINE Quad filled_row(const Layer *layer, Uints offset, int x, int y, int z, int count) {
    Quad row = voxel_row(layer, offset, x, y, z, count);
    if (!TRAITS_OF(layer).holes) return row;
    float nodata = layer->setup->layout.nodata;
    Floats fill = layer->setup->layout.nodata_fill;
    return (Quad){row.a == nodata ? fill : row.a, row.b == nodata ? fill : row.b, row.c == nodata ? fill : row.c,
                  row.d == nodata ? fill : row.d};
}

INLINE Floats along_row(const Layer *layer, BrickSite site, int y, int z) {
    Quad row = filled_row(layer, site.offset, 0, y, z, 2);
    return lerp(row.a, row.b, site.fraction.x);
}

// Returns the central differences of the interpolated values, in world space, per length.
INLINE Vec3 gradient_at(const Layer *layer, Vec3 position) {
    BrickSite site = site_at(layer, position);
    constant float4 *voxel_from_world = layer->setup->placement.voxel_from_world;
    Vec3 f = site.fraction;
    Floats value[2][2], dx[2][2], dy[2], dz[2];
    UNROLLED for (int n = 0; n < 4; n++) {
        Quad row = filled_row(layer, site.offset, -1, n & 1, n >> 1, 4);
        value[n & 1][n >> 1] = lerp(row.b, row.c, f.x);
        dx[n & 1][n >> 1] = lerp(row.c - row.a, row.d - row.b, f.x);
    }
    UNROLLED for (int n = 0; n < 2; n++) {
        dy[n] = lerp(value[1][n] - along_row(layer, site, -1, n), along_row(layer, site, 2, n) - value[0][n], f.y);
        dz[n] = lerp(value[n][1] - along_row(layer, site, n, -1), along_row(layer, site, n, 2) - value[n][0], f.z);
    }
    Vec3 across_two = {bilinear(dx[0][0], dx[1][0], dx[0][1], dx[1][1], f.y, f.z), lerp(dy[0], dy[1], f.z),
                       lerp(dz[0], dz[1], f.y)};
    Vec3 per_voxel = select3(is_uniform(layer, site), all_three(0.0f), scaled(across_two, 0.5f));
    return transform_by_transpose(voxel_from_world, per_voxel);
}

// Returns the sRGB colour of coloured voxels, or white.
INLINE Rgb own_color_at(const Layer *layer, Vec3 position) {
    if (TRAITS_OF(layer).voxels != COLORED_VOXELS) return all_three(1.0f);
    BrickSite site = site_at(layer, position);
    Vec3 f = select3(is_uniform(layer, site), all_three(0.0f), site.fraction);
    global const uint *first = (global const uint *)layer->pool;
    Words rows[4];
    UNROLLED for (int n = 0; n < 4; n++)
        rows[n] = neighbours_bits(first + (n >> 1) * SLICE_STEP + (n & 1) * ROW_STEP, site.offset, 2);
    return (Rgb){trilinear_byte(rows, 0, f), trilinear_byte(rows, 1, f), trilinear_byte(rows, 2, f)};
}
