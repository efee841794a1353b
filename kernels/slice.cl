// `slice`: the values on the plane through the camera's target, through the colour table.
#include "film.h"
#include "transfer.h"

PACKET_KERNEL void render(STAGE_PARAMETERS, Piece piece, global Floats *film) {
    Stage stage = STAGE;
    Pixels pixels = pixels_of_work_item(&stage, piece, film);
    Rgba sum = {all_three(0.0f), 0.0f};
    for (int number = piece.first_sample; number < piece.first_sample + piece.samples; number++) {
        Random random = random_for(pixels.hash, (Uints)(number));
        Aim aim = sample_aim(&stage, piece, pixels, &random);
        Ray ray = ray_from(&stage, aim.origin, aim.direction, aim.start);
        Floats t = setup->view.target_depth * aim.slant;
        Mask is_inside = ray.enter < ray.leave && ray.enter <= t && t <= ray.leave;
        if (!any_lane(is_inside)) continue;
        Sample sample = sample_at(&stage, point_on(&ray, t));
        Rgb color = COLORED ? tint_at(&stage, point_on(&ray, t)) : color_of(classified(&stage, table, sample.value));
        Floats alpha = is_inside && sample.cover >= 0.5f ? (Floats)(1.0f) : 0.0f;
        sum = (Rgba){plus_scaled(sum.rgb, color, alpha), sum.alpha + alpha};
    }
    expose(piece, pixels, sum);
}
