// What the host tells the kernels. The host reads its own layouts and constants from this file.
//
// Positions count voxels from `anchor`, a brick's corner near the camera's target, so that they stay small. Directions
// are in world space. Lengths count the shortest voxel edge of any layer. Values are as the bricks store them.

#define BRICK_SHIFT 4
#define NODE_SHIFT 3
#define APRON_BEFORE 1
#define APRON_AFTER 2
#define MAX_PLANES 48
#define MAX_SLICE_PLANES 16
#define MAX_REGION_PLANES 64
#define REVEALED_SIDE 32
#define DEPTH_FLOATS 10
#define SUN_GROUPS 3
#define GBUFFER_FLOATS 21
#define LIGHT_SUM_FLOATS 14
#define GUIDE_FLOATS 6
#define RESOLVED_FLOATS 12
#define LIGHT_TILE_SIDE 16
#define LIGHT_PADDING 64
#define MAX_SUNS 8
#define MAX_GRADIENT_POINTS 16
#define MAX_FINISH_POINTS 32
#define MAX_LEVELS 8
#define OCTAVE_SHIFT 10
#define MAX_PYRAMID_LEVELS 8
#define GROUP_SIDE 8
#define BEAM_SIDE 4
#define LASSO_SIDE 384
#define MASK_SIDE 17
#define CELL_MARGIN 32
#define LARGEST_CODE 255
#define CODE_SHIFT 20

// How a brickmap and its macrocells lie in memory.
typedef struct {
    int4 top;           // entries of the index's top level along x, y and z; w is their number
    int4 cells;         // cells along x (with the margin), y and z; w is their number
    float4 cube_shape;  // a skip cube's reach in cells along each axis, per its longest
    int cell_shift;
    uint uniform_start;  // where the pool's single values begin
    float nodata;        // the value that stands for empty space
    float nodata_fill;   // what a gradient takes for the nodata value
    int bricks;
} Layout;

// Where a layer is, and what clips it.
typedef struct {
    float4 voxel_from_world[3];
    float4 first_centre, last_centre;
    float4 volume_ends[2];      // the lowest and the highest corner of the whole volume, of which this may be a block
    float4 planes[MAX_PLANES];  // xyz . position + w is the length to the plane, above 0 on the kept side
    float4 label_nodes_per_voxel;  // of the blurred shares that shade labels
    int4 anchor;
    int plane_count;
    int shape_count, first_live_shape;  // the shapes before that are in the mask
    float mask_reach;                   // the length from a cut at which the mask's bytes end
    float nudge;                        // in voxels; enough to get across a cell's side despite rounding
} Placement;

// The camera, in the world. Its rays start on a plane near the volumes, however far away the eye is, and world
// positions count from where the middle of the picture is on that plane.
typedef struct {
    float4 origin_per_column, origin_per_row;
    float4 direction, direction_per_column, direction_per_row;
    float eye_depth;               // how far the eye is behind the plane of the origins
    float target_depth;            // how far the camera's target is beyond it
    float deepest;                 // how far the scene reaches beyond it
    int width, height;             // in pixels
    float4 lens_right, lens_down;  // what the rim of a thin lens adds to a ray's direction, toward those two sides
    float aperture;                // the length of those two, which is 0 for a pinhole
    float focus_depth;             // how far the sharp plane is beyond the plane of the origins
    float farthest_from_focus;     // the greatest depth between that and any part of the scene
} Camera;

// The origins of the camera's rays in one layer's voxels. The host transforms them, as it can do so in float64.
typedef struct {
    float4 at_centre, per_column, per_row;
    int next_slice;  // 2 or -2: from a sample's slice to the first of the two that later packets will read
} RayOrigins;

// The header of a transfer function's table; see volume/transfer.h.
typedef struct {
    float origin, bins_per_value;  // the value at the first bin's edge, and the bins for each value
    float origin_position;  // above 0 in a logarithmic table, which has its origin there instead; see volume/bins.h
    int bins;
    float visible_from, visible_to;  // values outside this open interval are clear
    int has_no_gaps;                 // whether all inside it are visible
    float max_extinction;            // the greatest extinction
    float unit;                      // the length over which an opacity holds
    int gradient_points;
    float4 gradient_opacity[MAX_GRADIENT_POINTS];  // each a ramp: where it starts, 1 / its width, its rise
} Transfer;

typedef struct {
    float4 finish[MAX_FINISH_POINTS];  // each a ramp: where it starts, 1 / its width, its rise in roughness and gloss
    int finish_points;
    float ambient, diffuse, specular, shininess;
    float weak_gradient, strong_gradient;  // from which Blinn-Phong and the BSDF take a point for a surface
    float anisotropy, surface, roughness;
    float levels[MAX_LEVELS];   // of `iso`
    float insides[MAX_LEVELS];  // 1 if a level encloses the values above it, and -1 if those below
    float level_opacities[MAX_LEVELS];
    float zero;                             // the real value 0
    float floor_value;                      // `xray` and `radiograph` count fainter values as this one
    float vacuum, clear_from, clear_until;  // the first does not attenuate, nor do the values between the others
    float value_scale, value_offset;        // to the data's units, or from a radiograph's sum to its line integral
    float flat_opacity;                     // of labels in slices and projections
    float outline_pixels;
} Material;

