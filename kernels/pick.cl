// Where along a ray the most is seen, as that length in the red channel.
#define STEPS 4
#define STEPS_PER_PLANE 1
#define CLEAR_IS_NOTHING true
#include "absorb.h"
#include "each_ray.h"

struct Tally {
    Floats weight, moment;
};

INLINE void tally(Tally *sum, const Layer *layer, int number, Slab slab) {
    sum->weight += slab.weight;
    sum->moment += slab.weight * (slab.start + 0.5f * slab.length);
}

INLINE void after_step(Tally *sum, int number) {}

INLINE Rgba trace(const Stage *stage, Sight *sight) {
    Floats through = 1.0f - sight->before.alpha, t = sight->before.rgb.x, heaviest = sight->before.rgb.y;
    Walk walk;
    start_walk(stage, &walk, &sight->rays, sight->near, sight->far);
    while (next_shared_stride(stage, &walk, &sight->rays)) {
        Tally sum = {0.0f, 0.0f};
        absorb_stride(stage, &walk, &sight->rays, &through, &sum);
        t = sum.weight > heaviest ? sum.moment / most(sum.weight, 1e-20f) : t;
        heaviest = most(heaviest, sum.weight);
    }
    return (Rgba){{t, heaviest, 0.0f}, 1.0f - through};
}
