// The finish of a surface: how rough and how glossy it is, by the value or the label there.
#include "volume/tints.h"

#define INTO_LABEL_VOXELS 0.3f  // a label's finish is read behind its border, where the vote is sure

// `gloss` is a factor on the strength of highlights.
typedef struct {
    Floats roughness, gloss;
} Finish;

INLINE Finish finish_of_value(const Layer *layer, Floats value) {
    constant Material *material = &layer->setup->material;
    Finish finish = {material->finish[0].z, material->finish[0].w};
    for (int n = 1; n < material->finish_points; n++) {
        float4 ramp = material->finish[n];
        Floats share = saturate((value - ramp.x) * ramp.y);
        finish = (Finish){finish.roughness + share * ramp.z, finish.gloss + share * ramp.w};
    }
    return finish;
}

// After the labels' numbers, their table has a row for each with its roughness, its gloss, and 1 if it has those.
INLINE Finish with_finish_of_label(const Layer *labels, Floats label, Floats share, Finish under) {
    Vec3 row = look_up(labels, labels->table + 2 * labels->setup->transfer.bins, label).color;
    return (Finish){lerp(under.roughness, row.x, share * row.z), lerp(under.gloss, row.y, share * row.z)};
}

// Returns the finish of one layer at the length `t` along the rays.
INLINE Finish finish_at(const DeviceScene *scene, int number, const Rays *rays, Floats t) {
    const Layer *layer = &scene->layers[number];
    const Ray *ray = &rays->in[number];
    Finish finish = {layer->setup->material.roughness, 1.0f};
    if (TRAITS_OF(layer).finish && is_labels(layer)) {
        Floats label = sample_at(layer, point_on(ray, t + INTO_LABEL_VOXELS * length_per_voxel(ray))).value;
        finish = with_finish_of_label(layer, label, 1.0f, finish);
    } else if (TRAITS_OF(layer).finish) {
        finish = finish_of_value(layer, sample_at(layer, point_on(ray, t)).value);
    }
    FOR_EACH_LAYER(l)
        if (TRAITS[l].tints && TRAITS[l].finish) {
            Tint tint = tint_at(&scene->layers[l], &rays->in[l], t);
            finish = with_finish_of_label(&scene->layers[l], tint.value, tint.share, finish);
        }
    return finish;
}

INLINE bool has_finish(const Layer *layer) {
    bool has = TRAITS_OF(layer).finish;
    FOR_EACH_LAYER(l) has = has || (TRAITS[l].tints && TRAITS[l].finish);
    return has;
}
