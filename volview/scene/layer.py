"""A volume and how it looks."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from volview.choices import CutFace
from volview.mistakes import explains_mistakes
from volview.modes import Mode
from volview.scene import presets
from volview.scene.colormaps import colormap_name
from volview.scene.colors import COLOR_FORMS, as_color, rgb_or_rgba
from volview.scene.fields import Doc, blinn_phong_modes, monte_carlo_modes, projections, solid_modes
from volview.scene.model import Amount, Fraction, FromArray, Number, Part
from volview.scene.preset_files import PresetChoice, look_of
from volview.scene.regions import MAX_CUTS, Box, Cut, Mask, Planes
from volview.scene.transfer import GgxRoughness, TransferFunction
from volview.volume import Volume
from volview.volume.library_images import as_volume, takes_images
from volview.volume.volume import checked_affine

if TYPE_CHECKING:
    from matplotlib.cm import ScalarMappable


def _invertible(matrix: Any) -> Any:
    checked_affine(matrix)
    return matrix


def _with_any_opacity(color: Any) -> tuple[float, ...]:
    return as_color(color)[: len(rgb_or_rgba(color))]


_Row = Annotated[tuple[Number, Number, Number, Number], FromArray]
Transform = Annotated[tuple[_Row, _Row, _Row, _Row], FromArray, AfterValidator(_invertible)]
MAX_LEVELS = 8
OVERLAY_COLORMAP = "inferno"  # of a layer that would be gray over gray
Span = Annotated[tuple[Number, Number], FromArray]
Levels = Annotated[tuple[Number, ...], Field(min_length=1, max_length=MAX_LEVELS), FromArray]
Specular = Annotated[Amount, Doc("The strength of highlights.", used_by=blinn_phong_modes, usual=(0, 1))]
Shininess = Annotated[
    float,
    Field(ge=1, le=1000),
    Doc("The Blinn-Phong exponent; a higher one makes highlights smaller.", used_by=blinn_phong_modes, usual=(1, 201)),
]
Roughness = Annotated[
    GgxRoughness,
    Doc("The GGX roughness of the surfaces that have no finish of their own.", used_by=monte_carlo_modes),
]
_TRANSFER = Doc("The colour and opacity of each value. By default, that of the preset that fits.", used_by=solid_modes)


class BaseLayer(Part):
    """The fields that layers of values and of labels share."""

    volume: Annotated[Volume, BeforeValidator(as_volume), Doc("The voxels that the layer shows.", role="data")]
    frame: Annotated[
        int, Field(ge=0), Doc("Which frame of a 4D volume is shown, counted from 0.", role="selection")
    ] = 0
    visible: Annotated[bool, Doc("Whether the layer is drawn.", role="selection")] = True
    transform: Annotated[
        Transform | None,
        Doc("A 4 x 4 matrix that moves the volume in the world, as a registration does.", role="data"),
    ] = None

    clip: Annotated[Planes, Doc("Planes that hide what lies behind them, in this layer alone.", role="region")] = ()
    crop: Annotated[Box | None, Doc("A box outside which this layer is hidden.", role="region")] = None
    cuts: Annotated[
        tuple[Cut, ...], Field(max_length=MAX_CUTS), Doc("Shapes that are erased or kept.", role="region")
    ] = ()
    masks: Annotated[
        tuple[Mask, ...], Field(max_length=16), Doc("Other volumes that say what is erased or kept.", role="data")
    ] = ()

    ambient: Annotated[Amount, Doc("The light that reaches every side.", used_by=blinn_phong_modes, usual=(0, 1))] = (
        0.25
    )
    diffuse: Annotated[
        Amount, Doc("The light on the sides that face a lamp.", used_by=blinn_phong_modes, usual=(0, 1.5))
    ] = 0.75
    specular: Specular = 0.2
    shininess: Shininess = 30

    anisotropy: Annotated[
        float,
        Field(ge=-0.99, le=0.99),
        Doc(
            "The asymmetry of the Henyey-Greenstein phase function; above 0, light scatters forward.",
            used_by=monte_carlo_modes,
            usual=(-0.95, 0.95),
        ),
    ] = 0
    surface: Annotated[
        Fraction,
        Doc(
            "How much of a strong gradient reflects as a glossy surface; it is 0 for smoke and fire.",
            used_by=monte_carlo_modes,
        ),
    ] = 1
    roughness: Roughness = 0.4

    @property
    def affine(self) -> NDArray[np.float64]:
        """The 4 x 4 matrix from the voxel indices of the layer's frame to the world, with `transform`."""
        affine = self.volume.frame_affine(self.frame)
        return affine if self.transform is None else self.transform @ affine

    def corners(self) -> NDArray[np.float64]:
        """Return the eight corners `[8, 3]` of the layer's box in the world."""
        ends = itertools.product(*((-0.5, size - 0.5) for size in self.volume.frame_shape(self.frame)))
        return np.asarray(np.array(list(ends)) @ self.affine[:3, :3].T + self.affine[:3, 3])

    def own_points(self, world_points: ArrayLike) -> NDArray[np.float64]:
        """Return where world points `[..., 3]` were before `transform`, as `Volume.sample` takes them."""
        back = np.linalg.inv(self.transform or np.eye(4))
        return np.asarray(np.asarray(world_points, float) @ back[:3, :3].T + back[:3, 3])

    @model_validator(mode="after")
    def _has_its_frame(self) -> Self:
        if self.frame >= self.volume.frames:
            raise ValueError(f"there is no frame {self.frame}: the volume has frames 0 to {self.volume.frames - 1}")
        return self


