// All that a kernel knows of the scene: the structs and buffers of each layer, and of the lights. Everything is inlined
// and the traits are constants, so a layer pays only for the traits that it has.
#include "shared/structs.h"
#include "simd/vectors.h"

enum { UCHAR_VOXELS, SHORT_VOXELS, USHORT_VOXELS, FLOAT_VOXELS, COLORED_VOXELS, LABEL_VOXELS };

// What a layer has, as constants of the program.
typedef struct {
    int voxels;            // the kind of element
    int index_depth;       // the levels of nodes in the index
    int full;              // brick n of the index is brick n of the pool
    int many_cells;        // it has more macrocells than `to_ints` can count
    int holes;             // some voxels hold the nodata value
    int gradient_opacity;  // its opacity depends on the gradient
    int emission;          // it emits light
    int surfaces;          // it reflects as a surface where its gradient is strong
    int finish;            // its roughness and gloss vary
    int signed_values;     // a projection shows what is farthest from zero
    int logarithmic;       // its table is, as volume/bins.h describes
    int inverted;          // low values are the dense ones
    int empty_is_zero;     // its holes are what was thresholded away
    int levels;            // how many iso-surfaces it has
    int translucent;       // some of those are not opaque
    int wide_labels;       // some brick has more than 256 labels
    int planes, cuts;      // it has clip planes, and shapes that cut it
    int live_cuts, mask;   // some shapes are evaluated at each sample, and some are baked into a mask
    int tints;             // it is no medium, but colours the other layers
    int volume_masks;      // its mask holds other volumes' insides
    int even_faces;  // the faces of masks and of its own edge are lit as those of planes are, and its levels are capped
    int painted_as;  // if not 0, the number of its painted twin, and its cut faces show the scan
    int adds;        // a slice or projection adds it to the layers before it
} Traits;

// From a constant table, a compiler drops what no layer has before it unrolls the loops over layers, and so takes far
// less time.
#define LISTED_TRAITS(n) TRAITS_##n,
constant Traits TRAITS[LAYERS + PAINTED_LAYERS] = {EACH_LAYER(LISTED_TRAITS)};
#if LAYERS + PAINTED_LAYERS == 1
#define TRAITS_OF(layer) ((Traits)TRAITS_0)  // Mesa's compiler does not see through the table
#else
#define TRAITS_OF(layer) TRAITS[(layer)->number]
#endif

typedef struct {
    int number;
    constant LayerSetup *setup;
    global const int *index;
    global const uchar *pool;
    global const float *auxiliary;  // the macrocells' ranges of values, or the blurred shares of labels
    global const ushort *skip_map;
    global const float4 *table;
    global const int *mask;
    global const Shape *shapes;
} Layer;

typedef struct {
    Layer layers[LAYERS + PAINTED_LAYERS];
    constant SceneSetup *setup;
    global const float4 *sky, *sky_aliases;
    global uint *light_volume;
    global float *beams;
#if OBJECTS
    constant LayerSetup *object_setup;  // as of a layer whose voxels are the world, and whose shapes are the objects
    global const Object *objects;
    global const float4 *object_shapes, *object_colors;
#endif
} DeviceScene;

#if OBJECTS
#define OBJECT_PARAMETERS \
    global const Object *objects, global const float4 *object_shapes, global const float4 *object_colors,
#define OBJECTS_OF_SCENE , setups + LAYERS + PAINTED_LAYERS, objects, object_shapes, object_colors
#else
#define OBJECT_PARAMETERS
#define OBJECTS_OF_SCENE
#endif

#define LAYER_PARAMETERS(n)                                                                         \
    global const int *index##n, global const uchar *pool##n, global const float *auxiliary##n,      \
        global const ushort *skip_map##n, global const float4 *table##n, global const int *mask##n, \
        global const Shape *shapes##n,
#define LAYER(n) {n, setups + n, index##n, pool##n, auxiliary##n, skip_map##n, table##n, mask##n, shapes##n},

#define SCENE_PARAMETERS                                                                                    \
    constant LayerSetup *setups, EACH_LAYER(LAYER_PARAMETERS) OBJECT_PARAMETERS constant SceneSetup *setup, \
        global const float4 *sky, global const float4 *sky_aliases, global uint *light_volume, global float *beams
#define DEVICE_SCENE {{EACH_LAYER(LAYER)}, setup, sky, sky_aliases, light_volume, beams OBJECTS_OF_SCENE}

#define FOR_EACH_LAYER(l) UNROLLED for (int l = 0; l < LAYERS; l++)
#define FOR_EACH_MEDIUM(l) \
    FOR_EACH_LAYER(l)      \
        if (!TRAITS[l].tints)

INLINE bool is_labels(const Layer *layer) { return TRAITS_OF(layer).voxels == LABEL_VOXELS; }
