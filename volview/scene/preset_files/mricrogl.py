"""MRIcroGL's .clut colour tables."""

import numpy as np

from volview.errors import VolviewError
from volview.scene.curves import in_order
from volview.scene.preset_files.foreign import ForeignPreset, found_at, numbered_lines, numbers_in


def read(text: str) -> list[tuple[str, ForeignPreset]]:
    entries = _entries(text)

    def numbers(key: str, count: int = 1, most: float | None = None) -> list[float]:
        if key not in entries:
            raise VolviewError(f"{entries.get('numnodes', ['line 1'])[0]}: the table has no {key}")
        place, value = entries[key]
        with found_at(f"{place}: {key}"):
            found = numbers_in(value.split("|"), count)
            if most and not 0 <= min(found) <= max(found) <= most:
                raise VolviewError(f"numbers here run from 0 to {most}")
            return found

    count = max(int(numbers("numnodes", most=256)[0]), 1)
    rows = [numbers(f"nodeintensity{node}", 1, 255) + numbers(f"nodergba{node}", 4, 255) for node in range(count)]
    low, high = (numbers(key)[0] if key in entries else 0 for key in ("min", "max"))
    nodes = np.array(rows) / 255
    if low != high:
        nodes[:, 0] = low + nodes[:, 0] * (high - low)
    nodes = in_order(nodes)
    return [
        ("", ForeignPreset(nodes[:, [0, 4]], nodes[:, :4], unit_in_voxels=True, tails=0.1 if low == high else None))
    ]


def _entries(text: str) -> dict[str, tuple[str, str]]:
    """Each key's place and value. Unlike configparser, this remembers the lines."""
    entries = {}
    for place, line in numbered_lines(text):
        key, equals, value = line.partition("=")
        if line[0] not in "[;#":
            if not equals:
                raise VolviewError(f"{place}: expected NAME=VALUE")
            entries[key.strip().lower()] = place, value
    return entries
