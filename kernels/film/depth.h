// The depth channel: where along a ray half of its pixel's opacity is reached, and what is there.
//
// That opacity is known only at the ray's end. So the first sample takes the pixel for opaque, and if it is not, a
// second follows the same ray with the opacity that the first has found.
#include "volume/label_numbers.h"

// `coverage` is 1 once the length `t` is found. `value` is what a slice or projection shows, in the data's units.
// It all starts as zeros.
typedef struct {
    Floats opacity;
    Floats t, coverage;
    Vec3 normal;
    Label label;
    Floats value, has_value;
} Depth;

typedef union {
    Depth named;
    Floats floats[DEPTH_FLOATS];
} DepthFloats;

INLINE Floats half_opacity(const Depth *depth) { return 0.5f * (depth->opacity > 0.0f ? depth->opacity : 1.0f); }

// Whether a ray finds its depth by becoming this opaque.
INLINE Mask reaches_depth(const Depth *depth, Floats opacity) {
    return DEPTH_CHANNEL ? depth->coverage == 0.0f && opacity >= half_opacity(depth) : every_lane(false);
}

// Returns the optical depth that is still to be crossed, from where a ray has this transmittance.
INLINE Floats optical_depth_to(const Depth *depth, Floats transmittance) {
    Floats left = 1.0f - half_opacity(depth), excess = vmax(transmittance - left, 0.0f) / left;
    return excess < 0.03f ? excess * (1.0f - excess * (0.5f - excess / 3)) : vlog(1.0f + excess);
}

// The `normal` may have any length, and point to either side.
INLINE void set_depth(Depth *depth, Mask where, Floats t, Vec3 normal, Label label) {
    depth->t = where ? t : depth->t;
    depth->coverage = where ? 1.0f : depth->coverage;
    depth->normal = select3(where, normal, depth->normal);
    depth->label = select_label(where, label, depth->label);
}

INLINE void set_value(Depth *depth, Mask where, Floats value) {
    depth->value = where ? value : depth->value;
    depth->has_value = where ? 1.0f : depth->has_value;
}
