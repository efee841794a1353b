// Noise-free occlusion and shadows: a pyramid of extinction on a coarse grid, and cones traced through it from each
// node that is near anything. A work-item does LANES nodes along x; rows are padded to a multiple of that.
#include "light/light_grid.h"
#include "camera/rays.h"
#include "volume/transfer.h"
#if OBJECTS
#include "geometry/surfaces.h"
#endif

#define OCCLUSION_CONES 12
#define OCCLUSION_REACH 20.0f  // in nodes
#define OCCLUSION_SPREAD 0.9f  // a cone's width per length
#define LEAST_SUN_SPREAD 0.12f

INLINE Vec3 node_of_work_item(void) {
    return (Vec3){to_floats((int)get_global_id(0) * LANES + lane_numbers()), (float)get_global_id(1),
                  (float)get_global_id(2)};
}

INLINE size_t row_of_work_item(int4 level) {
    return level.w + (get_global_id(2) * level.y + get_global_id(1)) * level.x + get_global_id(0) * LANES;
}

INLINE Vec3 corner_of_cube(int n) { return (Vec3){(n & 1) - 0.5f, (n >> 1 & 1) - 0.5f, (n >> 2) - 0.5f}; }

// Holes in a wall let light through, so nodes average their transmittance, not their extinction.
INLINE Floats tau_of(Floats mean_transmittance) { return -vlog(vclamp(mean_transmittance, 1e-3f, 1.0f)); }

// Here a plane's normal is per node, and its first distance is that to node 0.
INLINE Mask is_in_region(constant Region *region, Vec3 node) {
    Mask is_inside = every_lane(true);
    for (int n = 0; n < region->count; n++) {
        RegionPlane plane = region->planes[n];
        is_inside = is_inside &&
                    (dot3(splat3(plane.normal), node) + plane.distance.x > 0.0f) == every_lane(plane.normal.w > 0.0f);
    }
    return is_inside;
}

// Adds to the finest level the opacity that the media of one region give each node.
PACKET_KERNEL void add_extinction(SCENE_PARAMETERS, constant Region *region, global float *pyramid) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    constant LightGrid *grid = &setup->light_grid;
    global float *row = pyramid + row_of_work_item(grid->levels[0]);
    Floats stopped = load_lanes(row);
    for (int n = 0; n < 8; n++) {
        Vec3 node = plus_scaled(node_of_work_item(), corner_of_cube(n), 0.5f);
        Mask is_here = is_in_region(region, node);
        Floats extinction = 0.0f;
        FOR_EACH_MEDIUM(l) {
            const Layer *layer = &scene->layers[l];
            Vec3 position = transform_point(layer->setup->voxel_from_node, node);
            Mask is_within = is_here && is_within_planes(layer, position);
            if (any_lane(is_within)) extinction += is_within ? medium_at(layer, position).extinction : 0.0f;
        }
        stopped += (1.0f - beer_lambert(extinction * grid->node_spacing)) / 8;
    }
    store_lanes(stopped, row);
}

#if OBJECTS
// Adds to the finest level the opacity of the objects. Four rays cross each node along each axis, and the axis along
// which most is stopped counts, as it is the nearest to a surface's normal.
PACKET_KERNEL void add_objects(SCENE_PARAMETERS, global float *pyramid) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    constant float4 *world_from_node = scene->object_setup->voxel_from_node;
    float reach = 0.51f * setup->light_grid.node_spacing;  // a surface between two nodes must not slip through
    Floats stopped = 0.0f;
    ROLLED for (int n = 0; n < 3; n++) {
        Vec3 axis = {n == 0 ? 1.0f : 0.0f, n == 1 ? 1.0f : 0.0f, n == 2 ? 1.0f : 0.0f};
        Vec3 direction = normalize3(transform_vector(world_from_node, axis));
        Floats mean = 0.0f;
        ROLLED for (int corner = 0; corner < 4; corner++) {
            Vec3 node = plus_scaled(node_of_work_item(), (Vec3){axis.y, axis.z, axis.x}, (corner & 1) * 0.5f - 0.25f);
            node = plus_scaled(node, (Vec3){axis.z, axis.x, axis.y}, (corner >> 1) * 0.5f - 0.25f);
            WorldRay ray = world_ray(scene, transform_point(world_from_node, node), direction, -reach, reach);
            mean += 0.25f * next_surface(scene, &ray, true, every_lane(true)).alpha;
        }
        stopped = vmax(stopped, mean);
    }
    global float *row = pyramid + row_of_work_item(setup->light_grid.levels[0]);
    store_lanes(lerp(load_lanes(row), 1.0f, stopped), row);
}
#endif

// From here on, the pyramid holds optical depth per node of the finest level.
PACKET_KERNEL void finest_level(constant SceneSetup *setup, global float *pyramid) {
    global float *row = pyramid + row_of_work_item(setup->light_grid.levels[0]);
    store_lanes(tau_of(1.0f - load_lanes(row)), row);
}

