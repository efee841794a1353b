"""Writing movie files, a frame at a time and atomically."""

import base64
import math
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from importlib.util import find_spec
from io import BytesIO
from itertools import chain, count, pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError, VolviewWarning
from volview.files import move_over, written_whole
from volview.io.image_files import check_output, is_opaque, over_white, write_image
from volview.leftovers import temporary_folder

if TYPE_CHECKING:
    from PIL.Image import Image

Frame = NDArray[np.uint8]
Add = Callable[[Frame], None]
Size = tuple[int, int]
_FASTEST = {".mp4": 240, ".webp": 90, ".gif": 50, ".html": 240, ".png": np.inf}  # browsers slow down what is faster
_SLOWEST = 0.01
_PALETTE_PIXELS = 2**17
_MOST_PAGE_BYTES = 500e6


def check_movie_output(path: Path, size: Size, fps: float) -> None:
    """Refuse a name, size in pixels or frame rate that cannot be written, before a long render."""
    suffix = path.suffix.lower()
    if suffix not in _FASTEST:
        raise VolviewError(f"cannot write {path}: a movie's name must end in one of {', '.join(_FASTEST)}")
    if not _SLOWEST <= fps <= _FASTEST[suffix]:
        raise VolviewError(
            f"cannot write {path} at {fps:g} frames a second: from {_SLOWEST} to {_FASTEST[suffix]} work"
        )
    if suffix in (".webp", ".html"):
        check_output(path.with_suffix(".webp"), size=size)
    if suffix == ".mp4" and (size[0] % 2 or size[1] % 2):
        raise VolviewError(f"cannot write {path}: an MP4's width and height must be even, not {size[0]}x{size[1]}")
    if suffix == ".mp4" and not find_spec("av"):
        raise VolviewError("MP4 needs PyAV: pip install '.[mp4]' in volview's folder, or write .webp, .gif or .png")


def files_of(path: Path, frames: int) -> list[Path]:
    """Return the files that a movie is written to. `spin.png` stands for `spin_0000.png` and so on."""
    if path.suffix.lower() != ".png":
        return [path]
    return [path.with_stem(f"{path.stem}_{number:0{max(4, len(str(frames - 1)))}}") for number in range(frames)]


def encoder(path: Path, size: Size, fps: float, frames: int) -> AbstractContextManager[Add]:
    """Return a context that writes a movie, and yields the function that takes each frame's straight RGBA.

    Args:
        path: The file, whose suffix chooses the format.
        size: The width and height in pixels.
        fps: The frames a second.
        frames: How many frames will be given.
    """
    if path.suffix.lower() == ".png":
        return _numbered(path, frames)
    return {".mp4": _mp4, ".webp": _webp, ".gif": _gif, ".html": _page}[path.suffix.lower()](path, size, fps)


def _durations(fps: float, ticks_a_second: int) -> Iterator[int]:
    """Yield each frame's duration in whole ticks, rounded so that their sum does not drift."""
    return (end - start for start, end in pairwise(round(number * ticks_a_second / fps) for number in count()))


@contextmanager
def _numbered(path: Path, frames: int) -> Iterator[Add]:
    files, beyond = files_of(path, frames), files_of(path, frames + 1)[-1]
    with written_whole(files[0]) as first, temporary_folder(path.parent) as folder:
        drafts = [folder / file.name for file in files]
        waiting = iter(drafts)
        yield lambda frame: write_image(next(waiting), frame)
        for draft, file in zip(drafts, [first, *files[1:]], strict=True):
            move_over(draft, file.resolve())
    if beyond.exists():
        warnings.warn(f"{beyond} and the frames after it are left from a longer movie", VolviewWarning, stacklevel=1)


