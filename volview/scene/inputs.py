"""Keeping an output from replacing a file that its scene was read from."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from volview.errors import VolviewError
from volview.readers.folders import numbered_runs
from volview.scene.scene import Scene
from volview.volume import Volume


def check_not_inputs(outputs: Iterable[Path], scene: Scene, others: Iterable[str | Path] = ()) -> None:
    """Refuse a volume, a mask, a slice of either, a panorama, or one of the `others`."""
    taken = {_identity(output): output for output in outputs if os.path.exists(output)}  # noqa: PTH110 (never raises)
    if not taken:
        return
    volumes = [holder.volume for layer in scene.layers for holder in (layer, *layer.masks)]
    panoramas = filter(None, (getattr(light, "image", None) for light in scene.lights or ()))
    for each in [*(file for volume in volumes for file in _files_of(volume)), *panoramas, *others]:
        if os.path.exists(each) and (output := taken.get(_identity(Path(each)))):  # noqa: PTH110
            raise VolviewError(f"{output} is the input; choose another name for the output")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _files_of(volume: Volume) -> list[Path]:
    """A picture that was saved among a folder's slices can be saved again.

    The slices are its commonest kind of file, and unless they are DICOM any numbered pictures too.
    """
    if not volume.origin:
        return []
    if not (place := volume.origin.path).is_dir():
        return [place] if place.exists() else list(place.parent.glob(place.name))
    files = list(place.iterdir())
    commonest = dict(Counter(file.suffix for file in files).most_common(1))
    runs = [] if volume.about.modality else [run for run in numbered_runs(files).values() if len(run) > 1]
    return [*(file for file in files if file.suffix in commonest), *(file for run in runs for file in run)]
