// Crossing the volume in boxes, within each of which the extinction has a known bound.
#include "brickmap.h"
#include "codes.h"
#include "rays.h"

// The box ahead of a point: where the ray leaves it, and the code of the greatest extinction inside.
typedef struct { Floats leave; Ints code, cell; } Box;

INLINE Floats to_wall(Ints voxel, Ints shift, Ints cells, int anchor, Floats position, Floats slowness, float nudge) {
    Mask forward = slowness > 0.0f;
    Ints wall = ((voxel >> shift) + (forward ? cells : 1 - cells)) << shift;
    return (to_floats(wall - anchor) - position + (forward ? (Floats)(nudge) : -nudge)) * slowness;
}

INLINE Box box_ahead(const Stage *stage, const Ray *ray, Floats t) {
    constant Setup *setup = stage->setup;
    Vec3 position = between_centres(stage, point_on(ray, t)), slowness = ray->slowness;
    Index3 voxel = voxel_at(stage, floored(position));
    Ints octant = (as_ints(slowness.x) >> 31 & 1) | (as_ints(slowness.y) >> 31 & 2) | (as_ints(slowness.z) >> 31 & 4);
    Ints cell = flat_index(voxel, setup->layout.cell_shift, setup->layout.cells);
    Ints clearance = gather_ushort(stage->clearances, octant * setup->layout.cells.w + cell);
    Ints code = clearance & 255, cells = clearance >> 8, shift = setup->layout.cell_shift;
    if (DEPTH > 0 && any_lane(code != 0)) {
        // These cells are far larger than a brick, and the index knows what is uniform inside them.
        Holder holder = holder_of(stage, voxel);
        Floats value = voxel_row(stage, uniform_offset(stage, holder.entry < 0 ? holder.entry : (Ints)(-1)), 0, 0, 0, 2).a;
        Mask is_clear = value <= setup->transfer.visible_from || value >= setup->transfer.visible_to;
        if (HOLES) is_clear = is_clear || value == setup->layout.hole;
        shift = code != 0 ? holder.shift : shift;
        cells = code != 0 ? (Ints)(1) : cells;
        code = holder.entry < 0 && is_clear ? (Ints)(0) : code;
    }
    int4 anchor = setup->placement.anchor;
    float nudge = setup->placement.nudge;
    // In the outer half voxel the position was moved inward, but the walls are measured from the true one.
    position = point_on(ray, t);
    Vec3 lengths = {to_wall(voxel.x, shift, cells, anchor.x, position.x, slowness.x, nudge),
                    to_wall(voxel.y, shift, cells, anchor.y, position.y, slowness.y, nudge),
                    to_wall(voxel.z, shift, cells, anchor.z, position.z, slowness.z, nudge)};
    lengths = (Vec3){lengths.x > 0.0f ? lengths.x : FAR, lengths.y > 0.0f ? lengths.y : FAR, lengths.z > 0.0f ? lengths.z : FAR};
    return (Box){least(t + most(smallest(lengths), absolute(t) * 2.4e-7f), ray->leave), code, cell};
}

INLINE Floats extinction_bound(const Stage *stage, Box box) {
    return box.code != 0 ? as_floats(FRACTION_BITS(box.code)) * stage->setup->transfer.densest : 0.0f;
}
