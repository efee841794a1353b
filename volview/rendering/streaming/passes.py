"""Taking a picture region by region, while other threads read the blocks that come next."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.errors import Cancelled
from volview.rendering.device_scene.uploader import BoundKernel, ProxyVolume
from volview.rendering.film.film import Film
from volview.rendering.plan import RenderPlan
from volview.rendering.render_pass import Step
from volview.rendering.streaming.blocks import Block, BlockCache, Stream
from volview.rendering.streaming.ray_states import RayStateBuffers, StateLaunch
from volview.rendering.streaming.regions import Region
from volview.volume.budget import memory_budget
from volview.volume.threads import PULSE_SECONDS

READERS = 2
REVEAL_SECONDS = 0.3
MOST_RAYS = 2**18  # in one launch
STATES_SHARE, LEAST_STATE_BYTES = 1 / 8, 2**26
Launch = NDArray[np.void]


@dataclass(frozen=True, eq=False)
class _PendingRegion:
    number: int
    region: cl.Buffer
    launches: list[StateLaunch]
    proxies: Mapping[int, "ProxyVolume | Future[ProxyVolume]"]


@dataclass(eq=False)
class StreamedPass:
    """The render pass that draws one region after another, front to back.

    If it `reveals`, the film's old picture gives way to the new as parts of that are finished.
    """

    plan: RenderPlan
    regions: Sequence[Region]
    streams: Mapping[int, Stream]
    ray_states: RayStateBuffers
    bind: Callable[[Mapping[int, ProxyVolume]], BoundKernel]
    reveals: bool
    is_sharp: bool = True

    def add_samples(self, film: Film, launch: Launch) -> Iterator[Step]:
        """Draw as many samples together as there is room for their ray states, so that they share what is read."""
        top, first, count = int(launch["top"]), int(launch["first_sample"]), int(launch["samples"])
        regions = [each for each in self.regions if each.window[1] < top + film.size[1] and each.window[3] > top]
        last, nbytes = self.ray_states.last_passes(film, top, regions), self.ray_states.bytes_for(film)
        together = max(int(max(memory_budget() * STATES_SHARE, LEAST_STATE_BYTES)) // nbytes, 1)
        for start in range(0, count, together):
            numbers = range(first + start, first + min(start + together, count))
            launches = [_with(launch, first_sample=n, samples=1, first_band=0, band_stride=1) for n in numbers]
            samples = [(each, self.ray_states.started(film, each)) for each in launches]
            revealed = time.perf_counter(), 0
            for done in self._draw_regions(film, regions, samples):
                is_due = time.perf_counter() > revealed[0] + REVEAL_SECONDS and done > revealed[1]
                if shows_more := self.reveals and first + start == 0 and is_due:
                    self.ray_states.add_to_film(film, *samples[0], last, done)
                    revealed = time.perf_counter(), done
                yield Step((start + len(samples) * done / len(regions)) / count, shows_more)
            for sample in samples:
                self.ray_states.add_to_film(film, *sample, last, len(regions))
        yield Step(1)

    def _draw_regions(
        self, film: Film, regions: Sequence[Region], samples: Sequence[tuple[Launch, cl.Buffer]]
    ) -> Iterator[int]:
        """Draw the regions, and yield how many are done every few hundredths of a second."""
        ahead, loader = deque[_PendingRegion](), _Loader(film.device.shared(BlockCache).next_picture())
        try:
            for number, region in enumerate(regions):
                bounds, launches = self.ray_states.region(region.halves), _launches(film, region, samples)
                needs = self.ray_states.needs(film, bounds, launches)
                if needs.any() or self.plan.objects:
                    proxies = {
                        place: loader.fetch(stream, region.blocks[place]) if needs[place] else stream.absent
                        for place, stream in self.streams.items()
                    }
                    ahead.append(_PendingRegion(number, bounds, launches, proxies))
                while len(ahead) > READERS:
                    yield from self._draw(film, ahead.popleft())
                yield ahead[0].number if ahead else number + 1
            while ahead:
                yield from self._draw(film, ahead.popleft())
        finally:
            loader.stop()

    def _draw(self, film: Film, one: _PendingRegion) -> Iterator[int]:
        coming = [each for each in one.proxies.values() if isinstance(each, Future)]
        while wait(coming, PULSE_SECONDS).not_done:
            yield one.number
        bound = self.bind({n: each.result() if isinstance(each, Future) else each for n, each in one.proxies.items()})
        for launch, bands, states in one.launches:
            film.launch(bound.kernel, bands, *bound.arguments, one.region, launch, states)
            film.device.finish()
            yield one.number


class _Loader:
    """Reads the blocks of one picture on other threads."""

    def __init__(self, picture: int) -> None:
        self._picture, self._stopped = picture, threading.Event()
        self._threads = ThreadPoolExecutor(READERS, "volview-blocks")
        self._coming: dict[tuple[Stream, Block], Future[ProxyVolume]] = {}

    def fetch(self, stream: Stream, block: Block) -> "ProxyVolume | Future[ProxyVolume]":
        self._coming = {key: future for key, future in self._coming.items() if not future.done()}
        if kept := stream.kept(block, self._picture):
            return kept
        if (stream, block) not in self._coming:
            self._coming[stream, block] = self._threads.submit(stream.load, block, self._picture, self._go_on)
        return self._coming[stream, block]

    def stop(self) -> None:
        self._stopped.set()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _go_on(self, fraction: float) -> None:
        if self._stopped.is_set():
            raise Cancelled("cancelled")


def _launches(film: Film, region: Region, samples: Sequence[tuple[Launch, cl.Buffer]]) -> list[StateLaunch]:
    """Return launches of moderate size over the bands of the film that may see a region."""
    top, height = int(samples[0][0]["top"]), film.band_height
    first, end = max(region.window[1] - top, 0) // height, min(-((top - region.window[3]) // height), film.bands)
    most = max(MOST_RAYS // (height * (region.window[2] - region.window[0])), 1)
    return [
        StateLaunch(_with(launch, first_band=band), min(most, end - band), states)
        for launch, states in samples
        for band in range(first, end, most)
    ]


def _with(launch: Launch, **fields: Any) -> Launch:
    changed = launch.copy()
    for name, value in fields.items():
        changed[name] = value
    return changed
