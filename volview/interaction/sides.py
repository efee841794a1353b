"""The names of a scene's sides and unit. Anatomy is named only where the reference layer's file states it."""

import numpy as np

from volview.choices import SlicePlane, View
from volview.fitting.framing import aimed_camera
from volview.interaction.document import Document

_PLAIN_PLANES = {"axial": "Level", "coronal": "Front", "sagittal": "Side"}


def is_anatomical(document: Document) -> bool:
    """Return whether the open scene's orientation in the patient is known."""
    return document.is_open and document.scene.reference_layer.volume.about.anatomical


def length_unit(document: Document) -> str:
    """Return the scene's unit of length, or an empty string if that is not known."""
    return document.scene.reference_layer.volume.about.length_unit


def side_name(document: Document, side: View) -> str:
    """Return a side's anatomical name such as "anterior", or else the axis that points to it, such as "-y"."""
    if is_anatomical(document) or not document.is_open:
        return side
    toward = np.array(aimed_camera(document.scene.reference_layer.volume.about, side).position)
    axis = abs(toward).argmax()
    return f"{'+' if toward[axis] > 0 else '-'}{'xyz'[axis]}"


def side_letter(document: Document, side: View) -> str:
    """Return what a side's button says: "A" for anterior, or else an axis such as "-Y"."""
    name = side_name(document, side)
    return (name[0] if name == side else name).upper()


def plane_name(document: Document, plane: SlicePlane) -> str:
    """Return a plane's anatomical name such as "Axial", or else a plain one such as "Level"."""
    return plane.capitalize() if is_anatomical(document) else _PLAIN_PLANES[plane]
