// Values, gradients and colours at any position. The aprons keep all that one sample needs inside one brick.
#include "bricks.h"
#include "stage.h"

INLINE Vec3 between_centres(const Stage *stage, Vec3 position) {
    constant Placement *placement = &stage->setup->placement;
    return inside_box(position, placement->first_centre, placement->last_centre);
}

INLINE Index3 voxel_at(const Stage *stage, Vec3 whole_position) {
    int4 anchor = stage->setup->placement.anchor;
    return (Index3){to_ints(whole_position.x) + anchor.x, to_ints(whole_position.y) + anchor.y,
                    to_ints(whole_position.z) + anchor.z};
}

INLINE Ints flat_index(Index3 voxel, int shift, int4 sizes) {
    return safe_index(((voxel.z >> shift) * sizes.y + (voxel.y >> shift)) * sizes.x + (voxel.x >> shift), sizes.w);
}

// The entry that holds a voxel, and the log2 of the side of the cube that it spans.
typedef struct { Ints entry, shift; } Holder;

INLINE Holder holder_of(const Stage *stage, Index3 voxel) {
    const int top_shift = BRICK_SHIFT + DEPTH * NODE_SHIFT, last_child = (1 << NODE_SHIFT) - 1;
    Holder holder = {gather_int(stage->index, flat_index(voxel, top_shift, stage->setup->layout.top)), top_shift};
    for (int shift = top_shift - NODE_SHIFT; shift >= BRICK_SHIFT; shift -= NODE_SHIFT) {
        Mask is_node = holder.entry >= 0;
        Ints child = ((voxel.z >> shift & last_child) << 2 * NODE_SHIFT) | ((voxel.y >> shift & last_child) << NODE_SHIFT) |
                     (voxel.x >> shift & last_child);
        Ints below = gather_int(stage->index, is_node ? holder.entry + child : (Ints)(0));
        holder = (Holder){is_node ? below : holder.entry, is_node ? (Ints)(shift) : holder.shift};
    }
    return holder;
}

// A position in the pool. In a uniform brick only the first corner means anything.
typedef struct { Uints offset; Mask is_uniform; Vec3 fraction; } Site;

INLINE Uints uniform_offset(const Stage *stage, Ints entry) { return as_uints(~entry) + stage->setup->layout.uniform_start; }

// A position as a voxel and the way from it to the next.
typedef struct { Index3 voxel; Vec3 fraction; } Place;

INLINE Place place_of(const Stage *stage, Vec3 position) {
    position = between_centres(stage, position);
    Vec3 whole = floored(position);
    return (Place){voxel_at(stage, whole), minus(position, whole)};
}

INLINE Site site_of(const Stage *stage, Place place) {
    Index3 voxel = place.voxel;
    Ints entry = holder_of(stage, voxel).entry;
    Ints inside = (voxel.z & (BRICK - 1)) * SLICE_STEP + (voxel.y & (BRICK - 1)) * ROW_STEP + (voxel.x & (BRICK - 1));
    Mask is_uniform = entry < 0;
    Uints offset = is_uniform ? uniform_offset(stage, entry) : as_uints(entry) * BRICK_VOXELS + as_uints(inside);
    return (Site){offset, is_uniform, place.fraction};
}

INLINE Site site_at(const Stage *stage, Vec3 position) { return site_of(stage, place_of(stage, position)); }

// `count` voxels along x, from this step away from the first corner.
INLINE Quad voxel_row(const Stage *stage, Uints offset, int x, int y, int z, int count) {
    global const VOXEL *row = stage->pool + PAST_APRON + z * SLICE_STEP + y * ROW_STEP + x;
#if COLORED
    Words w = neighbours_bits(row, offset, count);
    return (Quad){to_floats(VALUE_OF(w.a)), to_floats(VALUE_OF(w.b)), to_floats(VALUE_OF(w.c)), to_floats(VALUE_OF(w.d))};
#else
    return PASTE(neighbours_, VOXEL)(row, offset, count);
#endif
}

INLINE Floats bilinear(Floats v00, Floats v10, Floats v01, Floats v11, Floats first, Floats second) {
    return lerp(lerp(v00, v10, first), lerp(v01, v11, first), second);
}

// From four rows of two, in the order y, then z.
INLINE Floats trilinear(const Quad *rows, Vec3 f) {
    return bilinear(lerp(rows[0].a, rows[0].b, f.x), lerp(rows[1].a, rows[1].b, f.x), lerp(rows[2].a, rows[2].b, f.x),
                    lerp(rows[3].a, rows[3].b, f.x), f.y, f.z);
}

// `cover` is the share of the corners' weight that is not holes; `value` interpolates only those corners.
typedef struct { Floats value, cover; } Sample;

INLINE Sample sample_among_holes(const Quad *rows, Vec3 fraction, float hole) {
    Quad values[4], covers[4];
    UNROLLED for (int n = 0; n < 4; n++) {
        Mask a = rows[n].a != hole, b = rows[n].b != hole;
        values[n] = (Quad){a ? rows[n].a : 0.0f, b ? rows[n].b : 0.0f, 0.0f, 0.0f};
        covers[n] = (Quad){a ? (Floats)(1.0f) : 0.0f, b ? (Floats)(1.0f) : 0.0f, 0.0f, 0.0f};
    }
    Floats cover = trilinear(covers, fraction);
    return (Sample){trilinear(values, fraction) / most(cover, 1e-3f), cover > 1e-3f ? cover : 0.0f};
}

