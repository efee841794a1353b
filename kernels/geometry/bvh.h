// Traversing an object's bounding volume hierarchy (BVH), whose nodes have eight children.
//
// A bundle of rays that go the same way shares one stack. Interval arithmetic (Boulos et al., 2006) tests the whole
// bundle against all children of a node at once, and the lanes test the rays against one box or primitive at a time.
// Rays that go different ways are each a bundle of their own, for which the intervals are exact.
#include "geometry/intersect.h"

#define NO_CHILD 0x7fffffff

// Boxes by axis: the low sides, then the high ones. A child is the number of a node, or for a leaf the complement of
// its first primitive times MOST_IN_LEAF plus the number of its others.
typedef struct {
    float sides[6][8];
    int children[8];
} BvhNode;

INLINE float least_lane(Mask counts, Floats values) {
    FloatLanes lanes = {counts ? values : FAR};
    float least = FAR;
#if LANES > 1 && __has_builtin(__builtin_reduce_min)
    least = __builtin_reduce_min(lanes.all);
#else
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        least = lanes.each[lane] < least ? lanes.each[lane] : least;
#endif
    return least;
}

INLINE float greatest_lane(Mask counts, Floats values) { return -least_lane(counts, -values); }

// The bounds of a bundle along one axis. No ray enters a slab sooner than one from `leading`, or leaves it later than
// one from `trailing`.
typedef struct {
    float leading, trailing, least_inverse, greatest_inverse;
    int entry, exit;  // the rows of a node's sides
} BundleAxis;

INLINE BundleAxis bundle_axis(Mask members, int axis, Floats origin, Floats inverse) {
    float low = least_lane(members, origin), high = greatest_lane(members, origin);
    float least = least_lane(members, inverse), greatest = greatest_lane(members, inverse);
    return least > 0.0f ? (BundleAxis){high, low, least, greatest, axis, axis + 3}
                        : (BundleAxis){low, high, least, greatest, axis + 3, axis};
}

INLINE float8 min8(float8 a, float8 b) { return a < b ? a : b; }
INLINE float8 max8(float8 a, float8 b) { return a > b ? a : b; }

// Returns a key for each child that the bundle may meet, or NO_CHILD. It is the length from `from` to its box, with its
// number in the last bits, so that the least key is the nearest child.
INLINE int8 keys_of_children(global const BvhNode *node, const BundleAxis *axes, float from, float until) {
    float8 enter = from, leave = until;
    UNROLLED for (int n = 0; n < 3; n++) {
        BundleAxis axis = axes[n];
        float8 to_entry = vload8(axis.entry, node->sides[0]) - axis.leading;
        float8 to_exit = vload8(axis.exit, node->sides[0]) - axis.trailing;
        enter = max8(enter, min8(to_entry * axis.least_inverse, to_entry * axis.greatest_inverse));
        leave = min8(leave, max8(to_exit * axis.least_inverse, to_exit * axis.greatest_inverse));
    }
    return enter <= leave ? (as_int8(enter - from) & (NO_CHILD - 7)) | (int8)(0, 1, 2, 3, 4, 5, 6, 7)
                          : (int8)(NO_CHILD);
}

INLINE int least_key(int8 keys) {
    int4 four = keys.lo < keys.hi ? keys.lo : keys.hi;
    int2 two = four.lo < four.hi ? four.lo : four.hi;
    return two.x < two.y ? two.x : two.y;
}

// The search for the nearest primitive within `span`, which ends at the nearest so far. `primitive` is -1 until one is
// found. The lanes in which `any_will_do` stop at the first that they find.
typedef struct {
    Span span;
    Ints primitive;
    Mask any_will_do;
} Search;

INLINE int rows_of_primitive(int kind) { return kind == TRIANGLES_OBJECT ? 3 : kind == TUBES_OBJECT ? 4 : 1; }

