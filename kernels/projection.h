// What the projections share: each layer is laid over those before it. The mode defines `projected`.
#include "crossing.h"

INLINE Rgba projected(const Layer *layer, const Sight *sight, const Ray *ray);

INLINE Rgba trace(const Stage *stage, Sight *sight) {
    Rgba seen = nothing();
    FOR_EACH_LAYER(l) {
        const Layer *layer = &stage->layers[l];
        seen = over(is_labels(layer) ? label_veil(stage, l, sight) : projected(layer, sight, &sight->rays.in[l]), seen);
    }
    return seen;
}
