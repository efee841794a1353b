"""The renderer, which turns scenes into pictures."""

import inspect
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.modes import MODES
from volview.opencl.device import CompileError, Device, open_device
from volview.opencl.devices import DeviceInfo, choose_device, stand_in_for
from volview.progress import Progress, part_of, unwatched
from volview.rendering.buffers import DEPTH, Tiles, depth_plan, depths_in_world
from volview.rendering.denoising.denoiser import Denoiser
from volview.rendering.denoising.history import LightHistory
from volview.rendering.denoising.light_buffers import FILTER_REACH
from volview.rendering.denoising.schedule import MOST_DENOISED, Costs, Schedule
from volview.rendering.device_scene.uploader import SceneUploader
from volview.rendering.film.buffer_pool import BufferPool
from volview.rendering.film.film import Film
from volview.rendering.film.tile_store import TileStore
from volview.rendering.known_picture import draws_rightly
from volview.rendering.picture import Picture
from volview.rendering.plan import RenderPlan, plan_scene
from volview.rendering.post.images import FilmImage, Image, TiledImage
from volview.rendering.render_pass import RenderPass, ResidentPass, accumulate
from volview.rendering.stopping import Limits, StopCriterion
from volview.rendering.streaming.streamer import Streamer
from volview.scene.scene import Scene
from volview.volume import DenseVoxels
from volview.volume.budget import fits

MAX_SIDE = 16_384
FAINTEST_PICKED = 0.02
MOST_UNTILED = 2**23  # pixels; enough for 3840 x 2160
MOST_REFINED = 2**25  # and for an 8K screen
DRAFTS_SHARE = 0.15  # of the progress of a streamed picture
TILE_PIXELS = 2**21  # a denoised tile has half as many
TILE_ROWS = 32  # every tile has a multiple, which holds whole bands of packets
Method = TypeVar("Method", bound=Callable[..., Any])


def _falls_back(method: Method) -> Method:
    """Decorate a method of `Renderer`, so that it starts again on the CPU if a GPU cannot compile its programs."""

    @contextmanager
    def first_try(renderer: "Renderer") -> Iterator[None]:
        try:
            yield
        except CompileError:
            if not renderer._fall_back(renderer.device.info, "cannot compile the kernels"):
                raise

    def call(renderer: "Renderer", *arguments: Any, **keywords: Any) -> Any:
        with first_try(renderer):
            return method(renderer, *arguments, **keywords)
        return method(renderer, *arguments, **keywords)

    def generate(renderer: "Renderer", *arguments: Any, **keywords: Any) -> Any:
        with first_try(renderer):
            return (yield from method(renderer, *arguments, **keywords))
        return (yield from method(renderer, *arguments, **keywords))

    return cast(Method, wraps(method)(generate if inspect.isgeneratorfunction(method) else call))


