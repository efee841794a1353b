"""Rendering a sequence of scenes and encoding it as a movie."""

from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from volview.errors import VolviewError
from volview.files import check_not_inputs
from volview.io.inputs import files_of as inputs_of
from volview.io.movie_files import Frame, check_movie_output, encoder, files_of
from volview.mistakes import explains_mistakes
from volview.movies.distributed import FrameSettings, distributed_frames
from volview.movies.sequence import DEFAULT_FPS, SceneSequence
from volview.progress import Progress, unwatched
from volview.rendering.renderer import Renderer, checked_size
from volview.rendering.stopping import Limits
from volview.scene.scene import Scene


@explains_mistakes
def save_movie(
    scenes: Sequence[Scene],
    path: str | Path,
    size: tuple[int, int] = (1024, 1024),
    samples: int | None = None,
    seed: int = 0,
    *,
    fps: float | None = None,
    seconds: float | None = None,
    noise: float | None = None,
    device: str | int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unwatched,
) -> list[Path]:
    """Render each scene as one frame, and write the frames as a movie.

    Args:
        scenes: The scenes from `turntable`, `keyframes`, `slice_sweep` or `time_series`, or any list of scenes.
        path: The file, whose name ends in `.mp4`, `.webp` or `.gif`; in `.html` for a page that is turned by
            dragging; or in `.png` for a numbered file for each frame.
        size: The width and height in pixels.
        samples: The most samples for each pixel of a frame, as in `Renderer.render`.
        seed: Chooses the random numbers. All frames share it and reuse light, so that they do not flicker.
        fps: Frames a second. The default is 25, or 10 for a time series.
        seconds: The longest time to spend on the samples of each frame.
        noise: The root mean square error, from 0 to 1, that is good enough for each frame.
        device: A number or part of a name from `volview devices`, or `gpu` or `cpu`.
        jobs: The number of worker processes. By default this process renders the frames itself.
        scheduler: The address of a Dask scheduler whose workers render the frames.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.

    Returns:
        The files that were written.
    """
    path, settings = Path(path), FrameSettings(checked_size(size), samples, seed, seconds, noise)
    fps = getattr(scenes, "fps", DEFAULT_FPS) if fps is None else fps
    check_movie_output(path, settings.size, fps)
    if not scenes:
        raise VolviewError("a movie needs at least one scene")
    Limits(samples, seconds, noise)  # checks the limits before any worker starts
    files = files_of(path, len(scenes))
    inputs = (
        scenes.inputs if isinstance(scenes, SceneSequence) else {file for each in scenes for file in inputs_of(each)}
    )
    check_not_inputs(files, inputs)
    frames = (
        distributed_frames(scenes, settings, path.parent, jobs=jobs, scheduler=scheduler, device=device)
        if scheduler or jobs not in (None, 1)
        else _local_frames(scenes, settings, device)
    )
    with encoder(path, settings.size, fps, len(scenes)) as add, ThreadPoolExecutor(1) as thread, closing(frames):
        encoding: Future[None] = thread.submit(lambda: None)
        for number, frame in enumerate(frames, 1):
            encoding.result()
            encoding = thread.submit(add, frame)
            progress(number / len(scenes))
        encoding.result()
    return files


def _local_frames(
    scenes: Sequence[Scene], settings: FrameSettings, device: str | int | None
) -> Generator[Frame, None, None]:
    renderer = Renderer.for_scene(scenes[0], device)
    return (settings.frame(renderer, scene) for scene in scenes)
