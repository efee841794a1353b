// `mip` and `minip`: the greatest value along the ray, or with SIGN -1 the least, through the colour table. Each
// layer is laid over those before it. A signed overlay shows what is farthest from zero.
#define STEPS 4
#define STEPS_PER_PLANE 2
#define CLEAR_IS_NOTHING false
#include "projection.h"

INLINE Floats score(const Layer *layer, Floats value) {
    return TRAITS_OF(layer).signed_values ? absolute(value - layer->setup->material.zero) : SIGN * value;
}

INLINE Floats best_score_in(const Layer *layer, Ints cell) {
    global const int *ranges = (global const int *)layer->ranges;
    Floats best = score(layer, as_floats(gather_int(ranges, 2 * cell + (SIGN > 0))));
    return TRAITS_OF(layer).signed_values
               ? most(best, score(layer, as_floats(gather_int(ranges, 2 * cell + (SIGN < 0)))))
               : best;
}

// As `next_stride`, but a cell that cannot beat the record is passed too.
INLINE bool next_contender(const Layer *layer, Track *track, const Ray *ray, Floats record) {
    Floats t = resumed_at(track, ray);
    Mask skips = track->is_active && t < track->until;
    while (any_lane(skips)) {
        Box box = box_ahead(layer, ray, t);
        skips = skips && (box.code == 0 || best_score_in(layer, box.cell) <= record);
        t = skips ? box.leave : t;
        skips = skips && t < track->until;
    }
    skip_to(track, t);
    return take_stride(layer, track, ray);
}

// The notes are the record so far, and whether the ray has shown anything.
INLINE Rgba projected(const Layer *layer, const Sight *sight, const Ray *ray, Notes *notes) {
    Mask has_shown = notes->second > 0.0f;
    Floats earlier = has_shown ? notes->first : -FAR, record = earlier, record_t = ray->enter;
    Floats record_value = TRAITS_OF(layer).signed_values ? layer->setup->material.zero : -SIGN * FAR;
    Track track;
    start_track(&track, ray, sight->near, sight->far);
    while (next_contender(layer, &track, ray, record)) {
        UNROLLED for (int n = 0; n <= STEPS; n++) {
            Mask beats = track.is_active && score(layer, track.values[n]) > record;
            if (TRAITS_OF(layer).holes) beats = beats && track.covers[n] >= 0.5f;
            if (is_cut(layer)) beats = beats && track.kept[n] > 0.0f;
            record = beats ? score(layer, track.values[n]) : record;
            record_value = beats ? track.values[n] : record_value;
            record_t = beats ? track.t[n] : record_t;
        }
    }
    Rgba color = flat_color_at(layer, point_on(ray, record_t), record_value);
    if (PICKS) color = painted(all_three(record_t), one_if(record > -FAR && color.alpha > 0.0f));
    // What was skipped lies beyond the window's end. But with holes, and in a `minip` with cuts, it is not there.
    bool may_be_empty = TRAITS_OF(layer).holes || (SIGN < 0 && is_cut(layer));
    Mask shows = record > earlier || (!has_shown && ray->enter < ray->leave && every_lane(!may_be_empty));
    notes->first = record;
    notes->second = one_if(has_shown || shows);
    return either_color(shows, color, notes->color);
}
