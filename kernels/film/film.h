// The film holds the mean of each pixel's samples so far. Each channel is a buffer of its own, in which the packets
// follow each other, and a packet holds each of the channel's floats for all lanes: for the colour, all the red, then
// the green, the blue and the alpha.
#include "camera/lens.h"
#include "film/depth.h"

// The buffer of a channel that the film does not have is never touched.
typedef struct {
    global Floats *color, *depth;
} Film;

#define FILM_PARAMETERS global Floats *color_channel, global Floats *depth_channel
#define FILM {color_channel, depth_channel}

// The pixels of one packet. All is clear outside the depths `near` to `far`.
typedef struct {
    Ints column, row;
    Uints hash;
    size_t packet;  // its number on the film
    float near, far;
} Pixels;

INLINE Pixels pixels_of_work_item(const DeviceScene *scene, Launch launch) {
    int band = (int)((launch.first_band + get_group_id(1)) * (ulong)launch.band_stride % launch.bands);
    int across = get_global_id(0), down = band * GROUP_SIDE + get_local_id(1);
    Ints column = across * PACKET_WIDTH + lane_numbers() % PACKET_WIDTH;
    int top = launch.top + down * PACKET_HEIGHT;
    Ints row = top + lane_numbers() / PACKET_WIDTH;
    Uints hash = hash32(as_uints(row * scene->setup->camera.width + column) ^ hash32((Uints)(launch.seed + 1)));
    int beams_across = scene->setup->beams_across;
    global const float *beam = scene->beams + top / BEAM_SIDE * 2 * beams_across + across * PACKET_WIDTH / BEAM_SIDE;
    return (Pixels){column, row, hash, down * get_global_size(0) + across, beam[0], beam[beams_across]};
}

// The steps of Roberts's R2 sequence in units of 2^-32: one over the plastic number, and its square.
#define R2_COLUMN 0xc13fa9a9u
#define R2_ROW 0x91e10da5u

INLINE PixelPosition sample_pixel_position(const DeviceScene *scene, Launch launch, Pixels pixels,
                                           const Sampler *sampler) {
    Floats right = 0.5f, down = 0.5f;
    if (launch.jittered) {
        right = sobol_sample(sampler, DIM_PIXEL_COLUMN);
        down = sobol_sample(sampler, DIM_PIXEL_ROW);
    } else if (!DEPTH_CHANNEL && (launch.pattern > 1 || launch.first_sample > 0)) {
        // The pattern is even about the centre, and the same in every pixel, so that edges are not ragged.
        uint last = launch.pattern - 1, first = launch.seed * launch.pattern;  // each seed takes the next stretch
        right = to_unit_float((sampler->sample + first) * R2_COLUMN + (0x80000000u - last * (R2_COLUMN / 2)));
        down = to_unit_float((sampler->sample + first) * R2_ROW + (0x80000000u - last * (R2_ROW / 2)));
    }
    PixelPosition pixel = {to_floats(pixels.column) + right, to_floats(pixels.row) + down, launch.lens_right,
                           launch.lens_down};
    return launch.jittered ? through_lens(scene, pixel, sampler) : pixel;
}

INLINE void add_to_mean(Launch launch, global Floats *mean, Floats sum) {
    Floats before = 0.0f;
    if (launch.first_sample > 0) before = *mean;
    *mean = before + (sum - before * (float)launch.samples) / (float)(launch.first_sample + launch.samples);
}

// Returns the depth with which a sample starts. It has the opacity that earlier ones have found.
INLINE Depth starting_depth(Film film, Launch launch, Pixels pixels) {
    Depth depth = {0.0f};
    if (DEPTH_CHANNEL && launch.first_sample > 0) depth.opacity = film.color[4 * pixels.packet + 3];
    return depth;
}

// `color` is the sum over the launch's samples. `depth` is that of the last, and replaces the film's.
INLINE void add_samples(Film film, Launch launch, Pixels pixels, Rgba color, Depth depth) {
    Floats rgba[4] = {color.rgb.x, color.rgb.y, color.rgb.z, color.alpha};
    UNROLLED for (int n = 0; n < 4; n++)
        add_to_mean(launch, film.color + 4 * pixels.packet + n, rgba[n]);
    if (!DEPTH_CHANNEL) return;
    DepthFloats found = {depth};
    UNROLLED for (int n = 0; n < DEPTH_FLOATS; n++)
        film.depth[DEPTH_FLOATS * pixels.packet + n] = found.floats[n];
}
