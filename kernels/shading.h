// Blinn-Phong shading, in sRGB, for `shaded`, `iso` and `voxels`.
#include "appearance.h"
#include "light_grid.h"

// `firmness` falls from 1 to 0 where the gradient is too weak to mean a surface.
typedef struct { Vec3 normal, to_eye; Floats firmness; } Facet;

typedef struct { Floats diffuse, specular; } Reflection;

INLINE Reflection reflection_of(constant Material *material, Facet facet, Vec3 to_light, Vec3 halfway) {
    Floats facing = inner(facet.normal, to_light);
    Floats mean_facing = 0.25f * (1.0f + inner(facet.to_eye, to_light));  // over all normals that face the eye
    Reflection reflection = {material->diffuse * lerp(mean_facing, most(facing, 0.0f), facet.firmness), 0.0f};
    if (material->specular > 0.0f) {
        Floats highlight = raised(inner(facet.normal, halfway), material->shininess);
        reflection.specular = material->specular * facet.firmness * highlight * saturated(8.0f * facing);
    }
    return reflection;
}

// `color` is already multiplied by `weight`, and so is the result.
INLINE Rgb shade_facet(const Stage *stage, const Layer *layer, Vec3 position, Facet facet, Rgb color, Floats weight) {
    constant Material *material = &layer->setup->material;
    constant Lighting *lighting = &stage->shared->lighting;
    Vec3 to_eye = facet.to_eye;
    Quad reaching = {1.0f, 1.0f, 1.0f, 1.0f};
    if (LIGHT_VOLUME) reaching = light_reaching(stage, layer, position, scaled(facet.normal, facet.firmness));

    Rgb diffuse = all_three(material->ambient * reaching.a), specular = all_three(0.0f);
    if (lighting->sun_count == 0) {
        Reflection headlight = reflection_of(material, facet, to_eye, to_eye);
        diffuse = plus(diffuse, all_three(headlight.diffuse * reaching.a));
        specular = all_three(headlight.specular * reaching.a);
    }
    for (int n = 0; n < lighting->sun_count; n++) {
        Vec3 to_sun = spread(lighting->suns[n].toward);
        Reflection reflection = reflection_of(material, facet, to_sun, unit(plus(to_sun, to_eye)));
        Rgb light = scaled(spread(lighting->suns[n].irradiance), n == 0 ? reaching.b : n == 1 ? reaching.c : n == 2 ? reaching.d : reaching.a);
        diffuse = plus_scaled(diffuse, light, reflection.diffuse);
        specular = plus_scaled(specular, light, reflection.specular);
    }
    return plus_scaled(times(color, diffuse), specular, weight);
}

INLINE Rgb shade(const Stage *stage, const Layer *layer, const Ray *ray, Floats t, Rgb color, Floats weight) {
    Vec3 position = point_on(ray, t), slope = slope_at(layer, position, ray->direction), to_eye = scaled(ray->direction, -1.0f);
    Floats steepness2 = inner(slope, slope), per_steepness = inverse_root(steepness2);
    Vec3 normal = scaled(slope, inner(slope, to_eye) < 0.0f ? -per_steepness : per_steepness);
    Facet facet = {normal, to_eye, saturated(steepness2 / squared(layer->setup->material.weak_gradient))};
    return shade_facet(stage, layer, position, facet, color, weight);
}