@contextmanager
def _mp4(path: Path, size: Size, fps: float) -> Iterator[Add]:
    import av

    try:
        with (
            written_whole(path) as draft,
            av.open(str(draft.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as container,
        ):
            # Players guess the colours of a movie that does not state them, and they guess differently.
            colors = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "iec61966-2-1"}
            rate = Fraction(fps).limit_denominator(1001)
            stream = container.add_stream("libx264", rate, {"crf": "15", "preset": "veryfast", **colors})
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
            container.start_encoding()

            def add(frame: Frame) -> None:
                picture = (
                    av.VideoFrame.from_numpy_buffer(frame, "rgba")
                    if is_opaque(frame)
                    else av.VideoFrame.from_ndarray(np.asarray(over_white(frame)), "rgb24")
                )
                container.mux(stream.encode(picture.reformat(format="yuv420p", dst_colorspace="ITU709")))

            yield add
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise VolviewError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _gif(path: Path, size: Size, fps: float) -> Iterator[Add]:
    """Write a GIF frame by frame. Pillow's `save_all` would hold every frame."""
    from PIL import GifImagePlugin, Image

    durations = _durations(fps, 100)
    with written_whole(path) as draft, draft.open("wb") as stream:
        stream.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])

        def add(frame: Frame) -> None:
            image = _with_palette(over_white(frame))
            stream.writelines(GifImagePlugin.getdata(image, duration=10 * next(durations), include_color_table=True))

        yield add
        stream.write(b";")


def _with_palette(image: "Image") -> "Image":
    """Return the image with a palette, exact for up to 256 colours. With more, the background stays exact."""
    from PIL import Image

    if image.getcolors(256):
        return image.quantize(256, Image.Quantize.MAXCOVERAGE)
    step = math.ceil(math.sqrt(image.width * image.height / _PALETTE_PIXELS))
    some = image.resize((math.ceil(image.width / step), math.ceil(image.height / step)), Image.Resampling.NEAREST)
    mapped = image.quantize(palette=some.quantize(255), dither=Image.Dither.NONE)
    pixels = np.asarray(image.convert("RGBX")).view(np.uint32)[..., 0]
    numbers = Image.fromarray(np.where(pixels == pixels[0, 0], np.uint8(255), np.asarray(mapped)))
    numbers.putpalette(bytes(mapped.getpalette() or ())[:765].ljust(765, b"\0") + pixels[0, 0].tobytes()[:3])
    return numbers


@contextmanager
def _webp(path: Path, size: Size, fps: float) -> Iterator[Add]:
    """Write an animated WebP, in which each frame is a still picture's chunks under a frame header."""
    from PIL import Image

    def chunk(kind: bytes, data: bytes) -> bytes:
        return kind + struct.pack("<I", len(data)) + data

    durations, sides = _durations(fps, 1000), b"".join((side - 1).to_bytes(3, "little") for side in size)
    animated_with_alpha, without_blending = b"\x12\0\0\0", b"\x02"
    with written_whole(path) as draft, draft.open("wb") as stream:
        stream.write(b"RIFF\0\0\0\0WEBP" + chunk(b"VP8X", animated_with_alpha + sides) + chunk(b"ANIM", bytes(6)))

        def add(frame: Frame) -> None:
            Image.fromarray(frame).save(still := BytesIO(), "webp", quality=90, method=2)
            data = still.getvalue()[12:]
            data = data[18:] if data.startswith(b"VP8X") else data
            header = bytes(6) + sides + next(durations).to_bytes(3, "little") + without_blending
            stream.write(chunk(b"ANMF", header + data))
            if stream.tell() >= 2**32:
                raise VolviewError(f"cannot write {path}: a WebP file holds at most 4 GB")

        yield add
        length = stream.tell() - 8
        stream.seek(4)
        stream.write(struct.pack("<I", length))


@contextmanager
def _page(path: Path, size: Size, fps: float) -> Iterator[Add]:
    """Write a page that holds the frames as pictures, and steps through them when it is dragged."""
    from PIL import Image

    page, script = (Path(__file__).with_name(f"movie_page.{kind}").read_text("utf-8") for kind in ("html", "js"))
    before, after = page.replace("/* movie_page.js */", script).split("{}", 1)
    separators = chain([""], repeat(","))
    with written_whole(path) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.write(f'{before}{{"fps": {float(fps)}, "frames": [')

        def add(frame: Frame) -> None:
            Image.fromarray(frame).save(still := BytesIO(), "webp", quality=85, method=2)
            stream.write(f'{next(separators)}\n"{base64.b64encode(still.getvalue()).decode()}"')
            if stream.tell() > _MOST_PAGE_BYTES:
                raise VolviewError(f"cannot write {path}: browsers fail on a page of more than 500 MB; write .mp4")

        yield add
        stream.write("]}" + after)
