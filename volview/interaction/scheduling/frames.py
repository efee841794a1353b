"""What a viewport asks to have rendered, and the frames that it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from volview.annotations.overlay import overlay
from volview.rendering.picture import Picture
from volview.rendering.plan import RenderPlan, plan_scene
from volview.scene.scene import Scene

Size = tuple[int, int]


@dataclass(frozen=True)
class RenderRequest:
    """A picture that a viewport wants. Two requests are equal when they would give the same picture.

    Attributes:
        scene: The scene, with the fields that its mode ignores. It takes no part in comparisons.
        plan: The scene's plan, whose size is in device pixels.
        pixel_ratio: The device pixels in a logical pixel, which scales the annotations.
    """

    scene: Scene = field(compare=False)
    plan: RenderPlan
    pixel_ratio: float

    @classmethod
    def of(cls, scene: Scene, size: Size, pixel_ratio: float = 1.0) -> Self:
        """Return the request for a picture of `scene` that is `size` device pixels wide and high.

        Its markups are left out, as the viewport draws them over the frame.
        """
        scene = scene.model_copy(update={"markups": ()}) if scene.markups else scene
        return cls(scene, plan_scene(scene, size), pixel_ratio)

    @property
    def unannotated(self) -> Scene:
        """The scene to give the renderer. Annotations are kept apart, so that they stay sharp over a preview."""
        return self.scene.replace(annotations=None)

    def frame(self, picture: Picture, seconds: float, *, is_preview: bool = False) -> "Frame":
        """Return the frame that answers this request with a picture that took `seconds` to render."""
        sprites = overlay(self.plan.scene, self.plan.size, self.pixel_ratio)
        return Frame(self, picture.pixels, sprites, seconds, 0 if is_preview else picture.samples, picture.is_sharp)


@dataclass(frozen=True, eq=False)
class Frame:
    """A rendered picture, ready to be shown in a viewport.

    Attributes:
        request: The request that it answers.
        pixels: Straight RGBA, without annotations. A preview may be smaller than `size`.
        sprites: The column, row and RGBA of each annotation, in the pixels of `size`.
        seconds: The time that one sample for each pixel took.
        samples: The samples for each pixel, or 0 in a preview.
        is_sharp: Whether it has full detail, which a streamed volume's first frames lack.
        encoded: What the front end's `Encoder` made of the frame.
    """

    request: RenderRequest
    pixels: NDArray[np.uint8]
    sprites: list[tuple[int, int, NDArray[np.uint8]]]
    seconds: float
    samples: int
    is_sharp: bool
    encoded: Any = None

    @property
    def scene(self) -> Scene:
        """The scene that it shows."""
        return self.request.scene

    @property
    def size(self) -> Size:
        """The viewport's size in device pixels when the frame was requested."""
        return self.request.plan.size


Encoder = Callable[[Frame], object]
"""A function that converts a frame to a front end's image format. It runs on the render thread."""
