"""The commands that set how the slices lie, and their window."""

import numpy as np

from volview.fitting.slices import acquired_axes
from volview.fitting.windows import CT_WINDOWS
from volview.interaction.document import Document


def snap_to_acquisition(document: Document) -> None:
    """Turn the slices to the active layer's own grid, and move the crosshair to the nearest centre of its voxels."""
    affine = document.facts.affine(document.layer)
    upright = document.scene.reference_layer.volume.about.upright_axes
    axes, voxel = acquired_axes(affine, upright), np.rint(np.linalg.solve(affine, [*document.state.crosshair, 1]))
    document.set_crosshair(affine[:3] @ voxel, None if np.allclose(axes, upright, atol=1e-6) else axes)


def ct_number(document: Document) -> int | None:
    """Return the number of the CT that a named window is for: the active layer, or else the first that is shown."""
    layers = document.scene.layers if document.is_open else ()
    cts = [n for n, layer in enumerate(layers) if layer.kind == "values" and document.facts.of(layer).is_ct]
    return min(cts, key=lambda n: (n != document.active_layer, not layers[n].visible), default=None)


def set_ct_window(document: Document, name: str) -> None:
    """Give the CT one of `CT_WINDOWS`, also while an overlay is the active layer."""
    if (number := ct_number(document)) is not None:
        document.revise(lambda scene: scene.with_layer(number, window=CT_WINDOWS[name]))
