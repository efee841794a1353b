"""The scene, which describes everything about a picture but its size."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from volview.choices import RIGS, Rig, SlabValue, ToneMap, Viewpoint
from volview.errors import VolviewError
from volview.fitting.framing import framed_camera
from volview.mistakes import explains_mistakes
from volview.modes import DEFAULT_MODE, MODES, Mode
from volview.scene.annotations import Annotations
from volview.scene.camera import Camera
from volview.scene.colormaps import colormap
from volview.scene.colors import COLOR_FORMS, Rgba
from volview.scene.fields import Doc, blinn_phong_modes, modes_with_lights, monte_carlo_modes, solid_modes
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer, reference_among
from volview.scene.lights import MAX_SUNS, Light, Sky, Sun, rig
from volview.scene.markups import Markups
from volview.scene.model import Fraction, Part, Point
from volview.scene.objects import Objects, stand_in_for
from volview.scene.oblique import Oblique
from volview.scene.regions import Box, Planes
from volview.volume.statistics import statistics_of

MAX_LAYERS = 8


def check_has_layers(scene: "Scene") -> None:
    """Refuse a scene of objects alone, for work that needs voxels."""
    if not scene.layers:
        raise VolviewError("this needs a volume, and there are only objects")


def _kind_of(layer: Any) -> Any:
    return layer.get("kind", "values") if isinstance(layer, dict) else getattr(layer, "kind", None)


AnyLayer = Layer | LabelLayer
_TaggedLayer = Annotated[
    Annotated[Layer, Tag("values")] | Annotated[LabelLayer, Tag("labels")], Discriminator(_kind_of)
]


def _rig_by_name(lights: Any) -> Any:
    return rig(lights) if isinstance(lights, str) else lights


def _few_enough(lights: tuple[Sun | Sky, ...] | None) -> tuple[Sun | Sky, ...] | None:
    skies = sum(isinstance(light, Sky) for light in lights or ())
    if skies > 1 or len(lights or ()) - skies > MAX_SUNS:
        raise ValueError(f"a scene has at most {MAX_SUNS} suns and one sky")
    return lights


def _known_mode(name: str) -> str:
    if name not in MODES:
        raise ValueError(f"there is no mode {name!r}; choose from {', '.join(MODES)}")
    return name


class Scene(Part):
    """Everything about a picture but its size: the layers, the camera, the mode and the light."""

    layers: Annotated[
        tuple[_TaggedLayer, ...],
        Field(max_length=MAX_LAYERS),
        Doc("The volumes and their looks. In slices and projections, each is laid over those before it."),
    ] = ()
    objects: Annotated[
        Objects,
        Doc("Triangles, spheres and tubes among the volumes. Slices show their outlines.", role="data"),
    ] = ()
    camera: Annotated[
        Camera | None, Doc("Where the picture is taken from. Without one, what is visible is framed from `view`.")
    ] = None
    view: Annotated[Viewpoint, Doc("The side from which a scene without a camera is seen.")] = "anterior"
    mode: Annotated[
        Mode, AfterValidator(_known_mode), Doc("How the volumes are drawn.", accepts=f"one of {', '.join(MODES)}")
    ] = DEFAULT_MODE
    clip: Annotated[Planes, Doc("Planes that hide what lies behind them, in every layer.", role="region")] = ()
    crop: Annotated[Box | None, Doc("A box outside which every layer is hidden.", role="region")] = None
    clips_slices: Annotated[
        bool,
        Doc(
            "Whether the window's three slices also leave out what planes, crops, cuts and masks take away.",
            used_by=lambda mode: False,
        ),
    ] = False
    slice_planes: Annotated[
        Planes,
        Doc(
            "Planes on which slices are shown among the volumes in 3D. Nothing clips them.",
            used_by=solid_modes,
            role="region",
        ),
    ] = ()
    crosshair: Annotated[
        Point | None,
        Doc("The point through which slices are taken, unless another is given.", "mm", lambda m: False, role="data"),
    ] = None
    oblique: Annotated[
        Oblique | None,
        Doc("How the slices that are taken of the scene are turned.", used_by=lambda mode: False, role="data"),
    ] = None
    slab: Annotated[
        float,
        Field(ge=0, le=1e30),
        Doc("The thickness of a slice, which then shows one value for all across it.", "mm", lambda m: m.is_slice),
    ] = 0
    slab_shows: Annotated[
        SlabValue,
        Doc("Whether a slab shows each layer's greatest, least or mean value.", used_by=lambda mode: mode.is_slice),
    ] = "max"
    background: Annotated[
        Rgba | None,
        Doc(
            "The sRGB colour and opacity behind the volumes. By default black, or white in an inverted projection.",
            accepts=COLOR_FORMS,
        ),
    ] = None

    lights: Annotated[
        tuple[Light, ...] | None,
        BeforeValidator(_rig_by_name),
        AfterValidator(_few_enough),
        Doc(
            "Suns and a sky, or the name of a rig.",
            used_by=modes_with_lights,
            accepts=f"up to {MAX_SUNS} `Sun` and one `Sky`, or one of {', '.join(RIGS)}",
        ),
    ] = None
    bounces: Annotated[
        int,
        Field(ge=1, le=10_000),
        Doc(
            "The most scattering events on a path.",
            used_by=lambda mode: mode.lighting == "multiple_scattering",
            usual=(1, 64),
        ),
    ] = 12
    occlusion: Annotated[Fraction, Doc("The strength of ambient occlusion.", used_by=blinn_phong_modes)] = 0
    shadows: Annotated[Fraction, Doc("The strength of soft shadows.", used_by=blinn_phong_modes)] = 0

    aperture: Annotated[
        float,
        Field(ge=0, le=45),
        Doc(
            "The angle that the lens spans as seen from the focus. Above 0, what is nearer or farther is blurred.",
            "degrees",
            monte_carlo_modes,
            usual=(0, 15),
        ),
    ] = 0
    focus: Annotated[
        Point | None,
        Doc(
            "A point at whose depth the picture is sharp under an `aperture`. By default it is the camera's target.",
            "mm",
            monte_carlo_modes,
            role="data",
        ),
    ] = None
    exposure: Annotated[
        float,
        Field(ge=-40, le=40),
        Doc("Brightens the picture; each stop doubles the light.", "stops", monte_carlo_modes, usual=(-4, 4)),
    ] = 0
    tone_map: Annotated[
        ToneMap, Doc("How light becomes brightness: by a film-like curve, or clipped.", used_by=monte_carlo_modes)
    ] = "filmic"
    bloom: Annotated[Fraction, Doc("The strength of a glow around what is very bright.", used_by=monte_carlo_modes)] = 0
    denoise: Annotated[
        bool,
        Doc(
            "Whether what the eye sees is marched, and only its light is traced and filtered. "
            "If not, the picture is the plain mean of the paths.",
            used_by=monte_carlo_modes,
        ),
    ] = True

    annotations: Annotated[Annotations | None, Doc("What is written on the picture.")] = None
    markups: Annotated[
        Markups,
        Doc(
            "Points, lines, regions and notes. They are drawn over the picture, also where matter hides them.",
            role="data",
        ),
    ] = ()

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.layers or self.objects):
            raise ValueError("a scene needs at least one layer or object")
        return self

    @property
    def reference_layer(self) -> AnyLayer:
        """The layer that gives the scene its upright axis, anatomy, unit of length and slices.

        It is the first. Without layers, it is a hidden, empty one around the objects.
        """
        return reference_among(self.layers) if self.layers else stand_in_for(self.objects)

    @property
    def layers_or_stand_in(self) -> tuple[AnyLayer, ...]:
        """The layers, or else just `reference_layer`."""
        return self.layers or (self.reference_layer,)

    def camera_for(self, aspect: float) -> Camera:
        """Return the scene's camera, or else one that frames it in a picture `aspect` times as wide as tall."""
        return self.camera or self.framed(aspect)

    def framed(self, aspect: float, view: Viewpoint | None = None, **aim: Any) -> Camera:
        """Return a camera that frames the scene from `view`, or else from its own. `aim` is as for `framed_camera`."""
        fitted: dict[str, Any] = {
            "mode": self.mode,
            "crop": self.crop,
            "objects": self.objects,
            "box": bool(self.annotations and self.annotations.needs_box),
        }
        return framed_camera(self.layers_or_stand_in, view or self.view, aspect, **fitted | aim)

    def background_in_use(self) -> tuple[float, float, float, float]:
        """Return `background`, or else black, unless a slice or a projection shows faint values as white."""
        if self.background is not None:
            return self.background
        layer = next((each for each in self.layers if each.visible and isinstance(each, Layer)), None)
        if layer and MODES[self.mode].is_projection and layer.volume.about.kind != "rgb":
            # A negative's faint values are its high ones, so its reversed map shows them as any other's are shown.
            is_reversed = layer.volume.about.inverted and not statistics_of(layer.volume, layer.frame).is_inverted
            red, green, blue = colormap(layer.colormap)[-1 if is_reversed else 0].tolist()
            if min(red, green, blue) > 0.85:
                return red, green, blue, 1
        return 0, 0, 0, 1

    def lights_in_use(self) -> tuple[Sun | Sky, ...]:
        """Return `lights`, or else a default rig in the modes where a light at the eye would not do."""
        if self.lights is not None:
            return self.lights
        default: Rig = "daylight" if self.reference_layer.volume.about.kind == "fog" else "studio"
        return rig(default) if MODES[self.mode].is_monte_carlo or self.shadows else ()

    def is_tint(self, layer: AnyLayer) -> bool:
        """Return whether one of the layers only colours the others. That takes a mode with matter, and some matter."""
        has_matter = any(each.visible and not each.tints for each in self.layers)
        return layer.tints and has_matter and not MODES[self.mode].is_projection

    def with_layer(self, number: int = 0, /, **changes: Any) -> Self:
        """Return a copy in which the layer at index `number` has some fields changed."""
        check_has_layers(self)
        layers = list(self.layers)
        if number not in range(-len(layers), len(layers)):
            raise VolviewError(f"there is no layer {number!r}: the scene has layers 0 to {len(layers) - 1}")
        layers[number] = layers[number].replace(**changes)
        return self.replace(layers=layers)

    def at_frame(self, frame: int) -> Self:
        """Return a copy in which every layer shows this frame, or its last if it has fewer."""
        last = max(layer.volume.frames for layer in self.layers_or_stand_in) - 1
        if frame not in range(last + 1):
            raise VolviewError(f"there is no frame {frame!r}: the scene has frames 0 to {last}")
        moved = [
            each.replace(frame=min(frame, each.volume.frames - 1)) if each.volume.frames > 1 else each
            for each in self.layers
        ]
        return self.replace(layers=moved)

    @explains_mistakes
    def save(self, path: str | Path) -> None:
        """Write the scene to `path` as JSON. A volume that came from an array is written beside it."""
        from volview.io.scene_files import save_scene

        save_scene(self, Path(path))