SomeLayer = TypeVar("SomeLayer", bound=BaseLayer)


def reference_among(layers: Sequence[SomeLayer]) -> SomeLayer:
    """Return the layer that would be `Scene.reference_layer` in a scene of these layers."""
    return layers[0]


def titles_of(layers: Sequence[BaseLayer]) -> list[str]:
    """Return a distinct title for each layer. None is a folder's name, which is often the patient's."""
    names = [layer.volume.about.name or layer.volume.about.modality or "Layer" for layer in layers]
    return [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


class Layer(BaseLayer):
    """A volume of values and its look.

    Without a `transfer`, the preset that fits the data gives the transfer function, and its own defaults for the level,
    the colour map and the material.
    """

    kind: Annotated[Literal["values"], Doc("Tells this kind of layer from the other in a scene file.")] = "values"
    transfer: Annotated[TransferFunction, _TRANSFER] = None  # type: ignore[assignment]  # filled in before it is checked
    threshold: Annotated[
        Number | Span | None,
        FromArray,
        Doc(
            "Values nearer to zero than this are clear. In a CT, or if it is negative, all lower values are. "
            "A pair makes just the values between the two clear.",
            "the volume's",
        ),
    ] = None
    remove_table: Annotated[
        bool | Literal["auto"],
        Doc(
            "Whether the couch and head rest of a CT are hidden. With `auto`, which a CT is opened with, only what is "
            "surely a table is. Slices always show it.",
            used_by=lambda mode: not mode.is_slice,
            role="selection",
            accepts='True, False or "auto"',
        ),
    ] = False
    keeps_air: Annotated[
        bool,
        Doc(
            "Whether the air around the patient in a CT counts, which is then nearly all that shows.",
            used_by=lambda mode: mode.reduction == "min",
            role="selection",
        ),
    ] = False

    smooth: Annotated[
        Amount,
        Doc(
            "The standard deviation of a Gaussian blur of the values, against the terraces of thick slices and against "
            "noise. Slices, projections and the faces that show the scan keep the voxels as they are.",
            "mm",
            solid_modes,
        ),
    ] = 0
    cut_face: Annotated[
        CutFace,
        Doc(
            "What shows where the layer is opened. `matter` is an evenly lit face. `scan` paints the slice, with its "
            "overlays and labels, on the faces of planes, crops and cuts. `open` leaves iso-surfaces hollow, and the "
            "faces of masks and of the volume's own edge as rough as their voxels.",
            used_by=solid_modes,
        ),
    ] = "matter"

    level: Annotated[
        Number | Levels | None,
        FromArray,
        Doc(
            "The value of the iso-surface, or several. By default, it is where the transfer function becomes dense.",
            "the volume's",
            lambda mode: mode.classifies_by == "level",
        ),
    ] = None
    level_colors: Annotated[
        tuple[Annotated[tuple[Fraction, ...], BeforeValidator(_with_any_opacity)], ...],
        Field(max_length=MAX_LEVELS),
        FromArray,
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Doc(
            "A colour for each level in turn, which may state its own opacity. "
            "By default a surface has the transfer function's colour, and the layer's `opacity`.",
            used_by=lambda mode: mode.classifies_by == "level",
            role="selection",
            accepts=f"a list, each {COLOR_FORMS}",
        ),
    ] = ()
    window: Annotated[
        Span | None,
        Doc(
            "The values at the two ends of the colour map. By default, they fit the data.",
            "the volume's",
            lambda mode: mode.is_projection and mode.window_field == "window",
        ),
    ] = None
    integral_window: Annotated[
        Span | None,
        Doc(
            "The line integrals at the two ends of a radiograph's colour map. By default, they fit the data.",
            used_by=lambda mode: mode.window_field == "integral_window",
            role="selection",
        ),
    ] = None
    colormap: Annotated[
        str,
        BeforeValidator(colormap_name),
        Doc(
            "The colour map: a name, matplotlib's `Colormap`, a list of colours, or one for a ramp from black to it. "
            "With `signed`, the default iso-surfaces lie on both sides of zero.",
            used_by=lambda mode: mode.classifies_by != "transfer",
        ),
    ] = "gray"
    logarithmic: Annotated[
        bool,
        Doc(
            "Whether equal ratios of values get equal steps: in the window, on the colour bar and in the editor. "
            "A transfer function stays linear between its points."
        ),
    ] = False
    opacity: Annotated[
        Fraction | None,
        Doc(
            "How much the layer hides those under it, or each of its iso-surfaces what is behind. By default surfaces, "
            "tints and the first layer are opaque, and other layers let it show through.",
            used_by=lambda mode: mode.classifies_by != "transfer",
        ),
    ] = None
    additive: Annotated[
        bool,
        Doc(
            "Whether its colours are added to those under it, as light is, so that channels do not hide each other.",
            used_by=projections,
            role="selection",
        ),
    ] = False

    tints: Annotated[
        bool,
        Doc(
            "Whether the layer only colours the others, as a statistical map does a cortex. It has the colours of its "
            "slices, from `colormap`, `window`, `threshold` and `opacity`.",
            used_by=solid_modes,
            role="selection",
        ),
    ] = False

    @classmethod
    @takes_images
    @explains_mistakes
    def from_preset(cls, volume: Volume, preset: PresetChoice | None = None, frame: int = 0, **fields: Any) -> Self:
        """Return a layer with a preset's look, scaled to the volume.

        Args:
            volume: The voxels to show.
            preset: A built-in name, a saved name, FILE or FILE:NAME. By default, the preset that fits the data.
            frame: The frame that is shown, and that the look is fitted to.
            **fields: Fields of the layer, which override the preset's.
        """
        return cls(**{"volume": volume, "frame": frame, **look_of(volume, preset, frame), **fields})

    @explains_mistakes
    def mappable(self, mode: Mode) -> "ScalarMappable":
        """Return the layer's colours and their range of values, for matplotlib's `colorbar`.

        Args:
            mode: The scene's mode. Slices and projections show the window, and the others the transfer function.
        """
        from volview.fitting.color_scales import mappable_of

        return mappable_of(self, mode)

    @model_validator(mode="before")
    @classmethod
    def _fitted_to_the_data(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(volume := as_volume(fields.get("volume")), Volume)):
            return fields
        fields = {**fields, "volume": volume}
        if fields.get("transfer") is None:
            frame = fields.get("frame", 0)
            look = presets.look(volume, None, frame if frame in range(volume.frames) else 0)
            return {**look, **fields, "transfer": look["transfer"]}
        return {"surface": 0, **fields} if volume.about.kind in ("fog", "fire") else fields

    @model_validator(mode="after")
    def _has_rising_pairs(self) -> Self:
        for name in ("window", "integral_window", "threshold"):
            if isinstance(pair := getattr(self, name), tuple) and pair[0] >= pair[1]:
                raise ValueError(f"{name} must be a lower value, then a higher one")
        if self.logarithmic and any(each and each[0] <= 0 for each in (self.window, self.integral_window)):
            raise ValueError("a logarithmic window must lie above zero; give another, or turn logarithmic off")
        return self
