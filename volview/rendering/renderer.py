"""Scenes in, pictures out."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from volview.choices import SCATTERING
from volview.errors import VolviewError
from volview.opencl.device import open_device
from volview.opencl.devices import choose_device
from volview.opencl.sources import constant, struct
from volview.progress import Progress, unwatched
from volview.rendering.film import Film, Spares
from volview.rendering.goal import Goal
from volview.rendering.pacer import Pacer
from volview.rendering.picture import Picture
from volview.rendering.stage import Stage, Stagehand
from volview.scene.scene import Scene
from volview.volume import DenseVoxels

MAX_SIDE = 16_384
FAINTEST_PICKED = 0.02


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
        *_, film = self._exposures(scene, size, seed, goal, progress)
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
        draft = scene.replace(denoise=False)
        for film in self._exposures(scene, size, seed, goal, progress):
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

    def _exposures(
        self, scene: Scene, size: tuple[int, int], seed: int, goal: Goal, progress: Progress
    ) -> Iterator[Film]:
        """The one film, after each batch of samples."""
        size, side = checked_size(size), constant("GROUP_SIDE")
        stage, film = self._stagehand.stage(scene, size), Film(self._spares, size)
        pacer = Pacer(film.packets[1] // side, film.packets[0] * side * self.device.lanes)
        piece = struct("Piece", band_stride=pacer.band_stride, bands=pacer.bands, seed=int(seed) % 2**32)
        piece["jittered"] = scene.mode in SCATTERING or goal.samples > 1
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
