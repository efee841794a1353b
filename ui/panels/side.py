"""The tabs beside the panes, and the connections between the editor, the gallery and the document."""

from collections.abc import Hashable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFrame, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from volview.interaction.forms.channel import is_channel
from volview.interaction.forms.slices import slice_rows
from volview.interaction.layer_edits import apply_look
from volview.interaction.object_edits import selected_object
from volview.interaction.scheduling.worker import Worker
from volview.interaction.selection import Selection
from volview.interaction.tools import CutSettings
from volview.interaction.transfer.following import EditedLayer
from volview.scene.layer import Layer

from ..dialogs.files import FileDialogs
from ..editor import PresetGallery, TransferEditor
from ..theme import GAP
from ..views.volume_view import VolumeView
from .cutting import CuttingPanel
from .form import Form
from .layer import LayerPanel
from .look import LookPanel
from .markups import MarkupsPanel
from .measures import MeasureRows
from .objects import ObjectPanel
from .status import Task


class SidePanels(QTabWidget):
    """The tabs that edit the document."""

    def __init__(
        self, view: VolumeView, cut_settings: CutSettings, files: Worker, task: Task, dialogs: FileDialogs
    ) -> None:
        super().__init__()
        self._document = view.document
        self._edited = EditedLayer(view.document, view.render_thread)
        self.gallery, self.editor = PresetGallery(), TransferEditor()
        self.look, self.slices = LookPanel(view.viewport, files, task, dialogs), Form(self._document)
        self.slices.add_rows(*slice_rows(self._document))
        self.layer = LayerPanel(self._document, files, task, dialogs)
        self.selection = Selection(self._document, files)
        self.cutting = CuttingPanel(view.viewport, cut_settings, self.selection)
        self.markups, self._is_measuring = MarkupsPanel(self._document), False
        self.measures = MeasureRows(self.markups, files, task, dialogs)
        self.tabBar().setDrawBase(False)
        for panel in (self.gallery, self.editor):
            panel.setContentsMargins(GAP, GAP // 2, GAP, GAP // 2)
        self.addTab(self.gallery, "Presets")
        self.add_panel(self.editor, "Transfer")
        self.setTabToolTip(1, "The transfer function")
        self.object = ObjectPanel(self._document)
        self.object.hide()
        either = QVBoxLayout(holder := QWidget())
        either.setContentsMargins(0, 0, 0, 0)
        either.addWidget(self.layer)
        either.addWidget(self.object)
        either.addStretch()
        self.add_panel(holder, "Layer")
        self.add_panel(self.cutting, "Cut")
        self.add_panel(self.look, "Look")
        self.add_panel(self.slices, "Slices")
        self.add_panel(self.markups, "Measure")
        self._offer_markups()
        for source in (self.gallery, self.editor):
            source.edited.connect(self._edit)
            source.failed.connect(self._document.failed.emit)
        self.gallery.check_output = lambda path: self._document.output_check()(path)
        self.gallery.thumbnail_wanted.connect(self._render_thumbnail)
        view.transfer_dragged.connect(self.editor.shift_and_stretch)
        self._edited.changed.connect(self._show_layer)
        self._edited.region_changed.connect(self.gallery.renew_thumbnails)
        self._document.opened.connect(self._offer_channels)
        self._document.changed.connect(self._follow)

    def add_panel(self, panel: QWidget, name: str) -> None:
        """Add a tab, which scrolls when the window is too low for it."""
        area = QScrollArea()
        area.setWidget(panel)
        area.setWidgetResizable(True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setMinimumWidth(panel.minimumSizeHint().width() + area.verticalScrollBar().sizeHint().width())
        self.addTab(area, name)

    def bring_forward(self, panel: QWidget) -> None:
        """Switch to the tab that holds a panel."""
        self.setCurrentIndex(self._tab_of(panel))

    def set_measuring(self, is_measuring: bool) -> None:
        """Say whether the Measure tool is chosen, which brings its tab forward even while that is empty."""
        self._is_measuring = is_measuring
        self._offer_markups()
        if is_measuring:
            self.bring_forward(self.markups)

    def _offer_markups(self) -> None:
        is_wanted = self._is_measuring or (self._document.is_open and self.markups.has_content)
        if self.isTabVisible(tab := self._tab_of(self.markups)) != is_wanted:
            self.setTabVisible(tab, is_wanted)

    def _tab_of(self, panel: QWidget) -> int:
        return next(n for n in range(self.count()) if (page := self.widget(n)) and page.isAncestorOf(panel))

    def _edit(self, layer: Layer, is_final: bool) -> None:
        apply_look(self._document, layer, is_final)

    def _follow(self, is_final: bool) -> None:
        if not is_final:
            return
        self._offer_markups()
        is_object = selected_object(self._document) is not None
        is_newly_object = is_object and self.object.isHidden()
        self.layer.setHidden(is_object)
        self.object.setVisible(is_object)
        if is_newly_object:
            self.bring_forward(self.object)
        for panel in (self.gallery, self.editor):
            self.setTabEnabled(self._tab_of(panel), self._document.has_values)
            panel.setEnabled(self._document.has_values and self._edited.layer is not None)

    def _offer_channels(self) -> None:
        if self._document.is_open and is_channel(self._document):
            self.bring_forward(self.layer)

    def _show_layer(self, layer: Layer) -> None:
        self.editor.set_layer(layer)
        self.gallery.set_layer(layer)

    def _render_thumbnail(self, key: Hashable, layer: Layer) -> None:
        self._edited.render_thumbnail(key, layer, self.devicePixelRatioF(), partial(self.gallery.set_thumbnail, key))
