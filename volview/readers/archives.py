"""Zip and tar archives, unpacked into a temporary folder that lasts as long as their volumes."""

import shutil
import tarfile
import tempfile
import warnings
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers import folders
from volview.readers.faults import FileError, guarded
from volview.readers.source import Source
from volview.volume import Origin

SUFFIXES = (".zip", ".tar", ".tgz")
MAX_BYTES = 2**35


class _Unpacked:
    def __init__(self, archive: Path) -> None:
        self.archive = archive
        self.folder = Path(tempfile.mkdtemp(prefix="volview-"), archive.name)  # a volume may be named after it
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder.parent, ignore_errors=True)
        self.folder.mkdir()

    def renamed(self, message: object) -> str:
        """The user knows the archive, not the temporary folder."""
        return str(message).replace(str(self.folder), str(self.archive))

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except FileError as error:
            raise FileError(self.renamed(error)) from error


def find(path: Path, progress: Progress, suv: bool) -> list[Source]:
    unpacked = _Unpacked(path)
    try:
        _unpack(path, unpacked.folder, part_of(progress, 0, 0.8))
        with unpacked.guard(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            files = folders.files_under(unpacked.folder)
            sources = folders.find(unpacked.folder, files, part_of(progress, 0.8, 1), suv)
    except BaseException:
        unpacked.remove()
        raise
    for warning in caught:
        warnings.warn(unpacked.renamed(warning.message), warning.category, stacklevel=2)
    return [replace(guarded(source, unpacked.guard), origin=_origin(source, unpacked)) for source in sources]


def _origin(source: Source, unpacked: _Unpacked) -> Origin:
    assert source.origin
    inner = source.origin.path.relative_to(unpacked.folder).parts
    return Origin(unpacked.archive, ": ".join(filter(None, ["/".join(inner), str(source.origin.select or "")])))


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    room = min(MAX_BYTES, shutil.disk_usage(folder).free)
    length, total = path.stat().st_size, 0
    with path.open("rb") as file:
        for count, (name, size, content) in enumerate(_members(path, file), 1):
            total += size
            if total > room or count > folders.MAX_FILES:
                raise VolviewError(f"it unpacks to more than {room:,} bytes or {folders.MAX_FILES:,} files")
            # Only plain files are written, under names that cannot lead out of the folder.
            parts = PurePosixPath(name.replace("\\", "/").replace(":", "_")).parts
            target = folder.joinpath(*(part for part in parts if part.strip("./ ")))
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as out:
                while chunk := content.read(2**22):
                    out.write(chunk)
                    progress(file.tell() / length)


def _members(path: Path, file: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as zipped:
            for entry in sorted(zipped.infolist(), key=lambda entry: entry.header_offset):
                if entry.flag_bits & 1:
                    raise VolviewError("the archive is encrypted; unpack it first")
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
    else:
        with tarfile.open(fileobj=file) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield member.name, member.size, stream
