"""The result of a render."""

from collections.abc import Callable, Iterable
from functools import cached_property
from os import PathLike
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.fitting.color_scales import mappable_in
from volview.io.image_files import PixelType, target_of, write_picture
from volview.io.inputs import files_of
from volview.io.pixels import HasPixels
from volview.mistakes import explains_mistakes
from volview.rendering.buffers import Arrays, KeptScene, Tiles, check_buffer, drawn_buffers
from volview.rendering.plan import RenderPlan
from volview.rendering.post.images import Image
from volview.scene.scene import Scene

if TYPE_CHECKING:
    from matplotlib.cm import ScalarMappable


class Picture(HasPixels):
    """What a `Renderer` returns. Jupyter shows it, and `np.asarray`, `imshow` and Pillow's `fromarray` take it.

    `depth`, `normal`, `labels` and `values` are drawn when they are first read, with one ray through each pixel's
    centre. A pickled picture has those that were read before.

    Attributes:
        size: The width and height in pixels.
        samples: How many samples each pixel got.
        is_sharp: Whether it has all the detail that its pixels need. Only a picture of a streamed volume may not.
    """

    def __init__(
        self, image: Image, scene: Scene, samples: int, is_sharp: bool, draw: Callable[[RenderPlan], Tiles]
    ) -> None:
        self.size, self.samples, self.is_sharp = image.size, samples, is_sharp
        self._image, self._inputs = image, files_of(scene)
        self._source: tuple[KeptScene, Callable[[RenderPlan], Tiles]] | None = KeptScene(scene), draw
        self._buffers: Arrays = {}

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """The picture as it is saved: `[row, column, 4]` of sRGB with straight alpha. Row 0 is the top."""
        return self._image.pixels()

    @cached_property
    def raw(self) -> NDArray[np.float32]:
        """The premultiplied `[row, column, 4]` floats, before the background, denoising, exposure and the tone map."""
        return self._image.raw()

    @property
    def depth(self) -> NDArray[np.float32]:
        """The `[row, column]` distances in mm from the camera's position along the view, or NaN where nothing is seen.

        Each is to where half of the pixel's opacity is reached, or in `mip` and `minip` to the value that is shown.
        A pixel with an opacity under 0.002 shows nothing.
        """
        return self._buffer("depth")

    @property
    def normal(self) -> NDArray[np.float32]:
        """The `[row, column, 3]` unit normals at `depth`, in the world and toward the eye, or NaN.

        Matter without any gradient faces the eye.
        """
        return self._buffer("normal")

    @property
    def labels(self) -> NDArray[np.integer]:
        """The `[row, column]` labels at `depth`, or in a slice or projection the topmost that are shown, or else 0."""
        return self._buffer("labels")

    @property
    def values(self) -> NDArray[np.float32]:
        """The `[row, column]` values of a slice or projection in the data's units, whatever the window.

        They are of the first visible layer of values, and NaN where it has no data. In a radiograph they are line
        integrals of attenuation, and so 0 there.
        """
        return self._buffer("values")

    @explains_mistakes
    def mappable(self, layer: int | None = None) -> "ScalarMappable":
        """Return a layer's colours in this picture and their range of values, for matplotlib's `colorbar`.

        Args:
            layer: The layer's index. By default it is the topmost overlay or channel, or else the scan.
        """
        if not self._source:
            raise VolviewError("a picture that was pickled or copied has no layers; use `mappable` of the scene's")
        return mappable_in(self._source[0].whole(), layer)

    def _buffer(self, name: str) -> NDArray[Any]:
        if self._source:
            kept, draw = self._source
            check_buffer(kept.outline, name)
            if name not in self._buffers:
                self._buffers |= drawn_buffers(kept.whole(), self.size, name, draw)
        elif name not in self._buffers:
            raise VolviewError(f"a picture that was pickled or copied has {name} only if that was read before")
        return self._buffers[name]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": None}

    @explains_mistakes
    def save(
        self,
        path: str | PathLike[str] | IO[bytes],
        bits: int = 8,
        *,
        dpi: float | None = None,
        format: str | None = None,
    ) -> None:
        """Write the picture, whole or not at all.

        Args:
            path: A name that ends in `.png`, `.tif`, `.jpg`, `.webp` or `.exr`, or a file that is open for bytes.
            bits: 8 for each channel, or in PNG and TIFF 16.
            dpi: The dots per inch that the file states.
            format: For an open file, one of those suffixes. By default it is that of its name, or else PNG.
        """
        write_picture(target_of(path, format, self._inputs), self._tiles, self.size, bits, dpi)

    def _tiles(self, kind: PixelType) -> Iterable[NDArray[Any]]:
        # Once `pixels` is out, its owner may have drawn on it.
        return [self.pixels] if kind == 8 and "pixels" in vars(self) else self._image.tiles(kind)
