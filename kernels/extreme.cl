// `mip` and `minip`: the greatest value along the ray, or with SIGN -1 the least, through the colour table.
#define STEPS 4
#define STEPS_PER_PLANE 2
#define CLEAR_IS_NOTHING false
#include "each_ray.h"
#include "transfer.h"
#include "walk.h"

// As `next_stride`, but a cell that cannot beat the record is passed too.
INLINE bool next_contender(const Stage *stage, Walk *walk, const Ray *ray, Floats record) {
    Floats t = resumed_at(walk, ray);
    Mask skips = walk->is_active && t < walk->until;
    while (any_lane(skips)) {
        Box box = box_ahead(stage, ray, t);
        Floats best = SIGN * as_floats(gather_int((global const int *)stage->ranges, 2 * box.cell + (SIGN > 0)));
        skips = skips && (box.code == 0 || best <= record);
        t = skips ? box.leave : t;
        skips = skips && t < walk->until;
    }
    return walk_to(stage, walk, ray, t);
}

INLINE Rgba trace(const Stage *stage, const Ray *ray, Walk *walk, Random *random) {
    Floats record = -FAR, record_t = ray->enter;
    while (next_contender(stage, walk, ray, record)) {
        UNROLLED for (int n = 0; n <= STEPS; n++) {
            Floats value = SIGN * walk->samples[n].value;
            Mask beats = walk->is_active && value > record && walk->samples[n].cover >= 0.5f;
            record = beats ? value : record;
            record_t = beats ? walk->t[n] : record_t;
        }
    }
    // Without holes, all that was skipped lies beyond the window's end; with them, only holes are skipped.
    Floats alpha = (HOLES ? record > -FAR : ray->enter < ray->leave) ? (Floats)(1.0f) : 0.0f;
    if (PICKS) return (Rgba){all_three(record_t), record > -FAR ? (Floats)(1.0f) : 0.0f};
    Rgb color = COLORED ? tint_at(stage, point_on(ray, record_t)) : color_of(classified(stage, stage->table, SIGN * record));
    return (Rgba){scaled(color, alpha), alpha};
}
