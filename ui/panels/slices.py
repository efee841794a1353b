"""How the slices look."""

import numpy as np

from volview.scene.windows import CT_WINDOWS

from ..document import Document
from .form import Form
from .window_rows import COLORMAPS, add_window_rows

THICKEST_SLAB = 0.25  # of the volume's longest side, on the slider


class SlicesPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.add_heading("Window")
        self._presets = self.add_choice(
            "Preset",
            "Ctrl+drag in a slice also sets the window",
            {},
            lambda: document.state.window,
            lambda window: document.edit(window=window),
        )
        add_window_rows(self, lambda: document.state.window, lambda window, final: document.edit(final, window=window))
        self.add_choice(
            "Colours",
            "The colour map of the slices",
            COLORMAPS,
            lambda: document.state.colormap,
            lambda name: document.edit(colormap=name),
        )
        self.add_heading("Thick slab")
        self.add_amount(
            "Thickness",
            "Show the greatest value across this thickness (MIP); 0 is a thin slice",
            lambda: (0, THICKEST_SLAB * max(np.ptp(document.state.corners, axis=0).max(), self._voxel())),
            lambda: document.state.slab,
            lambda thickness, is_final: document.edit(is_final, slab=max(thickness, 0)),
            unit=lambda: document.layer.volume.about.length_unit,
        )
        document.opened.connect(self._offer_presets)

    def _voxel(self) -> float:
        return float(self.document.layer.volume.spacing.max())

    def _offer_presets(self) -> None:
        if self.document.is_open:
            state = self.document.state
            named = {name.capitalize(): window for name, window in CT_WINDOWS.items() if state.is_ct}
            self._presets.offer({"As opened": state.first_window, "All values": state.values, **named})
