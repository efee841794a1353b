// Every define that a program is given. All are constants, so a compiler drops the code for what a scene lacks.
//
// From the host, for every program:
//   LANES               The rays in a work-item: 1 on a GPU, 8 or 16 on a CPU.
#ifndef LANES
#error "The host must define LANES."
#endif

// From the host, for every program that is given a scene:
//   LAYERS              The number of layers.
//   PAINTED_LAYERS      The number of further layers after those, which only sections show; see volume/sections.h.
//   EACH_LAYER(f)       f(0) f(1) and so on, up to the last layer of either kind.
//   TRAITS_0 and so on  Each layer's initialiser for the Traits of shared/device_scene.h.
#if defined(LAYERS) && !(defined(EACH_LAYER) && defined(PAINTED_LAYERS) && defined(TRAITS_0))
#error "With LAYERS, the host must define EACH_LAYER, PAINTED_LAYERS and the traits of each layer."
#endif

// From the host, only for a scene with triangles, spheres or tubes. Without them, a program has no line of geometry/.
//   OBJECTS             Marks the scene as one of these.
//   OBJECTS_ON_TOP      Whether they are laid over a projection, instead of being among the media.
#ifndef OBJECTS
#define OBJECTS 0
#endif

// From the host, for every program in integrators/. The first two are also given to film/ray_state.cl.
//   DEPTH_CHANNEL       Whether the film has a depth channel.
//   LAYER_STATE_FLOATS  The size of the integrator's LayerState, or 0 if it has none.
//   INTEGRATOR          Marks the program as one of these.
//   IN_PASSES           Whether it draws one region of a streamed volume, and keeps each ray's state for the next.
//   LIGHT_VOLUME        Whether Blinn-Phong shading reads occlusion and shadows from the light volume.
//   SKY_IMAGE           Whether the sky is a panorama, which is importance sampled.
//   SURFACES            Whether any layer reflects as a surface where its gradient is strong.
//   EMISSIVE            Whether any layer emits light.
//   TINTED              Whether any layer has coloured voxels, or tints the others.
#if defined(INTEGRATOR) &&                                                                              \
    !(defined(LAYERS) && defined(DEPTH_CHANNEL) && defined(LAYER_STATE_FLOATS) && defined(IN_PASSES) && \
      defined(LIGHT_VOLUME) && defined(SKY_IMAGE) && defined(SURFACES) && defined(EMISSIVE) && defined(TINTED))
#error "The host must give an integrator all the defines that config.h lists."
#endif

// From the host, for light/path.h; path.cl takes it to be false if it is not given:
//   SINGLE_SCATTERING   Whether a path ends before its second interaction.
//
// From the host, for precompute/ranges.cl:
//   VOXEL               The type of the brickmap's elements.
//   COLORED             Whether an element is a colour with its value.
//   HOLES               Whether some elements hold the nodata value.
//   CELL_SHIFT          A macrocell has 2 to this power voxels a side.
#if defined(VOXEL) && !(defined(COLORED) && defined(HOLES) && defined(CELL_SHIFT))
#error "With VOXEL, the host must define COLORED, HOLES and CELL_SHIFT."
#endif

// From a mode's record in modes.py:
//   SHADED              For composite.cl, whether it shades.
//   SIGN                For mip.cl, 1.0f for the densest value or -1.0f for the faintest.
//
// From an integrator itself, before it includes the header that needs them. That header checks for them.
//   SHADING_INSET           For light/blinn_phong.h, how far inside a surface its shading points lie, in lengths.
//   SHADES_POINTS           For march/shading_points.h, whether points are shaded, or their colours only summed.
//   SKIPPED_IS_TRANSPARENT  For film/entry.h, whether a ray that meets only what it may skip shows nothing.
