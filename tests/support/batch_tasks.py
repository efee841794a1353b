"""Scans for batches, and tasks that worker processes can import."""

import csv
import os
import signal
import time
import warnings
from pathlib import Path

import nibabel
import numpy as np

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
