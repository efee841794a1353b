"""The model of the transfer-function editor."""

import colorsys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from psygnal import Signal

from volview.errors import VolviewError
from volview.fitting.plain_looks import colormap_look
from volview.interaction.scheduling.jobs import LatestJob
from volview.interaction.scheduling.worker import Worker
from volview.interaction.several import scaled
from volview.interaction.transfer.pages import GradientPage, ValuePage
from volview.scene import transfer_edits as edits
from volview.scene.layer import Layer
from volview.scene.presets import UNITS_ACROSS
from volview.volume import Volume
from volview.volume.histograms import tissue_at
from volview.volume.scales import Scale

STRETCH_PER_VIEW = 8
MOST_DENSITY = 64  # at a slider's end, as a multiple of the built-in presets'
GESTURES = (
    "Double-click to add a point or a colour. Drag points, or a box around several. "
    "The wheel zooms and a right drag pans."
)


class TransferModel:
    """An editor of one layer's transfer function, which reports each change as a new layer.

    Args:
        worker: The thread that computes histograms and reads picked tissues.

    Attributes:
        layer: The layer that is shown.
        values: The page of opacity and colour.
        gradients: The page of gradient opacity.
        edited: Emitted with the user's new layer, and False while a drag goes on.
        failed: Emitted with one line for the user.
        layer_shown: Emitted whenever `layer` has been set.
        density_changed: Emitted when `density` may have changed.
        peak_added: Emitted when `add_peak_at` has added its peak.
    """

    edited = Signal(object, bool)
    failed = Signal(str)
    layer_shown = Signal()
    density_changed = Signal()
    peak_added = Signal()

    def __init__(self, worker: Worker) -> None:
        self.layer: Layer | None = None
        self.values, self.gradients = ValuePage(worker), GradientPage(worker)
        self._drag_start: Layer | None = None
        self._peaks = 0
        self._picking = LatestJob(worker)
        self._jobs = self._picking, self.values.counting, self.gradients.counting
        self._picking.done.connect(self._add_peak)
        self.values.counted.connect(self.density_changed)
        for page in (self.values, self.gradients):
            page.changed.connect(self._change_transfer)
            page.plot.refused.connect(self.failed)
        for job in self._jobs:
            job.failed.connect(self.failed)

    @property
    def density(self) -> float | None:
        """How opaque the function is for its volume's size, where the built-in presets have 1. None until known."""
        if self.layer and self.values.histogram:
            return self.values.histogram.extent / UNITS_ACROSS / self.layer.transfer.unit
        return None

    @property
    def span(self) -> tuple[float, float]:
        """The values between which the function's opacity changes."""
        return edits.active_span(self.layer.transfer) if self.layer else (0, 1)

    def set_layer(self, layer: Layer) -> None:
        """Show a layer, without emitting `edited`."""
        if self.layer and self.layer.volume is not layer.volume:
            self._drag_start = None
        self._show(layer, is_own_edit=self._drag_start is not None)

    def close(self) -> None:
        """Cancel all background work."""
        for job in self._jobs:
            job.cancel()

    def add_peak_at(self, world_point: ArrayLike) -> None:
        """Make the tissue around a point visible in a colour of its own, once its voxels have been read."""
        if layer := self.layer:
            point = np.array(world_point, float)
            self._picking.run(lambda: (layer.volume, tissue_at(layer.volume, point, layer.frame)))

    def shift_and_stretch(self, dx: float, dy: float, is_final: bool) -> None:
        """Shift and stretch the whole function, from where it was when the drag began.

        Args:
            dx: The drag to the right, in view widths, which shifts the function to higher values.
            dy: The drag downward, in view heights, which widens it.
            is_final: Whether the drag ends here.
        """
        start = self._drag_start = self._drag_start or self.layer
        if start is None:
            return

        def moved(layer: Layer) -> Layer:
            (low, high), (least, most) = edits.active_span(start.transfer), self.values.data_span
            factor = STRETCH_PER_VIEW ** min(max(dy, -4), 4)
            if layer.logarithmic and 0 < low < high:
                span = Scale(low, high, True).value([0.5 + dx - factor / 2, 0.5 + dx + factor / 2]).clip(1e-37, 1e37)
                return layer.replace(transfer=edits.moved_to(start.transfer, tuple(span), logarithmic=True))
            by = dx * min(max(high - low, (most - least) / 10), most - least)
            about = edits.middle(start.transfer)
            transfer = edits.shifted(edits.stretched(start.transfer, factor, about), by)
            level = None if start.level is None else scaled(start.level, factor, about * (1 - factor) + by)
            return layer.replace(transfer=transfer, level=level)

        if is_final:
            self._drag_start = None
        self._edit(moved, is_final)

    def set_density(self, wanted: float, is_final: bool = True) -> None:
        """Make everything more see-through or more solid, by changing only the function's unit of length."""
        if density := self.density:
            self._edit(lambda layer: layer.replace(transfer=edits.denser(layer.transfer, wanted / density)), is_final)

    def set_range(self, low: float, high: float) -> None:
        """Shift and stretch the function so that its opacity changes between these two values."""
        if not low < high:
            self.failed.emit("a range is a lower value, then a higher one")
        elif low <= 0 and self.layer and self.layer.logarithmic:
            self.failed.emit("a logarithmic range must lie above zero")
        else:
            self._edit(
                lambda layer: layer.replace(transfer=edits.moved_to(layer.transfer, (low, high), layer.logarithmic))
            )
            self.values.fit()

    def make_ramp(self) -> None:
        """Replace the function with a ramp of the layer's colour map over the same range."""

        def ramped(layer: Layer) -> Layer:
            low, high = edits.active_span(layer.transfer)
            return layer.replace(transfer=colormap_look(layer, (low, high) if low < high else self.values.data_span))

        self._edit(ramped)

    def set_logarithmic(self, is_on: bool) -> None:
        """Switch the layer's scale, and lay its colour map over all the values on that scale."""
        if histogram := self.values.histogram:
            span = histogram.positive_span if is_on else histogram.span

            def switched(layer: Layer) -> Layer:
                layer = layer.replace(logarithmic=is_on, window=None, integral_window=None)
                return layer.replace(transfer=colormap_look(layer, span))

            self._edit(switched)

    def apply_colormap(self, name: str) -> None:
        """Colour the visible part of the function with a named colour map."""

        def coloured(layer: Layer) -> Layer:
            (low, high), (least, most) = edits.active_span(layer.transfer), self.values.data_span
            # Where the data ends before the function does, the end of the map would go unseen.
            span = (max(low, least), min(high, most))
            span = span if span[0] < span[1] else (least, most)
            return layer.replace(
                transfer=edits.with_colormap(layer.transfer, name, span, layer.logarithmic), colormap=name
            )

        self._edit(coloured)

    def _add_peak(self, picked: tuple[Volume, tuple[float, float]]) -> None:
        volume, (value, spread) = picked

        def peaked(layer: Layer) -> Layer:
            low, high = self.values.data_span
            reach = 0.5 if layer.volume.about.kind == "labels" else max(2.5 * spread, 0.008 * (high - low))
            color = colorsys.hsv_to_rgb((0.02 + 0.382 * self._peaks) % 1, 0.6, 0.92)
            self._peaks += 1
            left, right = self.values.plot.span
            self.values.plot.show_span(min(left, value - 3 * reach), max(right, value + 3 * reach))
            return layer.replace(transfer=edits.with_peak(layer.transfer, value, reach, color))

        if self.layer and self.layer.volume is volume:
            self._edit(peaked)
            self.peak_added.emit()

    def _change_transfer(self, fields: dict[str, Any], is_final: bool) -> None:
        self._edit(lambda layer: layer.replace(transfer=layer.transfer.replace(**fields)), is_final)

    def _edit(self, change: Callable[[Layer], Layer], is_final: bool = True) -> None:
        if self.layer is None:
            return
        try:
            layer = change(self.layer)
        except VolviewError as error:
            self.failed.emit(str(error))
            return
        self._show(layer, is_own_edit=True)
        self.edited.emit(layer, is_final)

    def _show(self, layer: Layer, is_own_edit: bool) -> None:
        before, self.layer = self.layer, layer
        self.values.show_layer(layer, is_own_edit)
        self.gradients.show_layer(layer)
        self.layer_shown.emit()
        if before is None or before.volume is not layer.volume or before.transfer.unit != layer.transfer.unit:
            self.density_changed.emit()
