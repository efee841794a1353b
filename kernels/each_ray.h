// The entry point of every mode that follows one ray to its end before it starts the next. The mode defines `trace`,
// and CLEAR_IS_NOTHING if a ray that meets only what it may skip shows nothing.
#include "film.h"
#include "walk.h"

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random);

PACKET_KERNEL void render(STAGE_PARAMETERS, Piece piece, global Floats *film) {
    Stage stage = STAGE;
    Pixels pixels = pixels_of_work_item(&stage, piece, film);
    Rgba sum = {all_three(0.0f), 0.0f};
    for (int sample = piece.first_sample; sample < piece.first_sample + piece.samples; sample++) {
        if (CLEAR_IS_NOTHING && pixels.near >= pixels.far) break;
        Random random = random_for(pixels.hash, (Uints)(sample));
        Aim aim = sample_aim(&stage, piece, pixels, &random);
        Ray ray = ray_from(&stage, aim.origin, aim.direction, aim.start);
        if (!any_lane(ray.enter < ray.leave)) continue;
        Walk walk;
        start_walk(&walk, &ray, pixels.near * aim.slant, pixels.far * aim.slant);
        Rgba seen = trace(&stage, &ray, &walk, &random);
        sum = (Rgba){plus(sum.rgb, seen.rgb), sum.alpha + seen.alpha};
    }
    expose(piece, pixels, sum);
}
