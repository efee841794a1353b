// What a slice shows of one layer at a point.
#include "camera/rays.h"
#include "volume/transfer.h"

// A slice often lies exactly between two voxels, or in the face of a cut. Rounding must not decide each pixel there.
#define HALF_COVERED (0.5f - 0x1p-9f)
INLINE float past_tie(const Layer *layer) { return is_labels(layer) ? layer->setup->placement.nudge : 0.0f; }
INLINE float just_cut(const Layer *layer) { return layer->setup->placement.mask_reach * (-1.0f / 200); }

// The ways in the world from a point of a slice to those of the pixels to the right and below.
typedef struct {
    Vec3 right, down;
} PixelSteps;

// `depth` is along the camera's axis, from where rays start.
INLINE PixelSteps pixel_steps_at(const DeviceScene *scene, Floats depth) {
    constant Camera *camera = &scene->setup->camera;
    return (PixelSteps){plus_scaled(splat3(camera->origin_per_column), splat3(camera->direction_per_column), depth),
                        plus_scaled(splat3(camera->origin_per_row), splat3(camera->direction_per_row), depth)};
}

INLINE Rgba label_paint(const Layer *layer, Vec3 position, PixelSteps steps, Floats label) {
    constant Material *material = &layer->setup->material;
    Optics optics = classify(layer, label);
    Floats alpha = material->flat_opacity;
    if (material->outline_pixels > 0.0f && any_lane(optics.extinction > 0.0f)) {
        ROLLED for (int side = 0; side < 4; side++) {
            Vec3 step = transform_vector(layer->setup->placement.voxel_from_world, side & 2 ? steps.down : steps.right);
            Vec3 beside = plus_scaled(position, step, material->outline_pixels * (side & 1 ? 1.0f : -1.0f));
            alpha = sample_at(layer, beside).value != label ? 1.0f : alpha;
        }
    }
    return premultiply(color_of(optics), optics.extinction > 0.0f ? alpha : 0.0f);
}

// Whether a sample is neither in a hole nor cut away.
INLINE Mask is_data(const Layer *layer, Vec3 position, Sample sample) {
    Mask is_there = TRAITS_OF(layer).holes ? sample.coverage >= HALF_COVERED : every_lane(true);
    return is_cut(layer) ? is_there && cut_distance(layer, position) > just_cut(layer) : is_there;
}

// `color` is premultiplied sRGB. `value` is the label's place or the element, in the lanes where the layer `is_there`.
typedef struct {
    Rgba color;
    Floats value;
    Mask is_there;
} Paint;

// Returns the paint at the length `t` along a ray, in the lanes that `show` the layer.
INLINE Paint paint_at(const Layer *layer, const Ray *ray, Floats t, PixelSteps steps, Mask shows) {
    shows = shows && ray->enter < ray->leave && ray->enter <= t && t <= ray->leave;
    if (!any_lane(shows)) return (Paint){transparent(), 0.0f, shows};
    Vec3 position = point_on(ray, t + past_tie(layer));
    Sample sample = sample_at(layer, position);
    shows = shows && is_data(layer, position, sample);
    Rgba color = is_labels(layer) ? label_paint(layer, position, steps, sample.value)
                                  : flat_color_at(layer, position, sample.value);
    return (Paint){{scaled(color.rgb, one_if(shows)), shows ? color.alpha : 0.0f}, sample.value, shows};
}
