"""How previews, quick slices and refined frames are rendered. All of this runs on the render thread."""

import time
from collections.abc import Iterator
from contextlib import suppress
from contextvars import copy_context

from volview.errors import Cancelled
from volview.interaction.scheduling.frames import Frame, RenderRequest
from volview.modes import DEFAULT_MODE
from volview.opencl.device import without_compiling
from volview.progress import Progress, part_of
from volview.rendering.renderer import Renderer

PREVIEW_SECONDS = 0.022
LIVE_SECONDS = 0.034  # of a preview with traced light
SHARPENING_SECONDS = 0.15  # of the first frame of such a mode at rest
PREVIEW_SCALES = (1, 0.75, 0.5, 0.35, 0.25)  # few, so that buffers and textures are used again
SLOWEST_HALF_SCALE = 0.08  # seconds; only beyond this is a preview coarser than half
SLICE_SECONDS = 0.05  # for which a streamed slice may wait for its detail


class Previewer:
    """The renderer of one viewport's previews, which adapts their resolution to what the last ones cost."""

    def __init__(self) -> None:
        self._costs = [0.05] * 5  # seconds at full size

    def render(self, renderer: Renderer, request: RenderRequest, progress: Progress) -> Frame:
        """Return a preview. That of a Monte Carlo mode is denoised, and reuses the light of the last frame."""
        scale, scene, started = self._scale(), request.unannotated, time.perf_counter()
        width, height = (max(round(side * scale), 1) for side in request.plan.size)
        budget = LIVE_SECONDS if request.plan.is_monte_carlo else None
        picture = renderer.render(
            scene.replace(denoise=True), (width, height), seconds=budget, progress=progress, coarse=True
        )
        seconds = time.perf_counter() - started
        # A frame with a budget uses it up. If it got whole samples, half of one would have done.
        needed = seconds / (2 * picture.samples if picture.samples > 1 else 1)
        self._costs = [*self._costs[1:], needed / scale**2]
        return request.frame(picture, seconds, is_preview=True)

    def first_frames(self, renderer: Renderer, request: RenderRequest, progress: Progress) -> Iterator[Frame]:
        """Yield the preview for a blank view. If its programs must be compiled, the scan alone is shown meanwhile."""
        frame, outside = None, copy_context()  # `progress` runs other requests, which may compile
        with without_compiling():
            frame = self.render(renderer, request, lambda fraction: outside.run(progress, fraction))
        if frame is None and (plain := _plainer(request)):
            yield self.render(renderer, plain, progress)
        yield frame or self.render(renderer, request, progress)

    def _scale(self) -> float:
        # The second quickest, as a picture is only ever delayed: by a new table or program, or by another process.
        cost = sorted(self._costs)[1]
        affordable = (
            scale
            for scale in PREVIEW_SCALES
            if cost * scale**2 <= (PREVIEW_SECONDS if scale > 0.5 else SLOWEST_HALF_SCALE)
        )
        return next(affordable, PREVIEW_SCALES[-1])


def _plainer(request: RenderRequest) -> RenderRequest | None:
    """Return the request for the first layer without traced light, whose program is usually cached, if that differs."""
    plan, shown = request.plan, [layer for layer in request.scene.layers if layer.visible]
    if not shown or not (len(shown) > 1 or plan.objects or plan.mode.is_monte_carlo):
        return None
    mode = DEFAULT_MODE if plan.mode.is_monte_carlo else request.scene.mode
    scene = request.scene.replace(layers=shown[:1], objects=(), mode=mode, camera=plan.camera, annotations=None)
    return RenderRequest.of(scene, plan.size, request.pixel_ratio)


def quick_slice(renderer: Renderer, request: RenderRequest, *, tries_detail: bool) -> Frame:
    """Return a slice without waiting for a streamed volume's file.

    Args:
        renderer: The render thread's renderer.
        request: The slice.
        tries_detail: Whether to try for full detail first, for `SLICE_SECONDS`. It is often still in memory from the
            last slice, and a coarse frame in between would flicker.
    """
    scene, size, started, picture = request.unannotated, request.plan.size, time.perf_counter(), None

    def within_time(_: float) -> None:
        if time.perf_counter() - started > SLICE_SECONDS:
            raise Cancelled("too slow")

    if tries_detail and renderer.streams(scene):
        with suppress(Cancelled):
            picture = renderer.render(scene, size, progress=within_time)
    return request.frame(picture or renderer.render(scene, size, coarse=True), time.perf_counter() - started)


def refinements(renderer: Renderer, request: RenderRequest, samples: int, progress: Progress) -> Iterator[Frame]:
    """Yield frames at full size with ever more samples for each pixel, up to `samples`."""
    scene, size, started, seconds = request.unannotated, request.plan.size, time.perf_counter(), 0.0
    if request.plan.is_denoised and not renderer.streams(scene):
        # The full size comes first, with the light of the previews, as a whole sample takes several times as long.
        sharpened = renderer.render(scene, size, seconds=SHARPENING_SECONDS, progress=part_of(progress, 0, 0))
        yield request.frame(sharpened, time.perf_counter() - started, is_preview=True)
    if request.plan.mode.is_monte_carlo:
        pictures = renderer.refine(scene, size, samples, progress=progress)
    elif renderer.streams(scene):  # each further sample would read the volume again
        pictures = renderer.refine(scene, size, 1, progress=progress)
    else:
        pictures = (renderer.render(scene, size, count, progress=progress) for count in sorted({1, samples}))
    for picture in pictures:
        if picture.samples == 1:
            seconds = time.perf_counter() - started
        yield request.frame(picture, seconds)
