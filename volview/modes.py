"""The rendering modes. Each is declared here once, and all other code asks its record what the mode does.

This module imports nothing heavy, so that `--help` can list the modes without loading numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

Mode = str
"""The name of a mode: a key of `MODES`."""


@dataclass(frozen=True)
class Integrator:
    """A program in `kernels/integrators/` that computes what each camera ray sees.

    Attributes:
        file: The program's file name.
        defines: Pairs of a name and a value that choose among the program's variants.
        state_floats: How many floats of its own the program keeps for each ray and layer between the passes of a
            streamed volume. It is the size of the program's `LayerState`.
        writes_depth: Whether the program can fill the film's depth channel. If not, `DEPTH_INTEGRATOR` does.
    """

    file: str
    defines: tuple[tuple[str, int | str], ...] = ()
    state_floats: int = 0
    writes_depth: bool = False


@dataclass(frozen=True)
class ModeSpec:
    """All that distinguishes one mode from the others.

    Attributes:
        name: What users type, and what scene files hold.
        title: What menus show.
        summary: One sentence for tooltips and the reference.
        integrator: The program that draws it.
        classifies_by: What gives a value its colour and opacity: the layer's transfer function, its iso-levels, or
            its window and colour map.
        lighting: The light model. The last two are Monte Carlo estimates in linear light.
        reduction: What a projection makes of the values along a ray.
        is_slice: Whether the mode shows a plane or a slab through the camera's target instead of a 3D view.
        picks_as: The mode whose depth is picked, if this one has no depth.
        default_for: The kinds of volume (`About.kind`) that open in this mode instead of `DEFAULT_MODE`.
    """

    name: Mode
    title: str
    summary: str
    integrator: Integrator
    classifies_by: Literal["transfer", "level", "window"] = "transfer"
    lighting: Literal["none", "blinn_phong", "single_scattering", "multiple_scattering"] = "none"
    reduction: Literal["max", "min", "mean", "integral"] | None = None
    is_slice: bool = False
    picks_as: Mode | None = None
    default_for: tuple[str, ...] = ()

    @property
    def is_projection(self) -> bool:
        """Whether values are shown through a window, with each layer laid over those before it."""
        return self.classifies_by == "window"

    @property
    def window_field(self) -> str:
        """The field of a `Layer` that has the ends of the colour map. Integrals have other units than the values."""
        return "integral_window" if self.reduction == "integral" else "window"

    @property
    def is_monte_carlo(self) -> bool:
        """Whether light is traced with random rays, which are noisy, use majorants and may go anywhere in a volume."""
        return self.lighting in ("single_scattering", "multiple_scattering")

    @property
    def is_linear(self) -> bool:
        """Whether the film holds linear light, which is exposed and tone mapped, instead of sRGB colours."""
        return self.is_monte_carlo

    @property
    def default_samples(self) -> int:
        """The samples for each pixel when the caller sets no limit."""
        return 64 if self.is_monte_carlo else 1


PROJECTION_FLOATS = 11  # in the LayerState of march/projection.h
DEPTH_INTEGRATOR = Integrator("depth.cl", writes_depth=True)
GBUFFER_INTEGRATOR = Integrator("gbuffer.cl")  # marches what the eye sees when a Monte Carlo mode is denoised
# Draws `lit` among objects, if it is not denoised.
SHORT_PATH_INTEGRATOR = Integrator("path.cl", (("SINGLE_SCATTERING", True),))

_SPECS = (
    ModeSpec(
        "composite",
        "Composite",
        "Emission and absorption through the transfer function, with no light.",
        Integrator("composite.cl", (("SHADED", False),)),
    ),
    ModeSpec(
        "shaded",
        "Shaded",
        "Emission and absorption, with Blinn-Phong shading by the gradient.",
        Integrator("composite.cl", (("SHADED", True),)),
        lighting="blinn_phong",
    ),
    ModeSpec(
        "mip",
        "MIP",
        "The greatest value along each ray.",
        Integrator("mip.cl", (("SIGN", "1.0f"),), state_floats=PROJECTION_FLOATS, writes_depth=True),
        classifies_by="window",
        reduction="max",
    ),
    ModeSpec(
        "minip",
        "MinIP",
        "The least value along each ray.",
        Integrator("mip.cl", (("SIGN", "-1.0f"),), state_floats=PROJECTION_FLOATS, writes_depth=True),
        classifies_by="window",
        reduction="min",
    ),
    ModeSpec(
        "xray",
        "X-ray",
        "The mean value along each ray.",
        Integrator("xray.cl", state_floats=PROJECTION_FLOATS, writes_depth=True),
        classifies_by="window",
        reduction="mean",
        picks_as="mip",
    ),
    ModeSpec(
        "radiograph",
        "Radiograph",
        "The line integral of attenuation along each ray, in a parallel or a cone beam.",
        Integrator("radiograph.cl", state_floats=PROJECTION_FLOATS, writes_depth=True),
        classifies_by="window",
        reduction="integral",
        picks_as="mip",
    ),
    ModeSpec(
        "iso",
        "Isosurface",
        "Opaque or translucent iso-surfaces, with Blinn-Phong shading.",
        Integrator("iso.cl", writes_depth=True),
        classifies_by="level",
        lighting="blinn_phong",
        default_for=("level-set",),
    ),
    ModeSpec(
        "voxels",
        "Voxels",
        "Each voxel as a shaded cube of its own value.",
        Integrator("voxels.cl", state_floats=11, writes_depth=True),
        lighting="blinn_phong",
    ),
    ModeSpec(
        "lit",
        "Lit",
        "Single scattering of the suns and the sky, with traced shadows.",
        Integrator("single_scatter.cl"),
        lighting="single_scattering",
        default_for=("fire",),
    ),
    ModeSpec(
        "cinematic",
        "Cinematic",
        "Path tracing, with multiple scattering of the suns and the sky.",
        Integrator("path.cl"),
        lighting="multiple_scattering",
        default_for=("fog",),
    ),
    ModeSpec(
        "slice",
        "Slice",
        "The values in the plane through the camera's target, or the greatest, least or mean across a slab around it.",
        Integrator("slice.cl", writes_depth=True),
        classifies_by="window",
        reduction="max",
        is_slice=True,
    ),
)
MODES: dict[Mode, ModeSpec] = {spec.name: spec for spec in _SPECS}
LIVE_MODE: Mode = "cinematic"
"""The mode in which the window opens scans, where the device keeps up with it."""
DEFAULT_MODE: Mode = "shaded"
CHANNELS_MODE: Mode = "mip"
"""The mode in which fluorescence opens, as channels add up in it and none hides another."""
SLICE_MODE: Mode = "slice"


def view_modes() -> tuple[Mode, ...]:
    """Return the names of the modes of a 3D view, in the order in which menus list them."""
    return tuple(name for name, spec in MODES.items() if not spec.is_slice)


@cache
def slab_mode(reduction: str) -> ModeSpec:
    """Return the mode of a thick slice: that of slices, drawn by the program of the projection with this reduction."""
    projection = next(spec for spec in _SPECS if spec.reduction == reduction)
    return replace(MODES[SLICE_MODE], integrator=projection.integrator, reduction=projection.reduction)


def default_mode(kind: str) -> Mode:
    """Return the mode in which a volume of this kind (`About.kind`) opens."""
    return next((name for name, spec in MODES.items() if kind in spec.default_for), DEFAULT_MODE)


def listed_modes(has_property: Callable[[ModeSpec], bool]) -> str:
    """Return the names of the modes that have a property, as in "lit and cinematic", for a help text."""
    names = [name for name, spec in MODES.items() if has_property(spec)]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
