// What cuts and masks leave of a layer, as a signed distance field (SDF). The mask has an entry for each brick, then
// bricks of MASK_SIDE³ bytes that hold the distance to the nearest cut, from -mask_reach to mask_reach.
#include "volume/brickmap.h"
#include "volume/shapes.h"

INLINE bool is_cut(const Layer *layer) { return TRAITS_OF(layer).mask || TRAITS_OF(layer).live_cuts; }

INLINE Floats mask_sdf(const Layer *layer, Vec3 position) {
    int4 top = layer->setup->layout.top;
    float reach = layer->setup->placement.mask_reach;
    VoxelPosition place = place_of(layer, position);
    Ints entry = gather_int(layer->mask, flat_index(place.voxel, BRICK_SHIFT, top));
    Floats whole = entry == ERASED_BRICK ? (Floats)(-reach) : reach;
    if (!any_lane(entry >= 0)) return whole;
    Index3 v = place.voxel;
    Ints inside = ((v.z & (BRICK - 1)) * MASK_SIDE + (v.y & (BRICK - 1))) * MASK_SIDE + (v.x & (BRICK - 1));
    Uints first = entry >= 0 ? as_uints(entry) * MASK_BYTES + as_uints(inside) : (Uints)(0);
    global const uchar *bytes = (global const uchar *)(layer->mask + top.w);
    Quad rows[4];
    UNROLLED for (int n = 0; n < 4; n++)
        rows[n] = neighbours_uchar(bytes + ((n >> 1) * MASK_SIDE + (n & 1)) * MASK_SIDE, first, 2);
    return entry >= 0 ? (trilinear(rows, place.fraction) * (2.0f / 255) - 1.0f) * reach : whole;
}

// Whether nothing is cut within a brick's side of a position.
INLINE Mask is_far_from_cuts(const Layer *layer, Vec3 position) {
    if (TRAITS_OF(layer).live_cuts) return every_lane(false);
    Ints brick = flat_index(place_of(layer, position).voxel, BRICK_SHIFT, layer->setup->layout.top);
    return gather_int(layer->mask, brick) == KEPT_AROUND_BRICK;
}

INLINE Floats shapes_sdf(const Layer *layer, Vec3 position, int first_shape) {
    constant Placement *placement = &layer->setup->placement;
    Vec3 voxel = plus(position, splat3(convert_float4(placement->anchor)));
    Floats distance = FAR;
    for (int n = first_shape; n < placement->shape_count; n++)
        distance = vmin(distance, shape_sdf(layer->shapes[n], (global const float *)layer->shapes, voxel));
    return distance;
}

// Returns the distance to the nearest cut, above 0 where the layer is kept. It is exact only near the cut.
INLINE Floats cut_distance(const Layer *layer, Vec3 position) {
    Floats distance = TRAITS_OF(layer).mask ? mask_sdf(layer, position) : layer->setup->placement.mask_reach;
    return TRAITS_OF(layer).live_cuts
               ? vmin(distance, shapes_sdf(layer, position, layer->setup->placement.first_live_shape))
               : distance;
}
