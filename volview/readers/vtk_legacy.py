"""VTK's legacy .vtk files of structured points, as text or binary."""

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np

from volview.errors import VolviewError
from volview.readers.payload import CHUNK_BYTES, Part, Payload
from volview.readers.source import Source
from volview.readers.store import Store
from volview.readers.vtk_arrays import Array, Grid

_TYPES = {
    "i1": "char signed_char",
    "u1": "unsigned_char",
    "i2": "short",
    "u2": "unsigned_short",
    "i4": "int vtkidtype",
    "u4": "unsigned_int",
    "i8": "long vtktypeint64",
    "u8": "unsigned_long vtktypeuint64",
    "f4": "float",
    "f8": "double",
}
TYPES = {name: np.dtype(f">{code}") for code, names in _TYPES.items() for name in names.split()}
COMPONENTS = {"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "TENSORS6": 6, "GLOBAL_IDS": 1, "PEDIGREE_IDS": 1}
GEOMETRY = ("DIMENSIONS", "EXTENT", "SPACING", "ASPECT_RATIO", "ORIGIN", "DIRECTION")
MAX_LINE_BYTES = 2**12


def find(path: Path) -> list[Source]:
    """Return the sources of each array of numbers on the image's points or cells."""
    with path.open("rb") as file:
        if not file.readline(MAX_LINE_BYTES).lower().startswith(b"# vtk"):
            raise VolviewError("it does not start as a VTK file does")
        file.readline(MAX_LINE_BYTES)  # its title
        scanner = _Scanner(path, file)
        if (kind := " ".join(scanner.words()[1:]).upper()) != "STRUCTURED_POINTS":
            raise VolviewError(f"it holds {kind[:40] or 'no data'} of VTK, and not an image of structured points")
        arrays = list(scanner.arrays())
    return scanner.grid().sources(arrays, path.stem)


class _Scanner:
    """Goes through the sections of a file, and notes where the values of each lie."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file, self._stated = path, file, dict[str, list[float]]()
        self._is_binary = "".join(self.words()).upper() == "BINARY"
        self._on_cells: bool | None = None  # None among the arrays that belong to the whole image

    def words(self) -> list[str]:
        """Return the words of the next line that has some and is not an array's metadata, or none at the end."""
        in_metadata = False
        while line := self._file.readline(MAX_LINE_BYTES):
            words = line.decode(errors="replace").split()
            in_metadata = bool(words) and (in_metadata or words == ["METADATA"])
            if words and not in_metadata:
                return words
        return []

    def grid(self) -> Grid:
        """Return the grid that the lines so far describe."""
        stated = self._stated
        if not {"EXTENT", "DIMENSIONS"} & stated.keys():
            raise VolviewError("it is truncated or damaged: it has no DIMENSIONS")
        extent = stated.get("EXTENT") or [end for size in stated["DIMENSIONS"] for end in (0, size - 1)]
        spacing = stated.get("SPACING", stated.get("ASPECT_RATIO", [1, 1, 1]))
        return Grid([*map(int, extent)], spacing, stated.get("ORIGIN", [0, 0, 0]), stated.get("DIRECTION", np.eye(3)))

    def arrays(self) -> Iterator[Array]:
        """Yield the arrays from here to the end of the file."""
        count = 0
        while words := self.words():
            key, *rest = words[0].upper(), *words[1:]
            if key in GEOMETRY:
                self._stated[key] = [*map(float, rest)]
            elif key in ("POINT_DATA", "CELL_DATA"):
                self._on_cells, count = key == "CELL_DATA", int(rest[0])
            elif key == "SCALARS":
                before = self._file.tell()
                if "".join(self.words()[:1]).upper() != "LOOKUP_TABLE":
                    self._file.seek(before)
                yield from self._array(rest[0], rest[1], int(rest[2]) if rest[2:] else 1, count, is_active=True)
            elif key == "COLOR_SCALARS":
                yield from self._array(rest[0], "color", int(rest[1]), count, is_active=True)
            elif key == "LOOKUP_TABLE":
                self._skip("color", 4 * int(rest[1]))
            elif key == "TEXTURE_COORDINATES":
                self._skip(rest[2].lower(), int(rest[1]) * count)
            elif key in COMPONENTS:
                yield from self._array(rest[0], rest[1], COMPONENTS[key], count)
            elif key == "FIELD":
                for _ in range(int(rest[1])):
                    if (words := self.words()) != ["NULL_ARRAY"]:
                        yield from self._array(words[0], words[3], int(words[1]), int(words[2]))
            else:
                raise VolviewError("it is damaged: a section is unknown, or an array is longer than its header says")

    def _array(self, name: str, kind: str, components: int, count: int, is_active: bool = False) -> Iterator[Array]:
        """Step over an array, and yield it if it is a volume."""
        start, kind = self._file.tell(), kind.lower()
        self._skip(kind, components * count)
        if self._on_cells is not None and kind in (*TYPES, "color"):
            if count != (needed := self.grid().count(self._on_cells)):
                raise VolviewError(f"an array has {count:,} values, but its dimensions need {needed:,}")
            store = partial(self._store, Part(self._path, start, end=self._file.tell()), kind)
            yield Array(unquote(name), self._on_cells, components, is_active, store)

    def _store(self, part: Part, kind: str, shape: Sequence[int]) -> Store:
        dtype: np.dtype[Any] = TYPES.get(kind, np.dtype("u1" if self._is_binary else "f4"))
        store = Payload([part], "raw" if self._is_binary else "text", dtype, shape, has_footer=True).store()
        if kind == "color" and not self._is_binary:  # as text, bytes are written as fractions
            return store.converted(lambda values: np.rint(values.clip(0, 1) * 255).astype(np.uint8), np.uint8)
        return store

    def _skip(self, kind: str, count: int) -> None:
        if kind not in (*TYPES, "color", "bit", "string") or not 0 <= count <= 8 * self._path.stat().st_size:
            raise VolviewError(f"it is truncated or damaged: it cannot hold {count:,} values of type {kind[:20]!r}")
        if kind == "string":
            for _ in range(count):
                self._skip_string()
        elif self._is_binary:
            self._file.seek(-(-count // 8) if kind == "bit" else count * TYPES.get(kind, np.dtype("u1")).itemsize, 1)
        else:
            self._skip_words(count)

    def _skip_string(self) -> None:
        if not self._is_binary:
            self._file.readline()
            return
        first = self._file.read(1)[0]  # its two highest bits say how many bytes the length takes
        length = bytes([first & 63]) + self._file.read((8 >> (first >> 6)) - 1)
        self._file.seek(int.from_bytes(length, "big"), 1)

    def _skip_words(self, count: int) -> None:
        while count and (text := self._file.read(CHUNK_BYTES)):
            text += self._rest_of_word(text)
            if (held := len(text.split())) >= count:
                last = next(itertools.islice(re.finditer(rb"\S+\s?", text), count - 1, None))
                self._file.seek(last.end() - len(text), 1)
            count = max(count - held, 0)

    def _rest_of_word(self, text: bytes) -> bytes:
        rest = b""
        while not (rest or text)[-1:].isspace() and len(rest) < MAX_LINE_BYTES and (letter := self._file.read(1)):
            rest += letter
        return rest
