"""Turning the slices to the planes in which a scan was acquired."""

import numpy as np

from volview.fitting.slices import acquired_axes
from volview.interaction.document import Document


def snap_to_acquisition(document: Document) -> None:
    """Turn the slices to the active layer's own grid, and move the crosshair to the nearest centre of its voxels."""
    affine = document.facts.affine(document.layer)
    upright = document.scene.reference_layer.volume.about.upright_axes
    axes, voxel = acquired_axes(affine, upright), np.rint(np.linalg.solve(affine, [*document.state.crosshair, 1]))
    document.set_crosshair(affine[:3] @ voxel, None if np.allclose(axes, upright, atol=1e-6) else axes)
