// The lowest and highest value that can be sampled in each macrocell of a brickmap with a flat index.
#include "config.h"
#include "volume/bricks.h"

// A coloured voxel is a word of red, green, blue and its value.
#if COLORED
#define VALUE_OF(voxel) ((voxel) >> 24)
#else
#define VALUE_OF(voxel) (voxel)
#endif

#define CELL (1 << CELL_SHIFT)
#define CELLS (BRICK / CELL)  // along each side of a brick
#define SIXTEEN_VOXELS kernel __attribute__((vec_type_hint(float16)))

// The range of values at each of the sixteen places along a row of a brick.
typedef struct {
    float16 low, high;
} RowRanges;

static RowRanges widened(RowRanges ranges, float16 values, float nodata) {
    int16 counts = HOLES ? values != nodata : (int16)(-1);
    return (RowRanges){counts && values < ranges.low ? values : ranges.low,
                       counts && values > ranges.high ? values : ranges.high};
}

// `first` is the row's first voxel. Each place takes in the next voxel along x, and a cell's side along y and z.
static RowRanges ranges_from(global const VOXEL *first, RowRanges ranges, float nodata) {
    // A step can jump a thin hole, and then joins values that no cell would hold together.
    for (int z = -HOLES; z <= CELL + HOLES; z++)
        for (int y = -HOLES; y <= CELL + HOLES; y++)
            for (int x = -HOLES; x <= 1 + HOLES; x++) {
                global const VOXEL *row = first + z * SLICE_STEP + y * ROW_STEP + x;
                ranges = widened(ranges, convert_float16(VALUE_OF(vload16(0, row))), nodata);
            }
    return ranges;
}

static void store_cells(RowRanges row, global float2 *ranges) {
    float lows[BRICK], highs[BRICK];
    vstore16(row.low, 0, lows);
    vstore16(row.high, 0, highs);
    for (int n = 0; n < CELLS; n++) {
        float2 range = (float2)(FLT_MAX, -FLT_MAX);
        for (int x = n * CELL; x < (n + 1) * CELL; x++)
            range = (float2)(lows[x] < range.x ? lows[x] : range.x, highs[x] > range.y ? highs[x] : range.y);
        ranges[n] = range;
    }
}

// A work-item does one brick, so that memory is read in order. Bricks past the end of a row are its margin.
SIXTEEN_VOXELS void cell_ranges(Layout layout, global const int *index, global const VOXEL *pool,
                                global float2 *ranges) {
    int3 brick = (int3)(get_global_id(0), get_global_id(1), get_global_id(2)), cell = brick * CELLS;
    bool is_inside = brick.x < layout.top.x;
    int entry = is_inside ? index[(brick.z * layout.top.y + brick.y) * layout.top.x + brick.x] : -1;
    global const VOXEL *voxels = pool + PAST_APRON;
    RowRanges known = {(float16)(FLT_MAX), (float16)(-FLT_MAX)};
    if (is_inside && entry < 0)
        known =
            widened(known, (float16)((float)VALUE_OF(voxels[(size_t)layout.uniform_start + ~entry])), layout.nodata);
    for (int z = 0; z < CELLS; z++)
        for (int y = 0; y < CELLS; y++) {
            size_t first = (size_t)entry * BRICK_VOXELS + (z * SLICE_STEP + y * ROW_STEP) * CELL;
            store_cells(entry < 0 ? known : ranges_from(voxels + first, known, layout.nodata),
                        ranges + ((cell.z + z) * layout.cells.y + cell.y + y) * layout.cells.x + cell.x);
        }
}
