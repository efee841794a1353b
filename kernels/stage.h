// All that a kernel knows of the scene.
#include "structs.h"
#include "vectors.h"

typedef struct {
    constant Setup *setup;
    global const int *index;
    global const VOXEL *pool;
    global const float2 *ranges;
    global const ushort *clearances;
    global const float4 *table, *emission_table;
    global const float4 *sky, *sky_aliases;
    global const uint *light_volume;
    global float *beams;
} Stage;

#define STAGE_PARAMETERS                                                                                  \
    constant Setup *setup, global const int *index, global const VOXEL *pool, global const float2 *ranges, \
    global const ushort *clearances, global const float4 *table, global const float4 *emission_table,     \
    global const float4 *sky, global const float4 *sky_aliases, global const uint *light_volume,     \
    global float *beams
#define STAGE {setup, index, pool, ranges, clearances, table, emission_table, sky, sky_aliases, light_volume, beams}
