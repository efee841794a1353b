"""The names that users choose among. They stand apart so that `--help` can list them without loading numpy."""

from typing import Literal, get_args

SlicePlane = Literal["axial", "coronal", "sagittal"]
SlabValue = Literal["max", "min", "mean"]
Comparison = Literal["scans", "fusion"]
View = Literal["anterior", "posterior", "left", "right", "superior", "inferior"]
Viewpoint = Literal[View, "three-quarter"]
Rig = Literal["studio", "soft", "dramatic", "daylight", "backlit"]
Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
CutFace = Literal["matter", "scan", "open"]
ToneMap = Literal["filmic", "linear"]
Preset = Literal[
    "ct-bone", "ct-angio", "ct-tissue", "ct-muscle", "ct-lung", "ct-airways", "ct-skin",
    "mr", "brain", "glass", "mr-glass", "angio", "pet", "signed", "phase",
    "generic", "block", "field", "flow", "density", "color", "smoke", "fire", "surface",
]  # fmt: skip

# Ramps from black, in the order in which channels get them. Green and magenta differ also to the colour-blind.
CHANNEL_COLORS = {
    "green": "#00ff00", "magenta": "#ff00ff", "blue": "#0060ff", "red": "#ff0000", "yellow": "#ffff00",
    "cyan": "#00ffff", "white": "#ffffff",
}  # fmt: skip

SLICE_PLANES: tuple[SlicePlane, ...] = get_args(SlicePlane)
SLAB_VALUES: tuple[SlabValue, ...] = get_args(SlabValue)
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
VIEWS: tuple[View, ...] = get_args(View)
VIEWPOINTS: tuple[Viewpoint, ...] = get_args(Viewpoint)
AXES: tuple[Axis, ...] = get_args(Axis)
RIGS: tuple[Rig, ...] = get_args(Rig)
CUT_FACES: tuple[CutFace, ...] = get_args(CutFace)
TONE_MAPS: tuple[ToneMap, ...] = get_args(ToneMap)
PRESETS: tuple[Preset, ...] = get_args(Preset)
FINISHES = {"matte": (1.0, 0.0), "dry": (0.65, 0.6), "moist": (0.42, 1.2), "wet": (0.28, 1.5)}  # roughness and gloss
MOSAIC_SLICES, MOST_MOSAIC_SLICES, MOSAIC_SIZE = 12, 400, (1600, 1200)  # the size is in pixels
InSuv = bool | Literal["auto"]  # with "auto", PET is in SUV where its tags allow
Space = Literal["RAS", "LPS"]
ANNOTATIONS = ("letters", "marker", "box", "axes", "scale-bar", "color-bar", "legend", "window")  # of `Annotations`
BOUNDS = ("X0", "X1", "Y0", "Y1", "Z0", "Z1")
OF_VALUES = ("preset", "colormap", "window", "threshold", "level", "opacity")  # the options for each overlay
