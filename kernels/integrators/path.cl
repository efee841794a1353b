// `cinematic` without the denoiser: the plain mean of each pixel's paths. light/path.h has the algorithm. It also
// draws `lit` among objects.
#ifndef SINGLE_SCATTERING
#define SINGLE_SCATTERING false
#endif
#include "film/film.h"
#include "light/path.h"

PACKET_KERNEL void render(SCENE_PARAMETERS, Launch launch, FILM_PARAMETERS) {
    const DeviceScene device_scene = DEVICE_SCENE, *scene = &device_scene;
    Pixels pixels = pixels_of_work_item(scene, launch);
    Rgba sum = transparent();
    Path path = escaped_path();
    path.sampler.sample = launch.first_sample - 1;
    path.is_live = every_lane(pixels.near < pixels.far);
    while (any_lane(path.is_live)) {
        Mask ended = has_ended_flight(&path);
        if (is_worth_starting(&path, ended)) {
            Vec3 direction;
            Mask is_over = next_path_segment(scene, &path, ended, &direction, &sum);
            restart_paths(&path, is_over, sampler_for(pixels.hash, path.sampler.sample + 1));
            path.is_live = path.is_live && as_ints(path.sampler.sample) < launch.first_sample + launch.samples;
            PathStart from = {sample_pixel_position(scene, launch, pixels, &path.sampler), pixels.near, pixels.far};
            start_flights(scene, &path, ended, is_over, from, direction);
        }
        advance_flights(scene, &path.flight, &path.sampler);
    }
    add_samples((Film)FILM, launch, pixels, sum, (Depth){0.0f});
}
