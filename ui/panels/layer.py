"""The tab of the active layer: an overlay's threshold and colours, or its labels; its use as a mask; its position."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QMenu

from volview.interaction.document import Document
from volview.interaction.forms.layer import label_look_row, label_rows, position_rows, value_rows
from volview.interaction.forms.rows import ChoiceRow, SwitchRow
from volview.interaction.kinds import Kinds
from volview.interaction.layer_edits import center_layer, set_matrix, swap_layer, use_as_mask, with_colormap
from volview.interaction.scheduling.worker import Worker
from volview.interaction.uptake import is_in_suv, is_pet, switch_units, why_units_are_fixed, with_other_units
from volview.io.transform_files import load_transform
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import titles_of
from volview.scene.scene import AnyLayer

from ..controls import button, label
from ..dialogs.files import LABEL_TABLES, TRANSFORMS, FileDialogs
from ..dialogs.matrix import MatrixDialog
from .form import Form
from .label_list import LabelList
from .status import Task

SomeLayer = TypeVar("SomeLayer", bound=AnyLayer)


class LayerPanel(Form):
    """The form of the active layer. Edits that read voxels or files run on the `files` worker, shown by `task`."""

    def __init__(self, document: Document, files: Worker, task: Task, dialogs: FileDialogs) -> None:
        super().__init__(document)
        self._files, self._task, self._dialogs = files, task, dialogs
        self._kinds, self.labels = Kinds(), LabelList(document, files)
        document.opened.connect(self._kinds.forget)
        kind = ChoiceRow(
            "Show as",
            "Labels are whole numbers that name regions, and are never blended",
            lambda: {"Values": "values", "Labels": "labels"},
            lambda: document.layer.kind,
            self._set_kind,
        )
        suv = SwitchRow(
            "In SUV",
            "Body-weight standardised uptake values, in place of the units of the files. The look stays as it is.",
            lambda: is_in_suv(document.layer),
            lambda _: self._switch_units(),
            applies=lambda: is_pet(document.layer),
        )
        self.add_rows(kind, suv)
        (reason := label(role="quiet")).setWordWrap(True)
        self.add(
            "Fixed units",
            reason,
            lambda: reason.setText(why_units_are_fixed(document.layer)),
            lambda: is_pet(document.layer) and bool(why_units_are_fixed(document.layer)),
            is_wide=True,
        )
        self.add_rows(*value_rows(document, self._recolor))
        self.add("Labels", self.labels, self.labels.refresh, self._is_labels, is_wide=True)
        self.add_rows(label_look_row(document, lambda: self.labels.selected), *label_rows(document))
        self.labels.table.selectionModel().selectionChanged.connect(lambda *_: self._follow_selection())
        masking = button("Use as a mask", "Keep or hide the part of another layer that lies inside this one")
        masking.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(lambda: self._offer_masks(menu))
        table = button(
            "Load names…", "Names and colours from a Slicer, FreeSurfer, ITK-SNAP or BIDS table", self._ask_for_table
        )
        self.add_buttons(table, masking)
        self.add_rows(*position_rows(document))
        matrix = button("Matrix", "Place this layer as a registration does")
        matrix.setMenu(matrices := QMenu(self))
        matrices.addAction("Load from ITK, ANTs, FSL or Slicer…", self._ask_for_transform)
        matrices.addAction("Type or paste…", self._ask_for_matrix)
        matrices.addAction("Invert", self._invert)
        self.add_buttons(
            button("Centre", "Move this layer to the middle of the first", lambda: center_layer(document)),
            matrix,
            button("Reset", "Back to where its file puts it", lambda: document.edit_layer(transform=None)),
        )

    def refresh(self) -> None:
        super().refresh()
        if self.document.is_open and self.isVisible():
            self.controls["Load names"].setVisible(self._is_labels())
            self.controls["Use as a mask"].setEnabled(len(self.document.scene.layers) > 1)
            self.controls["In SUV"].setEnabled(not why_units_are_fixed(self.document.layer))
            self.controls["Reset"].setEnabled(self.document.layer.transform is not None)
            self.controls["Centre"].setEnabled(self.document.active_layer > 0)

    def _follow_selection(self) -> None:
        QTimer.singleShot(
            0, self, self.refresh
        )  # not at once, as a refresh of the list can itself change the selection

    def _is_labels(self) -> bool:
        return isinstance(self.document.layer, LabelLayer)

    def _ask_for_matrix(self) -> None:
        dialog = MatrixDialog(np.array(self.document.layer.transform or np.eye(4)), self)
        dialog.chosen.connect(lambda matrix: set_matrix(self.document, matrix))
        dialog.open()

    def _invert(self) -> None:
        if matrix := self.document.layer.transform:
            self.document.edit_layer(transform=np.linalg.inv(matrix))

    def _ask_for_transform(self) -> None:
        def use(path: Path) -> None:
            first = self.document.scene.reference_layer if self.document.active_layer else None
            self._rework(
                "Reading",
                self.document.layer,
                lambda layer: layer.replace(transform=load_transform(path, layer, first)),
            )

        self._dialogs.ask_for_file("Load a transform", TRANSFORMS, use)

    def _recolor(self, name: str) -> None:
        facts = self.document.facts
        self._rework("Colouring", self.document.values_layer, lambda layer: with_colormap(layer, name, facts))

    def _switch_units(self) -> None:
        layer = self.document.values_layer
        convert = partial(with_other_units, layer, self.document.facts)
        self._task.run(
            "Converting", self._files, "layer", convert, lambda new: switch_units(self.document, layer, *new)
        )
        self.refresh()

    def _set_kind(self, kind: str) -> None:
        document, scene, facts = self.document, self.document.scene, self.document.facts
        beneath = scene.replace(layers=[scene.reference_layer]) if document.active_layer else None
        if kind != document.layer.kind:
            self._rework("Converting", document.layer, lambda layer: self._kinds.converted(layer, kind, beneath, facts))
            self.refresh()

    def _ask_for_table(self) -> None:
        def with_names(path: Path, layer: AnyLayer) -> AnyLayer:
            from volview.io.label_tables import with_table

            assert isinstance(layer, LabelLayer)
            return with_table(layer, path)

        self._dialogs.ask_for_file(
            "Load a label table",
            LABEL_TABLES,
            lambda path: self._rework("Reading", self.document.layer, partial(with_names, path)),
        )

    def _rework(self, title: str, layer: SomeLayer, change: Callable[[SomeLayer], AnyLayer]) -> None:
        """Change a layer off the UI thread."""
        self._task.run(title, self._files, "layer", lambda _: change(layer), partial(swap_layer, self.document, layer))

    def _offer_masks(self, menu: QMenu) -> None:
        menu.clear()
        what = "the selected labels" if self._is_labels() and self.labels.selected else "this"
        for number, title in enumerate(titles_of(self.document.scene.layers)):
            if number != self.document.active_layer:
                for verb, keeps in (("Keep only", True), ("Hide", False)):
                    text = f"{verb} what is inside {what} in {title}".replace("&", "&&")
                    menu.addAction(text, partial(self._mask, number, keeps))

    def _mask(self, number: int, keeps: bool) -> None:
        use_as_mask(self.document, number, keeps, self.labels.labels, self.labels.selected)