INLINE void keep_if_nearer(Search *search, Span *open, Floats t, int primitive) {
    Mask is_nearer = t > open->from && t <= open->until;
    search->primitive = is_nearer ? (Ints)(primitive) : search->primitive;
    search->span.until = is_nearer ? t : search->span.until;
    open->until = is_nearer ? (search->any_will_do ? -FAR : t) : open->until;
}

INLINE void search_leaf(global const Object *object, global const float4 *rows, const ObjectRay *ray, int leaf,
                        Span *open, Search *search) {
    int first = leaf / MOST_IN_LEAF, last = first + leaf % MOST_IN_LEAF;
    if (object->kind == TRIANGLES_OBJECT) {
        ROLLED for (int n = first; n <= last; n++)
            keep_if_nearer(search, open, hit_triangle(ray, rows + 3 * n), n);
    } else if (object->kind == TUBES_OBJECT) {
        ROLLED for (int n = first; n <= last; n++)
            keep_if_nearer(search, open, hit_segment(ray, rows + 4 * n, *open, object->is_opaque), n);
    } else {
        ROLLED for (int n = first; n <= last; n++)
            keep_if_nearer(search, open, hit_sphere(ray, rows[n], open->from), n);
    }
}

INLINE bool meets_child(global const BvhNode *node, int n, const ObjectRay *ray, Span open) {
    Span inside = within_box(ray, open, (Vec3){node->sides[0][n], node->sides[1][n], node->sides[2][n]},
                             (Vec3){node->sides[3][n], node->sides[4][n], node->sides[5][n]});
    return any_lane(inside.from <= inside.until);
}

// Searches with the `members`, whose directions have the same signs, nearest child first.
INLINE void search_bundle(const DeviceScene *scene, global const Object *object, const ObjectRay *ray, Mask members,
                          bool is_one_ray, Search *search) {
    global const BvhNode *nodes = (global const BvhNode *)(scene->object_shapes + object->nodes);
    const BundleAxis axes[3] = {bundle_axis(members, 0, ray->origin.x, ray->inv_direction.x),
                                bundle_axis(members, 1, ray->origin.y, ray->inv_direction.y),
                                bundle_axis(members, 2, ray->origin.z, ray->inv_direction.z)};
    Span open = {members ? search->span.from : FAR, members ? search->span.until : -FAR};
    float from = least_lane(members, open.from), until = greatest_lane(members, open.until);
    int8 waiting[MAX_BVH_DEPTH], keys = keys_of_children(nodes, axes, from, until);
    int parents[MAX_BVH_DEPTH], node = 0, depth = 0;
    while (until >= from) {
        int key = least_key(keys);
        if ((key & ~7) > as_int(until - from)) {
            if (depth == 0) break;
            keys = waiting[--depth];
            node = parents[depth];
            continue;
        }
        keys = keys == key ? (int8)(NO_CHILD) : keys;
        if (!is_one_ray && !meets_child(nodes + node, key & 7, ray, open)) continue;
        int child = nodes[node].children[key & 7];
        if (child < 0) {
            search_leaf(object, scene->object_shapes + object->primitives, ray, ~child, &open, search);
            until = greatest_lane(members, open.until);
        } else {
            waiting[depth] = keys;
            parents[depth++] = node;
            node = child;
            keys = keys_of_children(nodes + node, axes, from, until);
        }
    }
}

// Searches one object with all rays that have a span. Those that `are_coherent` lie close together, as a camera's do.
INLINE void search_object(const DeviceScene *scene, global const Object *object, const ObjectRay *ray,
                          bool are_coherent, Search *search) {
    Vec3 inverse = ray->inv_direction;
    Floats octant = one_if(inverse.x > 0.0f) + 2.0f * one_if(inverse.y > 0.0f) + 4.0f * one_if(inverse.z > 0.0f);
    Floats bundle = are_coherent ? octant : to_floats(lane_numbers());
    for (Mask waits = search->span.from < search->span.until; any_lane(waits);) {
        Mask members = waits && bundle == least_lane(waits, bundle);
        search_bundle(scene, object, ray, members, LANES == 1 || !are_coherent, search);
        waits = waits && !members;
    }
}
