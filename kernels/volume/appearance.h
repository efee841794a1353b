// What a point of a layer looks like besides its value: what colours it, and through faces.h the way that it faces.
#include "volume/faces.h"
#include "volume/tints.h"

INLINE Rgb decoded_if(bool is_linear, Rgb c) {
    return is_linear ? (Rgb){linear_from_srgb(c.x), linear_from_srgb(c.y), linear_from_srgb(c.z)} : c;
}

// Applies the voxels' own colours and the tinting layers to a colour that is premultiplied by `weight`.
INLINE Rgb tinted_color(const DeviceScene *scene, int number, const Rays *rays, Floats t, Rgb color, Floats weight,
                        bool is_linear) {
    const Layer *own = &scene->layers[number];
    if (TRAITS_OF(own).voxels == COLORED_VOXELS)
        color = times(color, decoded_if(is_linear, own_color_at(own, point_on(&rays->in[number], t))));
    FOR_EACH_LAYER(l)
        if (TRAITS[l].tints) {
            const Layer *layer = &scene->layers[l];
            Tint tint = tint_at(layer, &rays->in[l], t);
            Rgb given = color_at(layer, point_on(&rays->in[l], t), tint.value);  // a slice's table is always in sRGB
            color = plus_scaled(scaled(color, 1.0f - tint.share), decoded_if(is_linear && !is_labels(layer), given),
                                tint.share * weight);
        }
    return color;
}
