"""Scans for batches, and tasks that worker processes can import."""

import csv
import os
import signal
import threading
import time
import warnings
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np

from volview.cli.info import details_of
from volview.errors import VolviewError, VolviewWarning
from volview.volume.budget import memory_budget


def write_ball(path, radius=6.0, spacing=1.0):
    """16³ voxels from 0 to 200."""
    distance = np.linalg.norm(np.indices((16, 16, 16)) - 8, axis=0)
    voxels = np.clip((radius - distance) * 100, 0, 200).astype(np.int16)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(voxels, np.diag([spacing, spacing, spacing, 1])), path)


def report_in(folder):
    with Path(folder, "report.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def telltale_facts(volume):
    """The units say which thread read the scan. Voxels of 3 mm end the process, and those of 2 mm get a note."""
    if volume.spacing[0] == 3:
        os._exit(3)
    if volume.spacing[0] == 2:
        volume.about = replace(volume.about, notes=("a note",))
    return details_of(volume) | {"units": "main" if threading.current_thread() is threading.main_thread() else "other"}


def misbehave(renderer, item):
    """Gives a number's square with its process and renderer, or does what a word says."""
    if item == "die":
        os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
    elif item == "hang":
        time.sleep(600)
    elif item == "refuse":
        raise VolviewError("no\nthank you")
    elif item == "budget":
        return memory_budget()
    elif item == "divide":
        return 1 / 0
    elif item == "chatter":
        print("not an answer")
        warnings.warn("mind this", VolviewWarning, stacklevel=1)
        return "chattered"
    elif isinstance(item, Path):  # dies the first time
        if not item.exists():
            item.touch()
            os._exit(3)
        return "survived"
    return item**2, os.getpid(), id(renderer)
