"""Tables as spreadsheets save them, with any delimiter and perhaps rows above the header, and as they open safely."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from volview.errors import VolviewError
from volview.files import written_whole

DELIMITERS = ",;\t|"
Row = tuple[int, list[str]]  # the number of its first line, and its cells
Cell = str | int | float | Decimal
# Where a spreadsheet may start a cell: some split at semicolons or tabs, whatever the quotes say.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")


@dataclass(frozen=True)
class Table:
    """The rows under a header.

    Attributes:
        header: The cells of the header, as they are written.
        columns: The caller's name for each cell of the header, or "" for one that it does not know.
        rows: The rows that are not empty.
    """

    header: list[str]
    columns: list[str]
    rows: list[Row]

    def named(self, cells: list[str]) -> dict[str, str]:
        """Return a row's cell for each known column."""
        if any(cells[len(self.header) :]):
            raise VolviewError("it has more cells than the header; put quotes around text that holds the delimiter")
        return dict.fromkeys(self.columns, "") | dict(zip(self.columns, cells, strict=False))


def key_of(heading: str) -> str:
    """Return a heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()


def rows_in(text: str, delimiter: str) -> list[Row]:
    """Return the rows that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, [cell.strip().lstrip("\ufeff") for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise VolviewError(f"line {line}: {error}") from None
    return [row for row in rows if any(row[1])]


def find_table(text: str, names: Mapping[str, str], required: Collection[str]) -> Table | None:
    """Return the table under the first row that has the `required` columns. `names` has a name for each `key_of`.

    The delimiter is the one that gives that row the most cells.
    """
    found = []
    for delimiter in DELIMITERS:
        rows = rows_in(text, delimiter)
        for at, (_, header) in enumerate(rows):
            columns = [names.get(key_of(cell), "") for cell in header]
            if {*required} <= {*columns}:
                found.append((columns, rows[at:]))
                break
    if not found:
        return None
    columns, rows = max(found, key=lambda each: len(each[0]))
    (_, header), (last_line, last_cells) = rows[0], rows[-1]
    if "\n" in "".join(last_cells) and text.split("\n", last_line - 1)[-1].count('"') % 2:
        raise VolviewError(f"line {last_line}: a quote is not closed, and would take in all the rows after it")
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise VolviewError(f"more than one column gives the {name}")
    return Table(header, columns, [row for row in rows if row[1] != header])


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    """Return rows as CSV. Text that a spreadsheet would run gets a ' before it, and NaN is an empty cell."""
    csv.writer(text := io.StringIO()).writerows(map(_cell_text, row) for row in rows)
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Iterable[Cell]]) -> None:
    """Write `csv_text` to a file, in UTF-8."""
    with written_whole(path) as draft:
        draft.write_bytes(csv_text(rows).encode(errors="backslashreplace"))


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:z.10g}" if math.isfinite(cell) else ""
    return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else str(cell)
