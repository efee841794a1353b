// The coarse grid on which occlusion and shadows are kept. Each level has a spare node after its last.
#include "brickmap.h"

#define LIFT_NODES 1.5f

typedef struct { Uints first; Vec3 fraction; } Nodes;

// `at` counts the level's own nodes.
INLINE Nodes nodes_around(int4 level, Vec3 at) {
    at = inside_box(at, (float4)(0.0f), convert_float4(level - 2));
    Vec3 whole = floored(at);
    Ints first = (to_ints(whole.z) * level.y + to_ints(whole.y)) * level.x + to_ints(whole.x);
    return (Nodes){as_uints(safe_index(first, level.x * level.y * (level.z - 1)) + level.w), minus(at, whole)};
}

INLINE int row_of_nodes(int4 level, int n) { return ((n >> 1) * level.y + (n & 1)) * level.x; }

// How much of the sky (a) and of the first three suns (b, c, d) reaches a surface. It is read a little above the
// surface, which would otherwise shade itself.
INLINE Quad light_reaching(const Stage *stage, const Layer *layer, Vec3 position, Vec3 normal) {
    constant LightGrid *grid = &stage->shared->light_grid;
    Vec3 node = moved(layer->setup->node_from_voxel, position);
    Nodes nodes = nodes_around(grid->levels[0], plus_scaled(node, transformed(grid->node_from_world, normal), LIFT_NODES * grid->node_spacing));
    Words rows[4];
    UNROLLED for (int n = 0; n < 4; n++)
        rows[n] = neighbours_bits(stage->light_volume + row_of_nodes(grid->levels[0], n), nodes.first, 2);
    return (Quad){lerp(1.0f, trilinear_byte(rows, 0, nodes.fraction), grid->occlusion),
                  lerp(1.0f, trilinear_byte(rows, 1, nodes.fraction), grid->shadows),
                  lerp(1.0f, trilinear_byte(rows, 2, nodes.fraction), grid->shadows),
                  lerp(1.0f, trilinear_byte(rows, 3, nodes.fraction), grid->shadows)};
}
