// The numbers that labels have in their file. Elsewhere a kernel knows a label only by its place among the layer's.
#include "volume/tints.h"

// The two halves of a 64-bit number.
typedef struct {
    Ints low, high;
} Label;

INLINE Label no_label(void) { return (Label){0, 0}; }

INLINE Label select_label(Mask first, Label a, Label b) {
    return (Label){first ? a.low : b.low, first ? a.high : b.high};
}

// After the labels' colours, their table has a row for each with the bits of its number, and 1 if a scan is shown in
// its place.
INLINE Vec3 number_row(const Layer *labels, Floats place) {
    return look_up(labels, labels->table + labels->setup->transfer.bins, place).color;
}

INLINE Label label_at_place(const Layer *labels, Floats place) {
    Vec3 row = number_row(labels, place);
    return (Label){as_ints(row.x), as_ints(row.y)};
}

// Returns the label that tints a layer of values at `t`, or whose own transfer function shows it there.
INLINE Label label_on_scan(const DeviceScene *scene, const Rays *rays, Floats t) {
    Label label = no_label();
    FOR_EACH_LAYER(l) {
        const Layer *labels = &scene->layers[l];
        if (!is_labels(labels)) continue;
        Tint tint = tint_at(labels, &rays->in[l], t);
        Mask shows = is_within_planes(labels, point_on(&rays->in[l], t)) && number_row(labels, tint.value).z > 0.0f;
        if (TRAITS[l].tints) shows = shows || tint.share > 0.0f;
        label = select_label(shows, label_at_place(labels, tint.value), label);
    }
    return label;
}

// Returns the label that is seen where a layer has this value, at `t`.
INLINE Label label_seen(const DeviceScene *scene, int number, const Rays *rays, Floats t, Floats value) {
    const Layer *layer = &scene->layers[number];
    return is_labels(layer) ? label_at_place(layer, value) : label_on_scan(scene, rays, t);
}

// Returns the label that a layer paints, and elsewhere the one `under` it.
INLINE Label painted_label(const Layer *layer, Paint paint, Label under) {
    if (!is_labels(layer)) return under;
    Mask shows = paint.is_there && classify(layer, paint.value).extinction > 0.0f;
    return select_label(shows, label_at_place(layer, paint.value), under);
}
