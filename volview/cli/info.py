"""List the volumes in a file or folder, and describe the main or selected one."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from volview.cli.inputs import add_input_options, reading_options
from volview.cli.progress_bar import progress_bar
from volview.errors import VolviewError
from volview.urls import Url, is_url

if TYPE_CHECKING:
    from volview.volume import Volume


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview info`."""
    parser.add_argument("input", help="a file, a folder, an archive, a quoted pattern or a URL")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_input_options(parser)


def run(options: argparse.Namespace) -> None:
    """Print the list of volumes and the description."""
    from volview.readers import choose, find_volumes
    from volview.readers.formats import object_reader

    if not is_url(options.input) and object_reader(Path(options.input).expanduser()):
        print(_object_report(options))
        return
    with progress_bar("Searching") as progress:
        sources = find_volumes(options.input, progress=progress, **reading_options(options))
    main, chosen = choose(sources), choose(sources, options.select, options.input)
    entries: list[dict[str, Any]] = [
        {"number": number, "name": each.name, "main": each is main, "shape": each.shape, "frames": each.frames}
        for number, each in enumerate(sources, 1)
    ]
    entry = entries[sources.index(chosen)]
    try:
        with progress_bar("Loading") as progress:
            entry |= details_of(chosen.load(progress))
    except VolviewError:
        # The list still tells the user what else there is to select.
        if len(entries) > 1 and not options.json:
            print(_table(entries))
        raise
    if options.json:
        path = Url.of(options.input) if is_url(options.input) else options.input
        print(json.dumps({"path": path, "volumes": entries}, indent=2))
    else:
        print(f"{_table(entries)}\n\n{_description(entry)}")


def _object_report(options: argparse.Namespace) -> str:
    """Return the description of a mesh, of tracts or of points."""
    from volview.io.object_files import load_object
    from volview.scene.objects import counts_of, description_of

    for name, value in {"select": options.select, **reading_options(options)}.items():
        if value or (name == "select" and value == 0):
            raise VolviewError(f"--{name} does not apply to triangles, spheres or tubes")
    shown = load_object(options.input)
    ends = [*zip(shown.own_points.min(axis=0).tolist(), shown.own_points.max(axis=0).tolist(), strict=True)]
    if options.json:
        entry = {"name": shown.name, "kind": shown.kind, **counts_of(shown), "bounds": ends}
        return json.dumps({"path": options.input, "volumes": [], "objects": [entry]}, indent=2)
    bounds = ", ".join(f"{axis} {low:.5g} to {high:.5g}" for axis, (low, high) in zip("xyz", ends, strict=True))
    return f"object  {shown.name}\nholds   {description_of(shown)}\nbounds  {bounds}"


def details_of(volume: "Volume") -> dict[str, Any]:
    """Return what `volview info --json` reports of a loaded volume."""
    from volview.volume import StreamedVoxels

    about, voxels = volume.about, volume.voxels()
    levels = []
    if isinstance(voxels, StreamedVoxels):
        levels = [
            {"shape": level.shape, "in_file": level in voxels.own_levels}
            for level in voxels.levels("mask" if about.kind == "labels" else "mean")
        ]
    span, is_exact = _value_range(volume)
    return {
        "shape": volume.shape,
        "frames": volume.frames,
        "kind": about.kind,
        "modality": about.modality,
        "spacing": volume.spacing.tolist(),
        "length_unit": about.length_unit,
        "axes": _axes(volume) if about.anatomical else None,
        "affine": volume.affine.tolist(),
        "range": span,
        "range_is_exact": is_exact,
        "units": about.units,
        "window": about.window,
        "bytes": volume.nbytes,
        "streamed": bool(levels),
        "levels": levels,
        "labels": {value: {"name": label.name, "color": label.color} for value, label in about.labels.items()},
        "notes": about.notes,
    }


def _axes(volume: "Volume") -> str:
    """Return the letters of the patient's sides toward which the three indices grow, such as "LPS"."""
    edges = volume.affine[:3, :3].T
    return "".join(("LPI", "RAS")[int(edge[abs(edge).argmax()] > 0)][abs(edge).argmax()] for edge in edges)


def _value_range(volume: "Volume") -> tuple[list[float] | None, bool]:
    """Return the first frame's range of values, without empty space, and whether every voxel was read."""
    import numpy as np

    from volview.volume import DenseVoxels, SparseVoxels

    voxels, is_exact = volume.voxels(), True
    parts: Iterable[Any]
    scale, offset, padding = (1.0, 0.0, None)
    if isinstance(voxels, SparseVoxels):
        parts = [voxels.leaves, np.array([voxels.background]), *(tiles.values for tiles in voxels.tiles)]
    else:
        scale, offset, padding = voxels.scale, voxels.offset, voxels.padding
        if isinstance(voxels, DenseVoxels):
            parts = voxels.stored.T
        else:
            stored, is_exact = voxels.sample_blocks("labels" if volume.about.kind == "labels" else "mean")
            parts = (voxels.dense(part).stored for part in stored)
    ends = [float(end) * scale + offset for part in parts for end in _ends_of(part, padding)]
    return [min(ends), max(ends)] if ends else None, is_exact


def _ends_of(stored: Any, padding: float | None) -> list[Any]:
    """Return the least and the greatest value that is neither padding, NaN nor infinite, if there is any."""
    import numpy as np

    ends = [stored.min(), stored.max()] if stored.size else []
    if padding in ends or not np.isfinite(ends).all():
        return _ends_of(stored[np.isfinite(stored) & (stored != (np.nan if padding is None else padding))], None)
    return ends


def _by(numbers: Any) -> str:
    return " x ".join(f"{number:.4g}" if isinstance(number, float) else str(number) for number in numbers or ())


def _table(entries: list[dict[str, Any]]) -> str:
    width = max(len(entry["name"]) for entry in entries)
    rows = []
    for entry in entries:
        frames = f"{entry['frames']} frames" if entry["frames"] > 1 else ""
        main = "(main)" if entry["main"] and len(entries) > 1 else ""
        facts = "  ".join(filter(None, [_by(entry["shape"]), frames, main]))
        rows.append(f"{entry['number']:>3}  {entry['name']:<{width}}  {facts}".rstrip())
    return "\n".join(rows)


def _description(entry: dict[str, Any]) -> str:
    values = "{:.6g} to {:.6g} ".format(*entry["range"]) + entry["units"] if entry["range"] else "none"
    values = values.strip() + ("" if entry["range_is_exact"] else ", in an overview")
    levels = (_by(level["shape"]) + ("" if level["in_file"] else " (made when needed)") for level in entry["levels"])
    rows = {
        "volume": entry["name"],
        "kind": f"{entry['modality']} {entry['kind']}",
        "voxel": f"{_by(entry['spacing'])} {entry['length_unit']}",
        "axes": entry["axes"] or "no anatomical frame",
        "values": values,
        "memory": f"{entry['bytes'] / 2**20:.1f} MiB a frame" + ", so it is streamed" * entry["streamed"],
        "levels": ("\n" + " " * 8).join(levels),
        "labels": ", ".join(f"{value} {label['name']}" for value, label in entry["labels"].items()),
    }
    return "\n".join(f"{name:<7} {text.strip()}" for name, text in rows.items() if text)