// Which rows a sample needs: one on a plane of voxel centres across y or z needs only two of the four.
enum { BETWEEN_PLANES, ON_Y_PLANE, ON_Z_PLANE };

INLINE Sample sample_of(const Stage *stage, Site site, int where) {
    Quad rows[4];
    rows[0] = voxel_row(stage, site.offset, 0, 0, 0, 2);
    rows[1] = where == ON_Y_PLANE ? rows[0] : voxel_row(stage, site.offset, 0, 1, 0, 2);
    rows[2] = where == ON_Z_PLANE ? rows[0] : voxel_row(stage, site.offset, 0, 0, 1, 2);
    rows[3] = where == ON_Y_PLANE ? rows[2] : where == ON_Z_PLANE ? rows[1] : voxel_row(stage, site.offset, 0, 1, 1, 2);
    if (HOLES) {
        float hole = stage->setup->layout.hole;
        Mask near_hole = every_lane(false);
        UNROLLED for (int n = 0; n < 4; n++) near_hole = near_hole || rows[n].a == hole || rows[n].b == hole;
        if (any_lane(near_hole)) return sample_among_holes(rows, either(site.is_uniform, all_three(0.0f), site.fraction), hole);
    }
    return (Sample){site.is_uniform ? rows[0].a : trilinear(rows, site.fraction), 1.0f};
}

INLINE Sample sample_at(const Stage *stage, Vec3 position) { return sample_of(stage, site_at(stage, position), BETWEEN_PLANES); }

// To a gradient, a hole is the lowest value, so that what borders on it has a surface.
INLINE Quad filled_row(const Stage *stage, Uints offset, int x, int y, int z, int count) {
    Quad row = voxel_row(stage, offset, x, y, z, count);
    if (!HOLES) return row;
    float hole = stage->setup->layout.hole;
    Floats lowest = stage->setup->layout.lowest;
    return (Quad){row.a == hole ? lowest : row.a, row.b == hole ? lowest : row.b, row.c == hole ? lowest : row.c,
                  row.d == hole ? lowest : row.d};
}

INLINE Floats along_row(const Stage *stage, Site site, int y, int z) {
    Quad row = filled_row(stage, site.offset, 0, y, z, 2);
    return lerp(row.a, row.b, site.fraction.x);
}

// Central differences of the interpolated values, in world space, per length.
INLINE Vec3 gradient_at(const Stage *stage, Vec3 position) {
    Site site = site_at(stage, position);
    Vec3 f = site.fraction;
    Floats value[2][2], dx[2][2], dy[2], dz[2];
    UNROLLED for (int n = 0; n < 4; n++) {
        Quad row = filled_row(stage, site.offset, -1, n & 1, n >> 1, 4);
        value[n & 1][n >> 1] = lerp(row.b, row.c, f.x);
        dx[n & 1][n >> 1] = lerp(row.c - row.a, row.d - row.b, f.x);
    }
    UNROLLED for (int n = 0; n < 2; n++) {
        dy[n] = lerp(value[1][n] - along_row(stage, site, -1, n), along_row(stage, site, 2, n) - value[0][n], f.y);
        dz[n] = lerp(value[n][1] - along_row(stage, site, n, -1), along_row(stage, site, n, 2) - value[n][0], f.z);
    }
    Vec3 across_two = {bilinear(dx[0][0], dx[1][0], dx[0][1], dx[1][1], f.y, f.z), lerp(dy[0], dy[1], f.z),
                       lerp(dz[0], dz[1], f.y)};
    Vec3 per_voxel = either(site.is_uniform, all_three(0.0f), scaled(across_two, 0.5f));
    return transformed_by_transpose(stage->setup->placement.voxel_from_world, per_voxel);
}

// One byte of the words around a position, interpolated, from 0 to 1.
INLINE Floats trilinear_byte(const Words *rows, int byte, Vec3 fraction) {
    Quad bytes[4];
    UNROLLED for (int n = 0; n < 4; n++)
        bytes[n] = (Quad){to_floats(rows[n].a >> 8 * byte & 255), to_floats(rows[n].b >> 8 * byte & 255), 0.0f, 0.0f};
    return trilinear(bytes, fraction) * (1.0f / 255);
}

// The voxels' own sRGB colour, or white where they have none.
INLINE Rgb tint_at(const Stage *stage, Vec3 position) {
#if COLORED
    Site site = site_at(stage, position);
    Vec3 f = either(site.is_uniform, all_three(0.0f), site.fraction);
    Words rows[4];
    UNROLLED for (int n = 0; n < 4; n++)
        rows[n] = neighbours_bits(stage->pool + PAST_APRON + (n >> 1) * SLICE_STEP + (n & 1) * ROW_STEP, site.offset, 2);
    return (Rgb){trilinear_byte(rows, 0, f), trilinear_byte(rows, 1, f), trilinear_byte(rows, 2, f)};
#else
    return all_three(1.0f);
#endif
}
