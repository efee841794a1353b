// Arithmetic on lanes. CPU runtimes turn exp, log and the like into calls that spill every register, so these
// are written out. Programs are built with fast math: nothing here may see or make a NaN or an infinity.
#include "simd/lanes.h"

#define FAR 1e30f

INLINE Floats vclamp(Floats x, Floats low, Floats high) { return vmin(vmax(x, low), high); }
INLINE Floats saturate(Floats x) { return vclamp(x, 0.0f, 1.0f); }
INLINE Floats lerp(Floats a, Floats b, Floats fraction) { return a + (b - a) * fraction; }
INLINE Floats one_if(Mask truth) { return truth ? (Floats)(1.0f) : 0.0f; }
INLINE Floats squared(Floats x) { return x * x; }
INLINE Floats safe_sqrt(Floats x) { return native_sqrt(vmax(x, 0.0f)); }
INLINE Floats inv_sqrt(Floats x) { return 1.0f / native_sqrt(vmax(x, 1e-30f)); }

// Returns an index that is safe to read at, whatever an idle lane has computed. Any outside the array becomes the last.
INLINE Ints safe_index(Ints index, int count) {
    return as_uints(index) < (uint)(count - 1) ? index : (Ints)(count - 1);
}

// Returns 2^x for x up to 127, to 2e-7 of the result.
INLINE Floats vexp2(Floats x) {
    x = vmax(x, -120.0f);
    Floats whole = floor(x + 0.5f), f = (x - whole) * M_LN2_F;
    Floats series =
        1.0f + f * (1.0f + f * (0.5f + f * (1.0f / 6 + f * (1.0f / 24 + f * (1.0f / 120 + f * (1.0f / 720))))));
    return as_floats(as_ints(series) + (to_ints(whole) << 23));
}

// Returns the transmittance through the optical depth `tau`.
INLINE Floats beer_lambert(Floats tau) { return vexp2(tau * -M_LOG2E_F); }

// Returns the natural logarithm of a positive number, to 2e-7, from the series of atanh.
INLINE Floats vlog(Floats x) {
    Ints exponent = (as_ints(x) - as_int(M_SQRT1_2_F)) >> 23;
    Floats mantissa = as_floats(as_ints(x) - (exponent << 23));
    Floats s = (mantissa - 1.0f) / (mantissa + 1.0f), s2 = s * s;
    return to_floats(exponent) * M_LN2_F + s * (2.0f + s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7))));
}

INLINE Floats vpow(Floats base, Floats exponent) { return vexp2(vlog(vmax(base, 1e-20f)) * (exponent * M_LOG2E_F)); }

typedef struct {
    Floats cosine, sine;
} CosineSine;

// Returns a point on the unit circle, for 0 to 1 of a turn counted from the negative x axis.
INLINE CosineSine point_on_circle(Floats turns) {
    Floats a = (turns - 0.5f) * M_PI_F, a2 = a * a;  // half the angle, where the series converge quickly
    Floats s = a * (1.0f - a2 * (1.0f / 6 - a2 * (1.0f / 120 - a2 * (1.0f / 5040 - a2 * (1.0f / 362880)))));
    Floats c = 1.0f - a2 * (0.5f - a2 * (1.0f / 24 - a2 * (1.0f / 720 - a2 * (1.0f / 40320 - a2 * (1.0f / 3628800)))));
    return (CosineSine){c * c - s * s, 2.0f * s * c};
}
