// The entry point of every mode that follows one ray to its end before it starts the next. The mode defines `trace`,
// and CLEAR_IS_NOTHING if a ray that meets only what it may skip shows nothing.
#include "film.h"

// All is clear outside `near` to `far` along the rays. `slant` is their length per depth along the camera's axis.
typedef struct {
    Rays rays;
    Floats near, far, slant;
    Spot spot;
    Random random;
} Sight;

INLINE Rgba trace(const Stage *stage, Sight *sight);

PACKET_KERNEL void render(STAGE_PARAMETERS, Piece piece, global Floats *film) {
    const Stage whole = STAGE, *stage = &whole;
    Pixels pixels = pixels_of_work_item(stage, piece, film);
    Rgba sum = nothing();
    for (int sample = piece.first_sample; sample < piece.first_sample + piece.samples; sample++) {
        if (CLEAR_IS_NOTHING && pixels.near >= pixels.far) break;
        Sight sight;
        sight.random = random_for(pixels.hash, (Uints)(sample));
        sight.spot = spot_of_sample(piece, pixels, &sight.random);
        Mask hits = every_lane(false);
        FOR_EACH_LAYER(l) {
            Aim aim = camera_aim(&stage->layers[l], sight.spot.column, sight.spot.row);
            sight.rays.in[l] = ray_from(&stage->layers[l], aim.origin, aim.direction, aim.start);
            sight.slant = aim.slant;
            hits = hits || sight.rays.in[l].enter < sight.rays.in[l].leave;
        }
        if (!any_lane(hits)) continue;
        sight.near = pixels.near * sight.slant;
        sight.far = pixels.far * sight.slant;
        Rgba seen = trace(stage, &sight);
        sum = (Rgba){plus(sum.rgb, seen.rgb), sum.alpha + seen.alpha};
    }
    expose(piece, pixels, sum);
}