typedef struct {
    float4 toward;  // w is the cosine of the sun's angular radius
    float4 irradiance;
} Sun;

typedef struct {
    Sun suns[MAX_SUNS];
    float4 sky_from_world[3];
    float4 ambient_gradient;  // how the ambient light on a surface grows along its normal, per its mean
    int sun_count;
    int sky_columns, sky_rows;
    int bounces;
} Lighting;

typedef struct {
    int4 levels[MAX_PYRAMID_LEVELS];  // nodes along x, y and z; w is where the level begins
    float4 node_from_world[3];
    float node_spacing;
    int level_count;
    float occlusion, shadows;  // strengths, 0 to 1
} LightGrid;

// The values that a section shows, and the width in lengths of the gaps between them that it shows too.
typedef struct {
    float from, until, gap;
} Subject;

// The slice planes in the world, and the display transform that the sections' colours must undo.
typedef struct {
    float4 planes[MAX_SLICE_PLANES];
    int plane_count;
    float exposure;
    int is_linear, is_filmic;
} Sections;

// All that is told of one layer.
typedef struct {
    Layout layout;
    Placement placement;
    RayOrigins ray_origins;
    Transfer transfer;
    Material material;
    Subject subject;
    float4 node_from_voxel[3], voxel_from_node[3];  // to and from the light grid; w is the translation
} LayerSetup;

// All that the layers share.
typedef struct {
    Camera camera;
    Lighting lighting;
    LightGrid light_grid;
    Sections sections;
    int beams_across;  // a multiple of every number of lanes
} SceneSetup;

// Entries of a mask besides the numbers of its bricks.
#define KEPT_BRICK (-1)
#define ERASED_BRICK (-2)
#define KEPT_AROUND_BRICK (-3)  // kept, as are all its neighbours

#define BOX_SHAPE 0
#define ELLIPSOID_SHAPE 1
#define LASSO_SHAPE 2
#define VOLUME_SHAPE 3

// Something to cut with. Its rows take a voxel of the brickmap to the shape's own space.
typedef struct {
    float4 rows[3];
    float4 size;  // half the sides, the radii, a volume's voxels, or a lasso's centre and side as it is seen
    int kind;
    int raster;  // where a lasso's distances begin, in floats from the first shape
    float sign;  // -1 keeps the inside and 1 the outside
    int is_perspective;
} Shape;

#if OBJECTS
#define TRIANGLES_OBJECT 0
#define SPHERES_OBJECT 1
#define TUBES_OBJECT 2
#define MOST_IN_LEAF 8
#define MAX_BVH_DEPTH 24
#define MAX_SURFACES 256  // along one ray

// Some triangles, spheres or tubes; see geometry/. In their own coordinates, their box is centred and at most 2 wide.
typedef struct {
    float4 own_from_world;           // w is the scale, and the rest is added after that
    float4 reach;                    // half of the sides of the box
    float4 color;                    // in sRGB; the alpha multiplies that of the corners, if it `has_colors`
    uint nodes, primitives, colors;  // where they begin in their buffers, in rows of 16 bytes
    int kind, has_colors, is_opaque;
} Object;
#endif

// A plane between two regions that are drawn in passes of their own. Both are given the same numbers but for the side,
// so that no stretch of a ray is lost or counted twice.
typedef struct {
    float4 normal;    // w is 1 to keep the side that it points to, or -1
    float4 distance;  // from it to a ray's origin: at the picture's centre, per column and per row
} RegionPlane;

// A convex part of the world, which one pass over a streamed volume draws.
typedef struct {
    RegionPlane planes[MAX_REGION_PLANES];
    int count;
    float opaque_from;  // the opacity after which a ray needs no further pass
} Region;

// One launch: some bands of the picture, some samples of each pixel.
typedef struct {
    int first_band, band_stride, bands;  // the bands are taken in steps of band_stride, wrapping around
    int first_sample, samples;
    uint seed;
    int jittered;  // whether each pixel's samples are at Sobol points of its own
    int pattern;   // without jitter, how many samples all pixels spread in the same way; 0 or 1 is the centre
    int top;       // the picture's row that is the film's first; a multiple of every band's height
    float lens_right, lens_down;  // without jitter, the point of the unit disc at which all rays cross the lens
} Launch;

// The grid on which light is gathered and filtered. One of its pixels is a square of `scale` pixels of the picture.
typedef struct {
    float4 prior;  // the ambient light and, in w, the share of sunlight that are assumed where no path has been
    int columns, rows;
    int pitch;  // the floats from one plane of a row to the next
    int scale;
    int top;                          // the picture's row at which it begins
    int packets_across;               // of the film
    float centre_column, centre_row;  // where the camera's axis goes through it
    float pixel_width, pixel_spread;  // of its pixels: in lengths where rays start, and the growth of that per length
    float per_irradiance;             // 1 over that of all suns, by which their sums stay in range
} LightLayout;

// How light from an earlier picture is carried into this one.
typedef struct {
    float4 earlier_from_view[3];     // for points as (right, down, depth) from where a camera's rays start
    float sun_share, ambient_share;  // how much of the earlier sums is kept
} Reprojection;

// How the film becomes pixels; see film/tonemap.cl.
typedef struct {
    float4 background;
    float exposure;
    int is_linear, is_filmic;
} DisplayTransform;
