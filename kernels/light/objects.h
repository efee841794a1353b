// How the surfaces of objects scatter light.
#include "geometry/surfaces.h"
#include "light/interaction.h"

// Returns the interaction with a surface in the lanes that `meet` one, and elsewhere `otherwise`.
INLINE Interaction interaction_where(const DeviceScene *scene, Mask meet, Surface surface, Interaction otherwise) {
    Bsdf own =
        make_bsdf(surface.normal, scaled(otherwise.direction, -1.0f), scene->object_setup->material.roughness, 1.0f);
    Bsdf other = otherwise.bsdf;
    return (Interaction){meet ? surface.t : otherwise.t,
                         otherwise.direction,
                         select3(meet, scaled(surface.facet, 2.0f * surface.thickness), otherwise.offset),
                         select3(meet, decoded_if(true, surface.color), otherwise.albedo),
                         {select3(meet, own.normal, other.normal), own.wo, meet ? own.coat_share : other.coat_share,
                          meet ? own.alpha2 : other.alpha2},
                         meet ? 1.0f : otherwise.surface_share,
                         otherwise.anisotropy};
}
