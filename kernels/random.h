// Random numbers that depend only on the seed, the pixel and the sample's number.
#include "lane_math.h"

INLINE Uints scrambled(Uints bits) {
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return bits ^ bits >> 16;
}

// From 0 up to but not including 1.
INLINE Floats fraction_of(Uints bits) { return to_floats(as_ints(bits >> 8)) * 0x1p-24f; }

typedef struct {
    Uints pixel, sample, counter;
} Random;

INLINE Random random_for(Uints pixel_hash, Uints sample) {
    return (Random){pixel_hash, sample, scrambled(pixel_hash ^ scrambled(sample + 0x3c6ef372u))};
}

INLINE Floats next_random(Random *random) {
    random->counter += 0x9e3779b9u;
    return fraction_of(scrambled(random->counter));
}

// Takes back what was drawn for the lanes that had no use for it, so that no path depends on its neighbours.
INLINE void keep_draws(Random *random, Mask used, Uints counter_before) {
    random->counter = used ? random->counter : counter_before;
}

// Low-discrepancy dimensions: a pixel's samples step around the unit interval by an irrational amount, from a
// random start of their own. Each is the step in units of 2^-32. Those used together are known to pair well.
#define EVEN_COLUMN 0xc13fa9a9u      // 1 / plastic number
#define EVEN_ROW 0x91e10da5u         // its square
#define EVEN_DEPTH 0x9e3779b9u       // 1 / golden ratio
#define EVEN_THRESHOLD 0x4d82b446u   // (sqrt(13) - 3) / 2
#define EVEN_HEIGHT 0x6a09e667u      // sqrt(2) - 1
#define EVEN_TURN 0xbb67ae85u        // sqrt(3) - 1
#define EVEN_LIGHT 0x3c6ef372u       // sqrt(5) - 2
#define EVEN_LOBE 0xa54ff53au        // sqrt(7) - 2
#define EVEN_SUN_HEIGHT 0x510e527fu  // sqrt(11) - 3
#define EVEN_SUN_TURN 0x9b05688cu    // sqrt(13) - 3

INLINE Floats even_random(const Random *random, uint dimension) {
    return fraction_of(scrambled(random->pixel + dimension) + random->sample * dimension);
}

// The first event of a path decides most, so it takes the even numbers.
INLINE Floats even_if(Mask is_first, Random *random, uint dimension) {
    Floats plain = next_random(random);
    return is_first ? even_random(random, dimension) : plain;
}

// Choosing one of a stream of candidates in proportion to its worth: whether this one replaces the choice so far.
// `total` includes it. The one random number is stretched back to 0 to 1, and so stays evenly spread.
INLINE Mask takes_turn(Floats *dice, Floats worth, Floats total) {
    Floats chance = worth / most(total, 1e-30f);
    Mask takes = *dice < chance;
    *dice = least((takes ? *dice : *dice - chance) / most(takes ? chance : 1.0f - chance, 1e-30f), 0.999999f);
    return takes;
}
