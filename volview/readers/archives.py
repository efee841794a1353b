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

from volview import leftovers
from volview.choices import InSuv
from volview.errors import VolviewError
from volview.progress import Progress, part_of
from volview.readers import folders
from volview.readers.errors import FileError, guarded
from volview.readers.source import Source
from volview.volume import Origin

MAX_BYTES = 2**35
Members = Iterator[tuple[str, int, IO[bytes]]]  # the name, size and content of each plain file


class _Unpacked:
    """The temporary folder of one archive, which is removed when nothing refers to this object."""

    def __init__(self, archive: Path) -> None:
        self.archive = archive
        top = leftovers.register(Path(tempfile.mkdtemp(prefix="volview-")))
        self.folder = top / archive.name  # a volume may be named after it
        self.remove = weakref.finalize(self, leftovers.remove, top)
        self.folder.mkdir()

    def renamed(self, message: object) -> str:
        """Return a message with the archive's path in place of the temporary folder's, which the user does not know."""
        return str(message).replace(str(self.folder), str(self.archive))

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Make the block's errors name the archive."""
        try:
            yield
        except FileError as error:
            raise FileError(self.renamed(error)) from error


def find(path: Path, progress: Progress, suv: InSuv) -> list[Source]:
    """Unpack an archive, and return the sources in it."""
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
    return [
        replace(guarded(source, unpacked.guard), origin=_origin(source, unpacked), files=(path,)) for source in sources
    ]


def _origin(source: Source, unpacked: _Unpacked) -> Origin:
    """Return the origin that finds a source again: the archive, with the member's path as the selector."""
    assert source.origin
    assert isinstance(source.origin.path, Path)
    inner = source.origin.path.relative_to(unpacked.folder).parts
    return Origin(unpacked.archive, ": ".join(filter(None, ["/".join(inner), str(source.origin.select or "")])))


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    """Write an archive's plain files into a folder, within limits on their size and number."""
    room = min(MAX_BYTES, shutil.disk_usage(folder).free)
    length, total = path.stat().st_size, 0
    with path.open("rb") as file:
        for count, (name, size, content) in enumerate(_members(file), 1):
            total += size
            if total > room or count > folders.MAX_FILES:
                raise VolviewError(f"it unpacks to more than {room:,} bytes or {folders.MAX_FILES:,} files")
            # Only plain files are written, under names that cannot lead out of the folder.
            parts = PurePosixPath(name.replace("\\", "/").replace(":", "_")).parts
            target = folder.joinpath(*(part for part in parts if part.strip("./ ")))
            for parent in reversed(target.relative_to(folder).parents[:-1]):  # never `folder`, once that is removed
                (folder / parent).mkdir(exist_ok=True)
            with target.open("wb") as out:
                while chunk := content.read(2**22):
                    out.write(chunk)
                    progress(file.tell() / length)


def _members(file: IO[bytes]) -> Members:
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    return _zipped(file) if is_zip and zipfile.is_zipfile(file) else _in_tar(file)


def _zipped(file: IO[bytes]) -> Members:
    """Yield a zip file's members. `zipfile` compares each one's checksum on reaching its end."""
    with zipfile.ZipFile(file) as zipped:
        entries = sorted(zipped.infolist(), key=lambda entry: entry.header_offset)
        # A damaged length in the directory takes the entries after it for a comment or a name.
        if any(b"PK\x01\x02" in each.comment + each.extra + each.orig_filename.encode() for each in entries):
            raise VolviewError("the archive's directory is damaged")
        for entry in entries:
            if entry.flag_bits & 1:
                raise VolviewError("the archive is encrypted; unpack it first")
            with zipped.open(entry) as content:  # which compares the two copies of its name
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, content


def _in_tar(file: IO[bytes]) -> Members:
    """Yield a tar file's members, and refuse one that ends early."""
    file.seek(0)
    try:
        tar = tarfile.open(fileobj=file)  # noqa: SIM115
    except tarfile.ReadError:
        raise VolviewError("the archive is truncated or damaged, or neither zip nor tar") from None
    with tar:
        for member in tar:
            if member.isfile() and (stream := tar.extractfile(member)):
                yield member.name, member.size, stream
        # `tarfile` stops without a word at a header that is cut or damaged. A whole archive ends in zeros, and
        # reading those to their end also reaches the checksum of a compressed one.
        rest, zeros = tar.fileobj, 0
        assert rest
        while (block := rest.read(2**20)) and not block.strip(b"\0") and zeros < MAX_BYTES:
            zeros += len(block)
        if block or not zeros:
            raise VolviewError("the archive is truncated or damaged: its list of files does not reach its end")
