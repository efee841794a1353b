"""The result of a render."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.choices import SCATTERING
from volview.rendering.effects import with_effects
from volview.rendering.film import Film, development_struct
from volview.rendering.image_files import check_output, png_bytes, write_image
from volview.rendering.table import linear_from_srgb
from volview.scene.scene import Scene


class Picture:
    pixels: NDArray[np.uint8]
    """`[row, column, 4]` with straight alpha, as saved. Row 0 is the top."""
    samples: int
    """For each pixel."""

    def __init__(self, film: Film, scene: Scene, samples: int) -> None:
        self.samples, self._film, self._shown = samples, film, film
        self._is_linear = scene.mode in SCATTERING
        self._development = development_struct(scene)
        if self._is_linear and (scene.denoise or scene.bloom):
            self._shown = film.holding(with_effects(self.raw, scene))
        self._sprites = []
        if scene.annotations:
            from volview.figures.annotations import overlay

            self._sprites = overlay(scene, film.size)
        self.pixels = self._developed(8)

    @cached_property
    def raw(self) -> NDArray[np.float32]:
        """`[row, column, 4]`, premultiplied, before the background, denoising, exposure and the tone map."""
        return self._film.raw()

    def save(self, path: str | Path, bits: int = 8) -> None:
        """Write a PNG, TIFF, JPEG, WebP or EXR file, whole or not at all. PNG and TIFF can have 16 `bits`."""
        path = Path(path)
        check_output(path, bits)
        if path.suffix.lower() == ".exr":
            write_image(path, self._linear_light())
        else:
            write_image(path, self.pixels if bits == 8 else self._developed(bits))

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        return png_bytes(self.pixels)

    def _developed(self, bits: int) -> NDArray[Any]:
        pixels = self._shown.developed(self._development, bits)
        if self._sprites:
            from volview.figures.annotations import draw_on

            draw_on(pixels, self._sprites)
        return pixels

    def _linear_light(self) -> NDArray[np.float32]:
        """Premultiplied and exposed, over the background, with no tone map."""
        light, background = self._shown.raw(), self._development["background"]
        alpha = light[..., 3:]
        if self._is_linear:
            light[..., :3] *= self._development["exposure"]
        else:
            light[..., :3] = linear_from_srgb(light[..., :3].clip(0) / alpha.clip(1e-6)) * alpha
        light += (1 - alpha) * background[3] * np.append(linear_from_srgb(background[:3]), 1)
        return light
