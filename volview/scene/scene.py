"""Everything about a picture but its size."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field

from volview.choices import SCATTERING, Mode, Rig, ToneMap, View
from volview.scene.annotations import Annotations
from volview.scene.camera import Camera
from volview.scene.framing import framed_camera
from volview.scene.layer import Layer
from volview.scene.lights import MAX_SUNS, Light, Sky, Sun, rig
from volview.scene.model import Direction, Fraction, FromArray, Part, Point

MAX_PLANES = 16


class Plane(Part):
    """Keeps the side that the normal points to."""

    point: Point
    normal: Direction


def _one_layer(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    if len(layers) != 1:
        raise ValueError(f"a scene shows one layer, not {len(layers)}")
    return layers


def _rig_by_name(lights: Any) -> Any:
    return rig(lights) if isinstance(lights, str) else lights


def _few_enough(lights: tuple[Sun | Sky, ...] | None) -> tuple[Sun | Sky, ...] | None:
    skies = sum(isinstance(light, Sky) for light in lights or ())
    if skies > 1 or len(lights or ()) - skies > MAX_SUNS:
        raise ValueError(f"a scene has at most {MAX_SUNS} suns and one sky")
    return lights


class Scene(Part):
    layers: Annotated[tuple[Layer, ...], AfterValidator(_one_layer)]
    camera: Camera | None = None
    """Without one, what is visible is framed from the side that `view` names."""
    view: View = "anterior"
    mode: Mode = "shaded"
    clip: Annotated[tuple[Plane, ...], Field(max_length=MAX_PLANES)] = ()
    slab: Annotated[float, Field(ge=0, le=1e30)] = 0
    """The thickness of a `slice`, which then shows the greatest value across it."""
    background: Annotated[tuple[Fraction, Fraction, Fraction, Fraction], FromArray] = (0, 0, 0, 1)

    lights: Annotated[tuple[Light, ...] | None, BeforeValidator(_rig_by_name), AfterValidator(_few_enough)] = None
    """Suns and a sky, or the name of a rig."""
    bounces: Annotated[int, Field(ge=1, le=10_000)] = 12
    """The most scattering events on a path in `cinematic`."""
    occlusion: Fraction = 0
    shadows: Fraction = 0
    """The strengths of ambient occlusion and soft shadows in `shaded` and `iso`."""

    exposure: Annotated[float, Field(ge=-40, le=40)] = 0
    """In stops. This and the rest apply to `lit` and `cinematic`."""
    tone_map: ToneMap = "filmic"
    bloom: Fraction = 0
    denoise: bool = False

    annotations: Annotations | None = None

    def camera_for(self, aspect: float) -> Camera:
        """The camera of a picture `aspect` times as wide as tall."""
        return self.camera or framed_camera(self.layers[0], self.view, aspect, mode=self.mode)

    def lights_in_use(self) -> tuple[Sun | Sky, ...]:
        """`lights`, or a rig where a light at the eye would not do."""
        if self.lights is not None:
            return self.lights
        default: Rig = "daylight" if self.layers[0].volume.about.kind == "fog" else "studio"
        return rig(default) if self.mode in SCATTERING or self.shadows else ()

    def with_layer(self, **changes: Any) -> Self:
        """A copy with some fields of its layer changed."""
        return self.replace(layers=[self.layers[0].replace(**changes)])

    def save(self, path: str | Path) -> None:
        """Write the scene as JSON. A volume that came from an array is written beside it."""
        from volview.scene.file import save_scene

        save_scene(self, Path(path))
