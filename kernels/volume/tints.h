// Layers that are no medium, but give their look to the others: labels, or values through the table of a slice.
#include "volume/paint.h"

// The label or value at a point, and how much of the look there comes from it.
typedef struct {
    Floats value, share;
} Tint;

INLINE Tint tint_at(const Layer *layer, const Ray *ray, Floats t) {
    Vec3 position = point_on(ray, t);
    Mask shows = is_within_planes(layer, position);
    if (is_labels(layer)) {
        MediumSample medium = medium_at(layer, position);
        return (Tint){medium.value,
                      shows ? 1.0f - beer_lambert(medium.extinction * layer->setup->transfer.unit) : 0.0f};
    }
    Sample sample = sample_at(layer, position);
    shows = shows && is_data(layer, position, sample);
    return (Tint){sample.value, shows ? flat_opacity(classify(layer, sample.value)) : 0.0f};
}
