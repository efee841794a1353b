"""The one place where whatever a reader raises becomes a line that names the file."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from volview.errors import Cancelled, VolviewError, VolviewWarning
from volview.progress import Progress
from volview.readers.source import Source
from volview.urls import Url
from volview.volume import Volume


class FileError(VolviewError):
    """An error that already names its file."""


class LeftOutWarning(VolviewWarning):
    """One of the files in a folder or an archive cannot be read, and the others were."""


@contextmanager
def blaming(path: Path | Url) -> Iterator[None]:
    """Turn any error in the block into a one-line `FileError` that names `path`."""
    try:
        yield
    except (Cancelled, FileError, VolviewWarning):
        raise
    except Exception as error:
        cause = " ".join(_cause(error).split())
        named = isinstance(error, VolviewError) and cause.startswith((str(path), path.name))
        raise FileError(cause if named else f"{path}: {cause}") from error


def guarded(source: Source, guard: Callable[[], AbstractContextManager[None]]) -> Source:
    """Return the source with every read wrapped in `guard()`, those of later frames too."""

    def read(progress: Progress) -> Volume:
        with guard():
            volume = source.read(progress)
        volume.guard_reads(guard)
        return volume

    return replace(source, read=read)


def _cause(error: Exception) -> str:
    if isinstance(error, VolviewError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot read {Path(str(error.filename)).name if error.filename else 'it'}: {error.strerror}"
    return f"the file is damaged or not what its name says ({str(error)[:200] or type(error).__name__})"
