"""The tabs of the presets and of the transfer function."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from volview.interaction.document import Document
from volview.interaction.forms.rows import ChoiceRow, Row, SwitchRow
from volview.interaction.forms.window import COLORMAPS
from volview.interaction.layer_edits import apply_look
from volview.interaction.overlay import QUIET
from volview.interaction.pointer import Button, Cursor
from volview.interaction.scheduling.jobs import LatestJob
from volview.interaction.scheduling.worker import Worker
from volview.interaction.transfer import presets
from volview.interaction.transfer.drawing import PlotStyle, drawing_of, lay_out
from volview.interaction.transfer.following import EditedLayer
from volview.interaction.transfer.model import GESTURES, MOST_DENSITY, TransferModel
from volview.interaction.transfer.pages import GradientPage, ValuePage
from volview.interaction.transfer.selection import Selection
from volview.scene.layer import Layer
from volview.web.controls.rows import ButtonRow, ColorRow, NoteRow, NumberRow, StepRow
from volview.web.messages import Input, Resize
from volview.web.packets import Json, data_url, lossy, marks

_STYLE = PlotStyle(lambda text: 7.0 * len(text), 15)  # as the style sheet's font has them, near enough
_THUMBNAIL_RATIO = 1.5
_DENSITY_STEPS = 300  # from the slider's middle to its end


class PresetsTab:
    """The presets, as thumbnails of the open volume. They are rendered only while the tab is shown.

    Args:
        document: What a preset is applied to.
        edited: The layer that they show.
        worker: The thread that fits presets to the data.
        changed: Called when the rows have changed.
    """

    def __init__(self, document: Document, edited: EditedLayer, worker: Worker, changed: Callable[[], object]) -> None:
        self._document, self._edited, self._changed = document, edited, changed
        self._listing, self._applying = LatestJob(worker), LatestJob(worker)
        self._entries: list[presets.Entry] = []
        self._pictures: dict[str, str] = {}
        self._is_shown = False
        self._listed: object = None  # the volume, while the thumbnails are of it and up to date
        self._listing.done.connect(self._take_previews)
        self._applying.done.connect(self._apply)
        self._applying.failed.connect(document.refuse)
        edited.changed.connect(self._list)
        edited.region_changed.connect(self._renew)

    def rows(self) -> list[Row]:
        """Return a tile for each preset."""
        return [
            ButtonRow(
                each.name, each.origin, partial(self._choose, each), "tile", picture=self._pictures.get(each.name, "")
            )
            for each in self._entries
        ]

    def set_shown(self, is_shown: bool) -> None:
        """Say whether the tab is on the screen."""
        if is_shown != self._is_shown:
            self._is_shown = is_shown
            self._renew()

    def _renew(self) -> None:
        self._listing.cancel()
        self._edited.cancel_thumbnails()
        self._listed = None
        self._list()

    def _list(self, _: object = None) -> None:
        if self._is_shown and (layer := self._edited.layer) and layer.volume is not self._listed:
            self._listed = layer.volume
            self._listing.run(
                lambda: [
                    (each, each.previewed_on(layer))
                    for each in (*presets.saved(), *presets.built_in(layer.volume, layer.frame))
                ]
            )

    def _take_previews(self, previews: list[tuple[presets.Entry, Layer | None]]) -> None:
        self._entries = [entry for entry, _ in previews]
        for entry, layer in previews:
            if layer:
                self._edited.render_thumbnail(
                    entry.name, layer, _THUMBNAIL_RATIO, partial(self._take_picture, entry.name)
                )
        self._changed()

    def _take_picture(self, name: str, rgba: NDArray[np.uint8]) -> None:
        self._pictures[name] = data_url(lossy(rgba, 80))
        self._changed()

    def _choose(self, entry: presets.Entry) -> None:
        self._applying.run(partial(entry.on, self._document.values_layer))

    def _apply(self, styled: Layer) -> None:
        apply_look(self._document, styled, True)


class TransferTab:
    """The editor of the transfer function: a plot, which is a pane of the page, and the rows under it.

    Its arguments are those of `PresetsTab`.
    """

    def __init__(self, document: Document, edited: EditedLayer, worker: Worker, changed: Callable[[], object]) -> None:
        self.model = model = TransferModel(worker)
        self._document, self._changed = document, changed
        self._page: ValuePage | GradientPage = model.values
        self._size = 0, 0
        self._cursor: Cursor = "default"
        self._has_new_marks = False
        edited.changed.connect(model.set_layer)
        model.edited.connect(self._apply)
        model.failed.connect(document.refuse)
        for page in (model.values, model.gradients):
            page.plot.redraw_wanted.connect(self._redraw)

    def rows(self) -> list[Row]:
        """Return the plot's place, and the controls of the page that it shows."""
        model, page, layer = self.model, self._page, self.model.layer
        if layer is None:
            return []
        pages = {"Opacity and colour": model.values, "Gradient opacity": model.gradients}
        is_values, selection = page is model.values, Selection(page.plot)

        def has_selection() -> bool:
            return bool(selection.values)

        return [
            ChoiceRow("Curve", "Which curve the plot shows", lambda: pages, lambda: page, self._show_page),
            NoteRow("", "", look="plot"),
            ButtonRow("Fit", "Zoom to the function (Home)", page.fit),
            ButtonRow("All", "Zoom to all the values in the data", model.values.show_all, is_enabled=is_values),
            ButtonRow(
                "Delete", "Delete the selected points (Del)", page.plot.delete_selected, is_enabled=has_selection()
            ),
            SwitchRow(
                "Fade where the data is flat",
                "Multiply the opacity by this curve",
                lambda: model.gradients.is_on,
                model.gradients.switch,
                applies=lambda: not is_values,
            ),
            NumberRow(
                "Value",
                "Of the first selected point",
                lambda: selection.values[0],
                selection.move_to,
                applies=has_selection,
            ),
            NumberRow(
                "Opacity" if is_values else "Factor",
                "Of every selected point, from 0 to 1",
                lambda: selection.fractions[0],
                lambda fraction: selection.set_fraction(min(max(fraction, 0), 1)),
                applies=lambda: bool(selection.fractions),
            ),
            ColorRow(
                "Colour",
                "Of the selected points",
                lambda: selection.color or (0, 0, 0),
                selection.set_color,
                applies=lambda: selection.color is not None,
            ),
            StepRow(
                "Density",
                "Make everything more see-through or more solid",
                -_DENSITY_STEPS,
                _DENSITY_STEPS,
                round(_DENSITY_STEPS * math.log(model.density or 1, MOST_DENSITY)),
                lambda step, is_final: model.set_density(MOST_DENSITY ** (step / _DENSITY_STEPS), is_final),
            ),
            NumberRow(
                "Low end",
                "Where the opacity begins to change",
                lambda: model.span[0],
                lambda low: model.set_range(low, model.span[1]),
            ),
            NumberRow(
                "High end",
                "Where it ends changing",
                lambda: model.span[1],
                lambda high: model.set_range(model.span[0], high),
            ),
            ChoiceRow(
                "Colours", "Colour the function with a map", lambda: COLORMAPS, lambda: None, model.apply_colormap
            ),
            SwitchRow(
                "Logarithmic",
                "Lay the colours over the logarithm of the values",
                lambda: layer.logarithmic,
                model.set_logarithmic,
            ),
            NoteRow(GESTURES, "", QUIET),
        ]

    def resize(self, message: Resize) -> None:
        """Take the size that the browser gives the plot."""
        self._size = message.width, message.height
        self._show_page(self._page)

    def handle(self, event: Input) -> bool:
        """Pass input to the plot. Return False for a key that it does not use."""
        plot, position, modifiers = self._page.plot, event.position, event.modifiers
        match event.type:
            case "key" if event.ctrl and event.key == "a":
                plot.select_all()
            case "key":
                return plot.press_key(event.key, modifiers)
            case "double" if event.pressed is Button.LEFT:
                plot.double_click(position, modifiers)
            case "press" | "double":
                plot.press(position, event.pressed, modifiers)
            case "move":
                plot.move(position, modifiers)
                if (cursor := plot.cursor_at(position)) and cursor != self._cursor:
                    self._cursor = cursor
                    self._redraw()
            case "release":
                plot.release(position, modifiers)
            case "cancel":
                plot.press_key("Escape")
            case "wheel":
                plot.wheel(position, event.notches)
        return True

    def new_marks(self) -> Json:
        """Return the plot's drawing and cursor, if they have changed."""
        if not (self._has_new_marks and all(self._size)):
            return {}
        self._has_new_marks = False
        lay_out(self._page.plot, *self._size, _STYLE)
        return {"plot": {"marks": marks(drawing_of(self._page, _STYLE)), "cursor": self._cursor}}

    def _show_page(self, page: ValuePage | GradientPage) -> None:
        self._page = page
        self.model.gradients.set_visible(page is self.model.gradients and all(self._size))
        self._redraw()

    def _redraw(self) -> None:
        self._has_new_marks = True
        self._changed()

    def _apply(self, layer: Layer, is_final: bool) -> None:
        apply_look(self._document, layer, is_final)
