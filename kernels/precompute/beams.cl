// The beam optimisation: before any ray is marched, find the depths between which each small square of pixels can see
// anything.
// A lane crosses the
// skip map with a whole beam, once from the front and once from the back, for a sixteenth of what its rays would pay.
// Each row of beams is written as its near depths, then its far ones.
#include "volume/skip_map.h"
#if OBJECTS
#include "geometry/surfaces.h"
#endif

// Half the width of a beam along each axis of the voxels, at a depth from the plane of the origins. It holds the
// rays through all of the lens, at every depth of the scene.
INLINE Vec3 half_width_at(constant Camera *camera, constant LayerSetup *setup, Floats depth) {
    constant float4 *rows = setup->placement.voxel_from_world;
    constant RayOrigins *origins = &setup->ray_origins;
    Vec3 across =
        plus_scaled(splat3(origins->per_column), transform_vector(rows, splat3(camera->direction_per_column)), depth);
    Vec3 down = plus_scaled(splat3(origins->per_row), transform_vector(rows, splat3(camera->direction_per_row)), depth);
    Vec3 lens = plus(abs3(transform_vector(rows, splat3(camera->lens_right))),
                     abs3(transform_vector(rows, splat3(camera->lens_down))));
    return plus_scaled(scaled(plus(abs3(across), abs3(down)), 0.5f * BEAM_SIDE), lens, camera->farthest_from_focus);
}

// Returns how far a beam around a ray gets through clear cubes: each must hold its rear corner, until its front corner
// leaves.
INLINE Floats clear_until(const Layer *layer, Ray axis, Vec3 half_width) {
    Vec3 forward = {axis.inv_velocity.x > 0.0f ? half_width.x : -half_width.x,
                    axis.inv_velocity.y > 0.0f ? half_width.y : -half_width.y,
                    axis.inv_velocity.z > 0.0f ? half_width.z : -half_width.z};
    float side = 1 << layer->setup->layout.cell_shift;
    Floats t = axis.enter, least_gain = 0.25f * length_per_voxel(&axis);
    Vec3 lead = times(half_width, abs3(axis.inv_velocity));
    Mask goes_on = t < axis.leave && every_lane(PAINTED_LAYERS == 0);  // sections also cross what is clear
    while (any_lane(goes_on)) {
        Cube cube = cube_ahead(layer, minus(point_on(&axis, t), forward), axis.inv_velocity);
        Vec3 far_side = {axis.inv_velocity.x > 0.0f ? side + cube.reach.x : -cube.reach.x,
                         axis.inv_velocity.y > 0.0f ? side + cube.reach.y : -cube.reach.y,
                         axis.inv_velocity.z > 0.0f ? side + cube.reach.z : -cube.reach.z};
        Floats leave =
            min_component(minus(times(minus(plus(cube.start, far_side), axis.origin), axis.inv_velocity), lead));
        goes_on = goes_on && cube.code == 0 && leave > t + least_gain;
        t = goes_on ? leave : t;
        goes_on = goes_on && t < axis.leave;
    }
    return t;
}

#if OBJECTS
// Half the width of a beam in the world, where it is widest.
INLINE float widest_half_width(constant Camera *camera) {
    float pixel = length((camera->origin_per_column + camera->direction_per_column * camera->deepest).xyz);
    return BEAM_SIDE * pixel + camera->aperture * camera->farthest_from_focus;
}
#endif

PACKET_KERNEL void bound_beams(SCENE_PARAMETERS) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    int first = get_global_id(0) * LANES, row = get_global_id(1);
    Floats nearest = FAR, farthest = -FAR;
    PixelPosition centre = {(to_floats(first + lane_numbers()) + 0.5f) * BEAM_SIDE, (row + 0.5f) * BEAM_SIDE};
    CameraRay aim = camera_ray(scene, centre);
    FOR_EACH_MEDIUM(l) {
        const Layer *layer = &scene->layers[l];
        Vec3 half_width = half_width_at(&setup->camera, layer->setup, setup->camera.deepest);
        Ray axis = ray_through_box(layer, camera_origin_in(scene, layer, centre), aim.direction, aim.start,
                                   plus(half_width, all_three(0.5f)));
        Floats near = clear_until(layer, axis, half_width);
        Ray back = {axis.origin, axis.direction, scaled(axis.velocity, -1.0f), scaled(axis.inv_velocity, -1.0f),
                    -axis.leave, -near};
        Floats far = -clear_until(layer, back, half_width);
        nearest = near < axis.leave ? vmin(nearest, (near - 0.1f) / aim.slant) : nearest;
        farthest = near < axis.leave ? vmax(farthest, (far + 0.1f) / aim.slant) : farthest;
    }
#if OBJECTS
    // Objects are looked for at all depths, so a beam that meets only them need merely not be empty.
    Mask is_opened = nearest >= farthest && may_meet_objects(scene, aim, widest_half_width(&setup->camera));
    nearest = is_opened ? 0.0f : nearest;
    farthest = is_opened ? 1e-3f : farthest;
#endif
    global float *depths = beams + 2 * row * setup->beams_across + first;
    store_lanes(nearest < farthest ? nearest : 0.0f, depths);
    store_lanes(nearest < farthest ? farthest : 0.0f, depths + setup->beams_across);
}