class Renderer:
    """Draws scenes on one device, and keeps there what the next picture may need. Use it from one thread at a time.

    Args:
        device: A number or part of a name from `volview devices`, or `gpu` or `cpu`. By default the fastest is taken.
            If a GPU's driver fails, the CPU takes over, with a warning.
        lanes: The number of rays in a packet: 1, 8 or 16. It is best left to the device.
    """

    @explains_mistakes
    def __init__(self, device: str | int | None = None, lanes: int | None = None) -> None:
        info = choose_device(device)
        if lanes not in (None, 1, *((8, 16) if info.lanes > 1 else ())):
            raise VolviewError(f"{info} cannot run {lanes} lanes")
        self._choice = device
        self._open(open_device(info, lanes or info.lanes))
        if info.kind == "gpu" and not draws_rightly(self):
            self._fall_back(info, "draws a known picture wrongly or not at all")

    @classmethod
    @explains_mistakes
    def for_scene(cls, scene: Scene, device: str | int | None = None) -> "Renderer":
        """Return a renderer on `device`, with the least peak of memory for this scene.

        The scene's arrays are bricked first, so that they are gone before the OpenCL runtime takes its memory.
        """
        for layer in scene.layers:
            voxels = layer.volume.voxels(layer.frame) if layer.visible else None
            if isinstance(voxels, DenseVoxels) and fits(voxels.shape, voxels.dtype.itemsize):
                _ = voxels.brickmap
        return cls(device)

    @explains_mistakes
    def streams(self, scene: Scene) -> bool:
        """Return whether a layer of the scene is too large to hold, and is drawn a block at a time."""
        return bool(self._streamer.streamed_in(scene))

    @explains_mistakes
    @_falls_back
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
        coarse: bool = False,
        reuses_light: bool | None = None,
    ) -> Picture:
        """Return a picture of the scene, rendered until the first of the given limits.

        With no limit, `lit` and `cinematic` go on until they are clean, or with `denoise=False` take 64 samples. The
        other modes take one sample, in the pixel's centre, and more smooth their edges.

        Args:
            scene: What is drawn.
            size: The width and height in pixels.
            samples: The most samples for each pixel.
            seed: Chooses the random numbers. The same seed gives the same picture.
            seconds: The longest time to take. A denoised picture may get far less than one sample a pixel.
            noise: The root mean square error, from 0 to 1, that is good enough in the pixels that show something.
            progress: Is called with the fraction that is done, and may raise `Cancelled`.
            coarse: Whether a streamed volume is drawn at once from its overview, not in the detail that is needed.
            reuses_light: Whether a denoised picture adds the light of the last one, if only the camera has moved since.
                By default it does so only under a limit of `seconds`.
        """
        limits, plan = Limits(samples, seconds, noise), plan_scene(scene, checked_size(size))
        render_pass = self._pass_for(plan, part_of(progress, 0, 0), coarse=coarse)
        if not _fits_one_film(plan, limits, MOST_UNTILED):
            samples = self._samples_within(scene, plan, limits)
            image = self._tiled(render_pass, samples, seed, progress)
            return self._picture(image, scene, plan, samples, render_pass.is_sharp, coarse=coarse)
        earlier = self._history if (bool(seconds) if reuses_light is None else reuses_light) else None
        film = self._last_film(render_pass, limits, seed, progress, earlier=earlier)
        return self._picture(FilmImage(film, plan), scene, plan, film.samples, render_pass.is_sharp, coarse=coarse)

    @explains_mistakes
    @_falls_back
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
        """Yield ever better pictures, the first as soon as there is one, until the limits are met as in `render`."""
        limits, plan = Limits(samples, seconds, noise), plan_scene(scene, checked_size(size))
        if not _fits_one_film(plan, limits, MOST_REFINED):
            yield self.render(scene, size, samples, seed, seconds=seconds, noise=noise, progress=progress)
            return
        film = Film(self._pool, plan.size)
        if self.streams(scene):
            for number, draft in enumerate(self._streamer.drafts(plan, part_of(progress, 0, 0))):
                part = part_of(progress, 0, DRAFTS_SHARE * number)
                for shown, _ in self._films(draft, film, Limits(1), seed, part, gradually=True):
                    yield self._picture(FilmImage(shown.copy(), plan), scene, plan, 1, is_sharp=False)
                film.samples = 0  # its picture stays until the next pass replaces it
            progress = part_of(progress, DRAFTS_SHARE, 1)
        render_pass = self._pass_for(plan, part_of(progress, 0, 0), reveals=True)
        earlier = self._history if seconds else None
        for shown, is_last in self._films(render_pass, film, limits, seed, progress, gradually=True, earlier=earlier):
            image = FilmImage(shown if is_last or shown is not film else shown.copy(), plan)
            yield self._picture(image, scene, plan, shown.samples or 1, render_pass.is_sharp and shown.samples > 0)

    @explains_mistakes
    @_falls_back
    def pick(
        self, scene: Scene, size: tuple[int, int], pixel: tuple[float, float]
    ) -> tuple[float, float, float] | None:
        """Return the world point that is seen at a pixel, at `Picture.depth`, or None if nothing is.

        Args:
            scene: What is drawn.
            size: The picture's width and height in pixels.
            pixel: The column and the row, counted from the top left.
        """
        size, mode = checked_size(size), MODES[scene.mode]
        if np.shape(pixel) != (2,):
            raise VolviewError(f"a pixel is a column and a row, not {pixel}")
        camera = plan_scene(scene, size).camera.through_pixel(size, pixel)
        if mode.is_slice:
            return camera.target
        # As narrow as the pixel, which decides the detail of a streamed volume.
        camera = camera.replace(fov=max(camera.fov / size[1], 1e-4), height=camera.height and camera.height / size[1])
        plan = depth_plan(scene.replace(camera=camera, mode=mode.picks_as or mode.name), (1, 1))
        opacity, found = self._depths(self._pass_for(plan, unwatched), range(1))
        if not found["coverage"].item() or opacity.item() < FAINTEST_PICKED:
            return None
        past_target = depths_in_world(plan, found["t"]).item() - camera.distance
        x, y, z = (camera.target - camera.axes[2] * past_target).tolist()
        return x, y, z

    def _open(self, device: Device) -> None:
        self.device, self._uploader, self._pool = device, SceneUploader(device), BufferPool(device)
        self._streamer, self._costs = Streamer(self._uploader), Costs()
        self._history: LightHistory | None = None

    def _fall_back(self, failed: DeviceInfo, failure: str) -> bool:
        """Go on with the CPU after a GPU's failure, and return whether there is one."""
        if cpu := stand_in_for(failed, failure):
            self._open(open_device(cpu, cpu.lanes))
        return cpu is not None

    def _picture(
        self, image: Image, scene: Scene, plan: RenderPlan, samples: int, is_sharp: bool, *, coarse: bool = False
    ) -> Picture:
        """Return a picture that draws its buffers with this renderer, or with a new one once this is gone."""
        alive, anew = weakref.ref(self), partial(Renderer, self._choice, self.device.lanes)

        def draw(plan: RenderPlan) -> Tiles:
            return (alive() or anew())._depth_tiles(plan, coarse=coarse)

        return Picture(image, scene.model_copy(update={"camera": plan.camera}), samples, is_sharp, draw)

    @_falls_back
    def _depth_tiles(self, plan: RenderPlan, *, coarse: bool) -> Tiles:
        render_pass = self._pass_for(plan, unwatched, coarse=coarse)
        for rows in _tiles(plan, TILE_PIXELS // 2):
            yield rows, self._depths(render_pass, rows)[1]

    def _depths(self, render_pass: RenderPass, rows: range) -> tuple[NDArray[np.float32], NDArray[np.void]]:
        """Return the opacity and the `DEPTH` of the pixels in these rows. `film/depth.h` says why it may take two."""
        plan = render_pass.plan
        film = self._last_film(render_pass, Limits(1), 0, unwatched, rows)
        opacity = film.read()[..., 3]
        if not plan.mode.is_projection and ((opacity > 0) & (opacity < 1)).any():
            *_, _ = accumulate(render_pass, film, StopCriterion(plan, Limits(2)), top=rows.start)
        return opacity, film.read("depth").view(DEPTH)[..., 0]

    def _pass_for(
        self, plan: RenderPlan, progress: Progress, *, coarse: bool = False, reveals: bool = False
    ) -> RenderPass:
        """Return the pass that draws the plan, whether its layers are streamed or not."""
        if not self.streams(plan.scene):
            return ResidentPass(plan, self._uploader.bind(plan))
        return self._streamer.coarse(plan, progress) if coarse else self._streamer.sharp(plan, progress, reveals)

    def _films(
        self,
        render_pass: RenderPass,
        film: Film,
        limits: Limits,
        seed: int,
        progress: Progress,
        *,
        top: int = 0,
        gradually: bool = False,
        earlier: LightHistory | None = None,
    ) -> Iterator[tuple[Film, bool]]:
        """Draw the picture's rows from `top` on, and yield each film worth showing, with whether it is the last.

        Samples are added to `film` itself. A denoised picture only takes its size, and makes a new film each time.
        """
        plan = render_pass.plan
        if not plan.is_denoised:
            stop = StopCriterion(plan, limits, gradually=gradually)
            yield from ((film, stop.is_met_by(film)) for _ in accumulate(render_pass, film, stop, seed, progress, top))
            return
        assert isinstance(render_pass, ResidentPass)
        denoiser = Denoiser(plan, render_pass.bound, self._pool, range(top, top + film.size[1]), seed)
        for each in Schedule(denoiser, limits, self._costs, earlier, progress).films(gradually):
            self._history = denoiser.history if film.size == plan.size else None
            yield each

    def _last_film(
        self,
        render_pass: RenderPass,
        limits: Limits,
        seed: int,
        progress: Progress,
        rows: range | None = None,
        earlier: LightHistory | None = None,
    ) -> Film:
        """Return the finished film of these rows of the picture, or of all."""
        plan = render_pass.plan
        rows = rows or range(plan.size[1])
        film = Film(self._pool, (plan.size[0], len(rows)), () if plan.is_denoised else plan.channels)
        *_, (film, _) = self._films(render_pass, film, limits, seed, progress, top=rows.start, earlier=earlier)
        return film

    def _samples_within(self, scene: Scene, plan: RenderPlan, limits: Limits) -> int:
        """Return the samples for all tiles, from a small trial. Tiles with different numbers would show their seams."""
        if not (limits.seconds or limits.noise) and (limits.samples or not plan.is_denoised):
            return limits.samples or plan.mode.default_samples
        shrink = min(max(min(plan.size) // 256, 1), 8)  # a much smaller picture is mostly edges, which are noisier
        trial = plan_scene(scene.replace(camera=plan.camera), (plan.size[0] // shrink, plan.size[1] // shrink))
        limits = Limits(limits.samples, limits.seconds and limits.seconds / (shrink**2 + 1), limits.noise)
        return self._last_film(self._pass_for(trial, unwatched, coarse=True), limits, 0, unwatched).samples

    def _tiled(self, render_pass: RenderPass, samples: int, seed: int, progress: Progress) -> TiledImage:
        """Draw in tiles as wide as the picture. They share its pass, so each pixel gets the same rays as without."""
        plan, raw = render_pass.plan, TileStore()
        height, shown = plan.size[1], TileStore() if plan.is_denoised else raw
        margin = FILTER_REACH if plan.is_denoised else 0
        for tile in _tiles(plan, TILE_PIXELS // (2 if margin else 1)):
            top, rows = tile.start, len(tile)
            drawn = range(max(top - margin, 0), min(top + rows + margin, height))
            part = part_of(progress, 0.9 * top / height, 0.9 * tile.stop / height)
            film, own = self._last_film(render_pass, Limits(samples), seed, part, drawn), slice(top - drawn.start, None)
            raw.append(film.read()[own][:rows])
            if shown is not raw:
                shown.append(film.read(film.shown)[own][:rows])
        return TiledImage(raw, shown, self._pool, plan, part_of(progress, 0.9, 1))


def _tiles(plan: RenderPlan, pixels: int) -> list[range]:
    """Return the rows of each tile of about so many pixels."""
    width, height = plan.size
    rows = max(pixels // width // TILE_ROWS, 1) * TILE_ROWS
    return [range(top, min(top + rows, height)) for top in range(0, height, rows)]


def _fits_one_film(plan: RenderPlan, limits: Limits, most_pixels: int) -> bool:
    """Return whether the picture is drawn whole. A large denoised one is so only if its light has half resolution."""
    if plan.is_denoised:
        most_pixels = min(most_pixels, 4 * MOST_DENOISED if limits.seconds and not limits.samples else MOST_DENOISED)
    return plan.size[0] * plan.size[1] <= most_pixels


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if np.shape(size) != (2,) or not all(isinstance(side, int | np.integer) and 1 <= side <= MAX_SIDE for side in size):
        raise VolviewError(f"a picture's size is a width and a height of 1 to {MAX_SIDE:,} pixels, not {size}")
    return int(size[0]), int(size[1])
