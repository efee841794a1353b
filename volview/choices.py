"""The names that users choose among. They stand apart so that `--help` can list them without loading numpy."""

from typing import Literal, get_args

Mode = Literal["composite", "shaded", "mip", "minip", "xray", "iso", "lit", "cinematic"]
View = Literal["anterior", "posterior", "left", "right", "superior", "inferior"]
Rig = Literal["studio", "soft", "dramatic", "daylight", "backlit"]
ToneMap = Literal["filmic", "linear"]
Preset = Literal[
    "ct-bone", "ct-angio", "ct-muscle", "ct-lung", "ct-skin", "mr", "mr-glass", "angio", "pet",
    "generic", "signed", "labels", "color", "smoke", "fire", "surface",
]  # fmt: skip

MODES: tuple[Mode, ...] = get_args(Mode)
VIEWS: tuple[View, ...] = get_args(View)
RIGS: tuple[Rig, ...] = get_args(Rig)
PRESETS: tuple[Preset, ...] = get_args(Preset)
PROJECTIONS: tuple[Mode, ...] = ("mip", "minip", "xray")
SCATTERING: tuple[Mode, ...] = ("lit", "cinematic")
