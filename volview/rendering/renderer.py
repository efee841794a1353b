"""Scenes in, pictures out."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from volview.choices import SCATTERING
from volview.errors import VolviewError
from volview.opencl.device import open_device
from volview.opencl.devices import choose_device
from volview.opencl.sources import constant, struct
from volview.progress import Progress, part_of, unwatched
from volview.rendering.effects import denoiser
from volview.rendering.film import Film, Spares
from volview.rendering.goal import Goal
from volview.rendering.pacer import Pacer
from volview.rendering.picture import Picture, TiledPicture
from volview.rendering.spool import Spool
from volview.rendering.stage import Stage, Stagehand
from volview.scene.scene import Scene
from volview.volume import DenseVoxels

MAX_SIDE = 16_384
FAINTEST_PICKED = 0.02
MOST_UNTILED = 2**23  # pixels; enough for 3840 x 2160
MOST_REFINED = 2**25  # and for an 8K screen
TILE_PIXELS = 2**21
TILE_ROWS = 32  # every tile has a multiple, which holds whole bands of packets


class Renderer:
    """Keeps volumes and what is derived from them on a device. Use one from one thread at a time.

    `device` is a number or part of a name from `volview devices`, `gpu` or `cpu`. `lanes` is the number of rays in
    a packet (1, 8 or 16), and is best left to the device.
    """

    def __init__(self, device: str | int | None = None, lanes: int | None = None) -> None:
        info = choose_device(device)
        if lanes not in (None, 1, *((8, 16) if info.lanes > 1 else ())):
            raise VolviewError(f"{info} cannot run {lanes} lanes")
        self.device = open_device(info, lanes or info.lanes)
        self._stagehand, self._spares = Stagehand(self.device), Spares(self.device)

    @classmethod
    def for_scene(cls, scene: Scene, device: str | int | None = None) -> "Renderer":
        """Bricks the scene's arrays first, so that they are gone before the OpenCL runtime takes its memory."""
        for layer in scene.layers:
            if layer.visible and isinstance(voxels := layer.volume.voxels(layer.frame), DenseVoxels):
                _ = voxels.brickmap
        return cls(device)

    def render(
        self,
        scene: Scene,
        size: tuple[int, int] = (1024, 1024),
        samples: int | None = None,
        seed: int = 0,
        *,
        seconds: float | None = None,
        noise: float | None = None,
        progress: Progress = unwatched,
    ) -> Picture:
        """Render until the first of the given limits: `samples` a pixel, `seconds`, or `noise`.

        `noise` is the root mean square error of the pixels that show something, from 0 to 1. With no limit, `lit` and
        `cinematic` take 64 samples and the other modes one, in the pixel's centre; more smooth their edges.
        """
        goal = Goal(scene, samples, seconds, noise, gradually=False)
        size = checked_size(size)
        if scene.denoise and scene.mode in SCATTERING:
            denoiser()  # better to miss it before the render than after
        if size[0] * size[1] > MOST_UNTILED:
            samples = (
                self._samples_within(scene, size, goal.samples, seconds, noise) if seconds or noise else goal.samples
            )
            return self._tiled(scene, size, samples, seed, progress)
        *_, film = self._exposures(self._stagehand.stage(scene, size), scene, size, seed, goal, progress)
        return Picture(film, scene, goal.taken)

    def refine(
        self,
        scene: Scene,
        size: tuple[int, int] = (1024, 1024),
        samples: int | None = None,
        seed: int = 0,
        *,
        seconds: float | None = None,
        noise: float | None = None,
        progress: Progress = unwatched,
    ) -> Iterator[Picture]:
        """As `render`, but yields ever better pictures, the first after one sample. Only the last is denoised."""
        goal = Goal(scene, samples, seconds, noise, gradually=True)
        size, draft = checked_size(size), scene.replace(denoise=False)
        if size[0] * size[1] > MOST_REFINED:
            yield self.render(scene, size, samples, seed, seconds=seconds, noise=noise, progress=progress)
            return
        for film in self._exposures(self._stagehand.stage(scene, size), scene, size, seed, goal, progress):
            yield Picture(film, scene, goal.taken) if goal.is_reached else Picture(film.copy(), draft, goal.taken)

    def pick(
        self, scene: Scene, size: tuple[int, int], pixel: tuple[float, float]
    ) -> tuple[float, float, float] | None:
        """The world point of what is seen at a (column, row) of the picture, if anything is."""
        size = checked_size(size)
        camera = scene.camera_for(size[0] / size[1]).through_pixel(size, pixel)
        point = np.array(camera.target)
        if scene.mode != "slice":
            scene = scene.replace(
                camera=camera, mode="mip" if scene.mode == "xray" else scene.mode, occlusion=0, shadows=0
            )
            stage, film = self._stagehand.stage(scene, (1, 1), picks=True), Film(self._spares, (1, 1))
            self._launch(stage, film, struct("Piece", bands=1, samples=1), bands=1)
            length, _, _, alpha = film.raw()[0, 0]
            if alpha < FAINTEST_PICKED:
                return None
            point = point - camera.axes[2] * stage.past_target(float(length))
        x, y, z = point.tolist()
        return x, y, z

    def _launch(self, stage: Stage, film: Film, piece: NDArray[np.void], bands: int) -> None:
        side = constant("GROUP_SIDE")
        self.device.launch(
            stage.kernel, (film.packets[0], bands * side), *stage.arguments, piece, film.buffer, group=(side, side)
        )
        self.device.finish()

    def _samples_within(
        self, scene: Scene, size: tuple[int, int], most: int, seconds: float | None, noise: float | None
    ) -> int:
        """Tiles with different numbers of samples would show their seams, so a small trial sets one number for all."""
        shrink = min(max(min(size) // 256, 1), 8)  # a much smaller picture would be mostly edges, which are noisier
        small = size[0] // shrink, size[1] // shrink
        scene = scene.replace(camera=scene.camera_for(size[0] / size[1]))
        goal = Goal(scene, most, seconds and seconds / (shrink**2 + 1), noise, gradually=False)
        *_, _ = self._exposures(self._stagehand.stage(scene, small), scene, small, 0, goal, unwatched)
        return goal.taken

    def _tiled(self, scene: Scene, size: tuple[int, int], samples: int, seed: int, progress: Progress) -> Picture:
        """Tiles are as wide as the picture and share its stage, so each pixel gets the same rays as without."""
        (width, height), stage, raw = size, self._stagehand.stage(scene, size), Spool()
        rows = max(TILE_PIXELS // width // TILE_ROWS, 1) * TILE_ROWS
        share = 0.5 if scene.denoise and scene.mode in SCATTERING else 0.9
        for top in range(0, height, rows):
            tile, goal = (width, min(rows, height - top)), Goal(scene, samples, None, None, gradually=False)
            part = part_of(progress, share * top / height, share * (top + tile[1]) / height)
            *_, film = self._exposures(stage, scene, tile, seed, goal, part, top)
            raw.append(film.raw())
        return TiledPicture(raw, self._spares, scene, samples, part_of(progress, share, 1))

    def _exposures(
        self, stage: Stage, scene: Scene, size: tuple[int, int], seed: int, goal: Goal, progress: Progress, top: int = 0
    ) -> Iterator[Film]:
        """The one film, after each batch of samples. It has `size`, and starts at the picture's row `top`."""
        film, side = Film(self._spares, size), constant("GROUP_SIDE")
        pacer = Pacer(film.packets[1] // side, film.packets[0] * side * self.device.lanes)
        piece = struct("Piece", band_stride=pacer.band_stride, bands=pacer.bands, seed=int(seed) % 2**32, top=top)
        piece["jittered"], piece["pattern"] = scene.mode in SCATTERING, goal.samples
        for batch in goal.batches():
            piece["first_sample"], piece["samples"] = goal.taken, batch
            for piece["first_band"], bands in pacer.pieces(batch):
                self._launch(stage, film, piece, bands)
                progress(goal.fraction_after(batch * (int(piece["first_band"]) + bands) / pacer.bands))
            goal.count(batch, film)
            yield film


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if np.shape(size) != (2,) or not all(isinstance(side, int | np.integer) and 1 <= side <= MAX_SIDE for side in size):
        raise VolviewError(f"a picture's size is a width and a height of 1 to {MAX_SIDE:,} pixels, not {size}")
    return int(size[0]), int(size[1])