// `node` counts nodes of the finest level.
INLINE Floats tau_at(constant LightGrid *grid, global const float *pyramid, int level, Vec3 node) {
    int4 sizes = grid->levels[level];
    Vec3 at = minus(scaled(plus(node, all_three(0.5f)), 1.0f / (1 << level)), all_three(0.5f));
    Nodes nodes = nodes_around(sizes, at);
    Quad rows[4];
    UNROLLED for (int n = 0; n < 4; n++)
        rows[n] = neighbours_float(pyramid + row_of_nodes(sizes, n), nodes.first, 2);
    // Before its first node a level fades to nothing; after its last it holds nothing anyway.
    return trilinear(rows, nodes.fraction) * saturate(1.0f + min_component(at));
}

PACKET_KERNEL void coarser_level(constant SceneSetup *setup, int level, global float *pyramid) {
    constant LightGrid *grid = &setup->light_grid;
    float width = 1 << level;
    Floats transmittance = 0.0f;
    for (int n = 0; n < 8; n++) {
        Vec3 child = plus_scaled(plus(node_of_work_item(), all_three(0.5f)), corner_of_cube(n), 0.5f);
        transmittance +=
            beer_lambert(tau_at(grid, pyramid, level - 1, minus(scaled(child, width), all_three(0.5f))) * width * 0.5f);
    }
    store_lanes(tau_of(transmittance / 8) * 2.0f / width, pyramid + row_of_work_item(grid->levels[level]));
}

// Returns the transmittance of a cone from each node. It reads the level whose nodes are as wide as it is.
INLINE Floats cone_transmittance(constant SceneSetup *setup, global const float *pyramid, Vec3 node, float3 direction,
                                 float cone_spread, float reach) {
    constant LightGrid *grid = &setup->light_grid;
    Vec3 velocity =
        scaled(transform_vector(grid->node_from_world, splat3((float4)(direction, 0.0f))), grid->node_spacing);
    Floats tau = 0.0f;
    int level = 0;
    for (float start = 1.0f; start < reach;) {
        while (level + 1 < grid->level_count && start * cone_spread >= 2 << level) level++;
        float step = 1 << level;
        Vec3 at = plus_scaled(node, velocity, start + 0.5f * step);
        tau += tau_at(grid, pyramid, level, at) * step;
        start += step;
        Vec3 outside = minus(at, clamp3(at, (float4)(0.0f), convert_float4(grid->levels[0])));
        if (!any_lane(tau < 5.0f && dot3(outside, outside) < step * step)) break;
    }
    return beer_lambert(tau);
}

// Directions spread evenly over the sphere, on a golden spiral.
static float3 occlusion_direction(int n) {
    float z = 1.0f - (2 * n + 1.0f) / OCCLUSION_CONES, radius = sqrt(1.0f - z * z), angle = 2.39996323f * n;
    return (float3)(radius * native_cos(angle), radius * native_sin(angle), z);
}

INLINE bool is_near_medium(constant LightGrid *grid, global const float *pyramid, Vec3 node) {
    return any_lane(tau_at(grid, pyramid, min(2, grid->level_count - 1), node) > 1e-6f);
}

INLINE Uints as_byte(Floats fraction) { return as_uints(to_ints(saturate(fraction) * 255.0f)); }

// The first byte of each node. Over a flat surface half of all cones are open, and that counts as full light.
PACKET_KERNEL void occlusion(constant SceneSetup *setup, global const float *pyramid, global uint *light_volume) {
    Vec3 node = node_of_work_item();
    Floats open = 1.0f;
    if (is_near_medium(&setup->light_grid, pyramid, node)) {
        open = 0.0f;
        for (int n = 0; n < OCCLUSION_CONES; n++)
            open +=
                cone_transmittance(setup, pyramid, node, occlusion_direction(n), OCCLUSION_SPREAD, OCCLUSION_REACH) *
                (2.0f / OCCLUSION_CONES);
    }
    store_lanes(as_byte(open), light_volume + row_of_work_item(setup->light_grid.levels[0]));
}

// The other three bytes, one for each of the brightest suns.
PACKET_KERNEL void shadows(constant SceneSetup *setup, global const float *pyramid, global const uint *occluded,
                           global uint *light_volume) {
    Vec3 node = node_of_work_item();
    size_t row = row_of_work_item(setup->light_grid.levels[0]);
    Uints bytes = load_lanes(occluded + row);
    bool is_needed = is_near_medium(&setup->light_grid, pyramid, node);
    for (int n = 0; n < 3; n++) {
        float4 toward = setup->lighting.suns[n].toward;
        float cone_spread = clamp(2.0f * sqrt(1.0f - toward.w * toward.w), LEAST_SUN_SPREAD, OCCLUSION_SPREAD);
        Floats transmittance = 1.0f;
        if (is_needed && n < setup->lighting.sun_count)
            transmittance = cone_transmittance(setup, pyramid, node, toward.xyz, cone_spread, 1e4f);
        bytes |= as_byte(transmittance) << 8 * (n + 1);
    }
    store_lanes(bytes, light_volume + row);
}
