"""A scene that uses nearly every feature, and a random edit for each of its fields."""

import numpy as np
from small_scenes import OBLIQUE, lumps, placed, rainbow

import volview as vv

CT = vv.About(modality="CT", units="HU", length_unit="mm")


def _scan(seed):
    frames = [np.pad(lumps((18, 16, 14), seed + n) * 1500 - 300, 3, constant_values=-1000) for n in range(2)]
    return vv.Volume(np.stack(frames, axis=-1).astype("i2"), placed(frames[0], (1, 1.2, 1.4)).affine, CT)


def _labels(seed):
    frames = [(lumps((12, 11, 10), seed + n) * 4).astype("u1") for n in range(2)]
    return vv.Volume(np.stack(frames, axis=-1), placed(frames[0], (2, 2, 2)).affine, vv.About(kind="labels"))


def _plane(random):
    return vv.Plane(point=random.uniform(3, 5, 3), normal=-random.uniform(0.5, 1, 3))


def _box(random):
    return vv.Box(center=random.uniform(-1, 1, 3), size=random.uniform(12, 18, 3))


def _cuts(random):
    return [vv.Cut(shape=vv.Ellipsoid(center=random.uniform(-6, 6, 3), radii=random.uniform(4, 7, 3)))]


def _transform(random):
    """It rescales too, which changes the length that the kernels count in."""
    matrix = np.diag([*[random.choice([0.4, 1.7])] * 3, 1.0])
    matrix[:3, 3] = random.uniform(-2, 2, 3)
    return matrix


def _fraction(random):
    return random.uniform(0.1, 0.9)


def _one_of(*choices):
    return lambda random: choices[random.integers(len(choices))]


_OF_ANY_LAYER = {
    "frame": _one_of(1),
    "visible": _one_of(False),
    "transform": _transform,
    "clip": lambda random: [_plane(random)],
    "crop": _box,
    "cuts": _cuts,
    "masks": lambda random: [vv.Mask(volume=_labels(random.integers(9)), labels=[1], keeps=False)],
    **dict.fromkeys(("ambient", "diffuse", "specular", "anisotropy", "surface", "roughness", "opacity"), _fraction),
    "shininess": lambda random: random.uniform(2, 6),
}
EDITS = {
    vv.Layer: {
        **_OF_ANY_LAYER,
        "volume": lambda random: _scan(random.integers(2, 9)),
        "transfer": lambda random: rainbow(random.uniform(600, 1200), -300),
        "threshold": lambda random: random.uniform(300, 600),
        "remove_table": _one_of(True, "auto"),
        "keeps_air": _one_of(True),
        "smooth": lambda random: random.uniform(1.5, 3),
        "cut_face": _one_of("scan"),
        "level": lambda random: random.uniform(100, 500),
        "window": lambda random: (random.uniform(-900, -200), random.uniform(300, 900)),
        "level_colors": lambda random: [random.uniform(0.1, 0.9, 3)],
        "integral_window": lambda random: (0, random.uniform(1, 2)),
        "tints": _one_of(True),
        "additive": _one_of(True),
        "colormap": _one_of("signed"),
        "logarithmic": _one_of(True),
    },
    vv.LabelLayer: {
        **_OF_ANY_LAYER,
        "volume": lambda random: _labels(random.integers(2, 9)),
        "colors": lambda random: {label: random.uniform(0.1, 0.9, 4) for label in (1, 2, 3)},
        "names": _one_of({1: "liver"}),
        "looks": _one_of({2: "wet"}),
        "lifelike": _one_of(False),
        "hidden": _one_of([1], [1, 2]),
        "unit": lambda random: random.uniform(3, 9),
        "tints": _one_of(True),
        "outline": lambda random: random.uniform(2.5, 4),
    },
    vv.Scene: {
        "camera": lambda random: OBLIQUE.orbited(*random.uniform(10, 40, 2)),
        "view": _one_of("left"),
        "mode": _one_of("shaded", "mip", "iso"),
        "clip": lambda random: [_plane(random)],
        "crop": _box,
        "slice_planes": lambda random: [_plane(random)],
        "clips_slices": _one_of(True),
        "slab": lambda random: random.uniform(3, 9),
        "slab_shows": _one_of("min", "mean"),
        "crosshair": lambda random: random.uniform(-9, 9, 3),
        "oblique": _one_of(vv.Oblique(axes=OBLIQUE.axes)),
        "background": lambda random: random.uniform(0.2, 1, 4),
        "lights": _one_of("dramatic", "backlit"),
        "bounces": _one_of(1, 2),
        **dict.fromkeys(("occlusion", "shadows", "exposure", "bloom"), _fraction),
        "aperture": lambda random: random.uniform(5, 15),
        "focus": lambda random: random.uniform(-9, 9, 3),
        "tone_map": _one_of("linear"),
        "denoise": _one_of(True, False),
        "annotations": _one_of(vv.Annotations(color_bar=True, legend=True, scale_bar=True, axes=True)),
        "objects": lambda random: [vv.Spheres(centers=[OBLIQUE.target + random.uniform(-1, 1, 3)], radius=9)],
        "markups": lambda random: [vv.Sphere(center=OBLIQUE.target + random.uniform(-1, 1, 3), radius=6)],
    },
}
# Each of these needs programs of its own, which take seconds to compile, so only some modes get them.
_COMPILED_APART = {"cut_face", "slice_planes", "looks", "tints", "masks", "additive", "threshold", "remove_table"}
_COMPILED_APART |= {"objects"}
_MODES_WITH_ALL = {"shaded", "minip", "slice"}
NOT_EDITED = {"kind", "layers"}  # the first cannot change, and the second changes with every edit of a layer


def rich_scene(mode):
    """Planes and cuts are there from the start, so that most edits need no new program."""
    random = np.random.default_rng(0)
    scan = vv.Layer(volume=_scan(0), transfer=rainbow(1200, -300), cuts=_cuts(random))
    labels = vv.LabelLayer(volume=_labels(0), cuts=_cuts(random), unit=12)
    return vv.Scene(layers=[scan, labels], camera=OBLIQUE, mode=mode, clip=[_plane(random)], occlusion=0.5, shadows=0.5)


def edits_of(scene, seed):
    """Yield the name of each field, and the scene with a random new value in it, in a random order."""
    random = np.random.default_rng(seed)
    fields = [(None, name) for name in EDITS[vv.Scene]]
    fields += [(number, name) for number, layer in enumerate(scene.layers) for name in EDITS[type(layer)]]
    fields = [field for field in fields if scene.mode in _MODES_WITH_ALL or field[1] not in _COMPILED_APART]
    for number, name in (fields[n] for n in random.permutation(len(fields))):
        if number is None:
            yield name, scene.replace(**{name: EDITS[vv.Scene][name](random)})
        else:
            value = EDITS[type(scene.layers[number])][name](random)
            yield f"layers[{number}].{name}", scene.with_layer(number, **{name: value})
