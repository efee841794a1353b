"""Finished images: a film's light after bloom, from which pixels of any depth can be had, with annotations."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.io.image_files import STRIP_ROWS, PixelType
from volview.opencl.device import open_device
from volview.opencl.devices import choose_device
from volview.progress import Progress
from volview.rendering.film.buffer_pool import BufferPool
from volview.rendering.film.film import Film
from volview.rendering.film.tile_store import TileStore
from volview.rendering.plan import RenderPlan
from volview.rendering.post.bloom import Bloom
from volview.rendering.post.tonemap import DisplayTransform

_TILE_ROWS = 4 * STRIP_ROWS


class Image(ABC):
    """What a `Picture` shows. The subclasses differ in where the light is held."""

    def __init__(self, plan: RenderPlan) -> None:
        self.size, self._display = plan.size, DisplayTransform.of(plan)
        self._shows_raw = not (plan.scene.bloom or plan.is_denoised)
        self._sprites: list[tuple[int, int, NDArray[np.uint8]]] = []
        if plan.scene.objects and plan.mode.is_slice:
            from volview.annotations.object_sprites import object_sprites

            self._sprites += object_sprites(plan.scene.model_copy(update={"camera": plan.camera}), plan.size)
        if plan.scene.annotations or plan.scene.markups:
            from volview.annotations.overlay import overlay  # here, as its fonts are slow to import

            self._sprites += overlay(plan.scene.model_copy(update={"camera": plan.camera}), plan.size)

    @abstractmethod
    def raw(self) -> NDArray[np.float32]:
        """Return the film's colour as it was before denoising and bloom."""

    @abstractmethod
    def pixels(self) -> NDArray[np.uint8]:
        """Return the whole picture in 8 bits."""

    @abstractmethod
    def _films(self) -> Iterator[tuple[int, Film]]:
        """Yield the first row of each tile, and a film with its light as it is shown."""

    def tiles(self, kind: PixelType) -> Iterator[NDArray[Any]]:
        """Yield the picture from the top down, in tiles of its whole width."""
        for top, film in self._films():
            yield self._display.linear_light(film) if kind == "linear" else self._annotated(top, film, kind)

    def __reduce__(self) -> tuple[Any, ...]:
        """A device's memory cannot be pickled, so what is on it is fetched."""
        held = {name: vars(self)[name] for name in ("size", "_display", "_shows_raw", "_sprites")}
        light = None if self._shows_raw else [(top, film.read(film.shown)) for top, film in self._films()]
        return object.__new__, (HostImage,), held | {"_pixels": self.pixels(), "_raw": self.raw(), "_light": light}

    def _annotated(self, top: int, film: Film, bits: int) -> NDArray[Any]:
        pixels = self._display.tonemap(film, bits)
        if self._sprites:
            from volview.annotations.overlay import draw_on

            draw_on(pixels, [(x, y - top, sprite) for x, y, sprite in self._sprites])
        return pixels


class FilmImage(Image):
    """An image whose light is on one film, which must get no more samples."""

    def __init__(self, film: Film, plan: RenderPlan) -> None:
        super().__init__(plan)
        self._film, bloom = film, Bloom.of(plan)
        self._shown = Film.holding(film.pool, bloom.applied_to(film.read(film.shown))) if bloom else film
        self._pixels = self._annotated(0, self._shown, 8)

    def raw(self) -> NDArray[np.float32]:
        return self._film.read()

    def pixels(self) -> NDArray[np.uint8]:
        return self._pixels

    def tiles(self, kind: PixelType) -> Iterator[NDArray[Any]]:
        return iter([self._pixels]) if kind == 8 else super().tiles(kind)

    def _films(self) -> Iterator[tuple[int, Film]]:
        yield 0, self._shown


class TiledImage(Image):
    """An image that waits in temporary files, and takes memory only when it is asked for whole."""

    def __init__(
        self, raw: TileStore, shown: TileStore, pool: BufferPool, plan: RenderPlan, progress: Progress
    ) -> None:
        """`raw` holds the films' colour, and `shown` their shown channel, which may be the same store."""
        super().__init__(plan)
        self._pool, self._raw, self._pixels, bloom = pool, raw, TileStore(), Bloom.of(plan)
        self._light = TileStore() if bloom else shown
        if bloom:
            for top, light in shown:
                bloom.gather(top, light)
        for top, light in shown:
            if bloom:
                self._light.append(light := bloom.added_to(top, light))
            self._pixels.append(self._annotated(top, Film.holding(pool, light), 8))
            progress((top + len(light)) / raw.height)

    def raw(self) -> NDArray[np.float32]:
        return self._raw.rows(0, self.size[1])

    def pixels(self) -> NDArray[np.uint8]:
        return self._pixels.rows(0, self.size[1])

    def tiles(self, kind: PixelType) -> Iterator[NDArray[Any]]:
        return (tile for _, tile in self._pixels) if kind == 8 else super().tiles(kind)

    def _films(self) -> Iterator[tuple[int, Film]]:
        return ((top, Film.holding(self._pool, light)) for top, light in self._light)


class HostImage(Image):
    """An image that was unpickled. It needs a device only to give 16 bits or linear light."""

    _pixels: NDArray[np.uint8]
    _raw: NDArray[np.float32]
    _light: list[tuple[int, NDArray[np.float32]]] | None

    def raw(self) -> NDArray[np.float32]:
        return self._raw

    def pixels(self) -> NDArray[np.uint8]:
        return self._pixels

    def tiles(self, kind: PixelType) -> Iterator[NDArray[Any]]:
        return iter([self._pixels]) if kind == 8 else super().tiles(kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (HostImage,), vars(self)

    def _films(self) -> Iterator[tuple[int, Film]]:
        info = choose_device()
        pool = BufferPool(open_device(info, info.lanes))
        tiles = self._light or [(top, self._raw[top : top + _TILE_ROWS]) for top in range(0, self.size[1], _TILE_ROWS)]
        return ((top, Film.holding(pool, light)) for top, light in tiles)
