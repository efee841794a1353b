"""The tab for taking parts away: the table, a crop box, clip planes, the scalpel and what is selected."""

from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QListWidget, QMenu, QSizePolicy

from volview.choices import VIEWS, View
from volview.interaction.cut_edits import add_plane, toggle_crop_box
from volview.interaction.forms.cut import box_rows, clips_slices_row, cut_face_row, scalpel_rows, target_rows
from volview.interaction.forms.rows import Heading
from volview.interaction.removals import Removal, removals_in
from volview.interaction.selection import Selection
from volview.interaction.sides import side_name
from volview.interaction.tools import Crop, CutSettings, Scalpel, Select
from volview.interaction.viewports.volume import VolumeViewport
from volview.scene.regions import Box

from ..controls import button
from .form import Form
from .selecting import SelectingPanel

ROWS_IN_VIEW = 6


class CuttingPanel(Form):
    """The form of the cutting tools, with the list of what has been taken away.

    Attributes:
        tool_wanted: Emitted with the name of the tool that goes with what the user has just done.
    """

    tool_wanted = Signal(str)

    def __init__(self, viewport: VolumeViewport, settings: CutSettings, selection: Selection) -> None:
        super().__init__(document := viewport.document)
        self._viewport, self._settings = viewport, settings
        self._removals: list[Removal] = []
        self.selecting = SelectingPanel(document, selection)
        self.add("Select", self.selecting, self.selecting.refresh, self._is_selecting, is_wide=True)
        self.add_rows(*target_rows(document, settings, self._set), cut_face_row(document), Heading("Crop and clip", ""))
        self._add_clipping_buttons()
        self.add_rows(*box_rows(document, settings), *scalpel_rows(settings, self._set_for_scalpel))
        self.add_rows(Heading("Taken away", ""))
        self._add_list()
        self.add_rows(clips_slices_row(document))

    def _is_selecting(self) -> bool:
        return isinstance(self._viewport.tool, Select) and self.document.has_values

    def _set(self, setting: str, value: object) -> None:
        setattr(self._settings, setting, value)
        self._viewport.overlay_changed.emit()
        self.refresh()

    def _set_for_scalpel(self, setting: str, value: object) -> None:
        self._set(setting, value)
        self.tool_wanted.emit(Scalpel.name)

    def _add_clipping_buttons(self) -> None:
        plane = button("Add a plane", "A clip plane through the crosshair")
        plane.setMenu(menu := QMenu(self))
        menu.addAction("Cut away the near side", partial(self._add_plane, None))
        menu.addSeparator()
        sides = {side: menu.addAction("", partial(self._add_plane, side)) for side in VIEWS}

        def name_sides() -> None:
            for side, action in sides.items():
                action.setText(f"Cut away the {side_name(self.document, side)} side")

        menu.aboutToShow.connect(name_sides)
        box = button("Crop box", "Show only what is inside a box, whose faces are dragged in 3D", self._toggle_box)
        box.setCheckable(True)
        self.add_buttons(box, plane)

    def _add_list(self) -> None:
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(ROWS_IN_VIEW * (self.fontMetrics().height() + 2))
        self.list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.list.currentRowChanged.connect(self._enable_buttons)
        self.add("List", self.list, self._show_list, is_wide=True)
        self.add_buttons(
            button("Invert", "Swap what the selected entry keeps and takes away", lambda: self._change(True)),
            button("Delete", "Bring back what the selected entry takes away", lambda: self._change(False)),
        )

    @property
    def _selected(self) -> Removal | None:
        return self._removals[row] if 0 <= (row := self.list.currentRow()) < len(self._removals) else None

    def _toggle_box(self) -> None:
        if toggle_crop_box(self.document, self._settings):
            self.tool_wanted.emit(Crop.name)

    def _add_plane(self, side: View | None) -> None:
        add_plane(self.document, self._settings, side)
        self.tool_wanted.emit(Crop.name)

    def _show_list(self) -> None:
        self.controls["Crop box"].setChecked(self._settings.target(self.document).crop is not None)
        before, self._removals = self._removals, removals_in(self.document.scene)
        if (texts := [each.text for each in self._removals]) != [each.text for each in before]:
            row = self.list.currentRow() if len(texts) == len(before) else len(texts) - 1
            self.list.clear()
            self.list.addItems(texts)
            self.list.setCurrentRow(row)
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        selected = self._selected
        self.controls["Delete"].setEnabled(selected is not None)
        self.controls["Invert"].setEnabled(selected is not None and not isinstance(selected.region, Box))

    def _change(self, inverts: bool) -> None:
        if selected := self._selected:
            self.document.revise(lambda scene: selected.replaced(scene, selected.inverse if inverts else None))
