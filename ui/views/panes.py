"""The 3D view and the three slices, each under its header, and their arrangement."""

from dataclasses import dataclass
from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from volview.choices import SLICE_PLANES, VIEWS, Comparison, SlicePlane
from volview.choices import View as Side
from volview.figures.comparing import SHARES, can_compare
from volview.interaction.document import Document
from volview.interaction.overlay import PLANE_COLORS
from volview.interaction.scheduling.worker import RenderThread
from volview.interaction.sides import plane_name, side_letter, side_name
from volview.modes import MODES, view_modes

from ..controls import Choice, Slider, icon_button, label, row
from ..theme import GAP, icon
from .slice_view import SliceView
from .view import View
from .volume_view import VolumeView

HEADER_HEIGHT = 30


@dataclass(frozen=True)
class Arrangement:
    """A way to lay out the panes.

    Attributes:
        places: For the name of each pane that is shown, the row, column, rows and columns that it takes.
        widths: The columns' shares of the width.
        comparison: How the layers are shared out among the columns, if they are.
    """

    places: dict[str, tuple[int, int, int, int]]
    widths: tuple[int, ...]
    comparison: Comparison | None = None


ARRANGEMENTS = {
    "3D beside the slices": Arrangement(
        {"3D": (0, 0, 3, 1), "axial": (0, 1, 1, 1), "coronal": (1, 1, 1, 1), "sagittal": (2, 1, 1, 1)}, (9, 4)
    ),
    "Four equal panes": Arrangement(
        {"3D": (0, 1, 1, 1), "axial": (0, 0, 1, 1), "coronal": (1, 0, 1, 1), "sagittal": (1, 1, 1, 1)}, (1, 1)
    ),
    "Two scans side by side": Arrangement(
        {"3D": (0, 0, 1, 1), "second 3D": (0, 1, 1, 1), "row 0": (1, 0, 1, 1), "row 1": (1, 1, 1, 1)}, (1, 1), "scans"
    ),
    "PET, CT and fusion": Arrangement({f"row {n}": (0, n, 1, 1) for n in range(3)}, (1, 1, 1), "fusion"),
}


class Pane(QWidget):
    """A view under a header of controls."""

    def __init__(self, view: View, controls: list[QWidget], stretched: QWidget, toggle: partial[None]) -> None:
        super().__init__()
        self.view = view
        self.button = icon_button("arrow-expand", "Fill the window, and back (double click)", toggle)
        header = QWidget()
        header.setFixedHeight(max(HEADER_HEIGHT, header.fontMetrics().height() + 2 * GAP))
        header.setLayout(line := row(*controls, self.button, stretched=stretched))
        line.setContentsMargins(GAP, 0, 2, 0)
        line.setSpacing(GAP if isinstance(view, SliceView) else 2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(header)
        layout.addWidget(view, 1)
        view.double_clicked.connect(toggle)


class Panes(QWidget):
    """The grid of the 3D view and the three slices, or of the panes that compare scans.

    Attributes:
        views: The 3D view and the three slices.
        all_views: Those, and the views of comparisons.
        second_volume: The 3D view of the second of two scans.
        row: The linked slices of a comparison, which are all of one plane.
        arrangement: The name of the present one of `ARRANGEMENTS`.
        usual_arrangement: That of the last one that was no comparison.
        arranged: Emitted when the panes have been laid out.
    """

    arranged = Signal()

    def __init__(self, document: Document, thread: RenderThread) -> None:
        super().__init__()
        self._document = document
        self.volume, self.second_volume = VolumeView(document, thread), VolumeView(document, thread)
        self.slices = {plane: SliceView(document, plane, thread) for plane in SLICE_PLANES}
        self.row = [SliceView(document, "axial", thread) for _ in SHARES["fusion"]]
        self.slice_views = [*self.slices.values(), *self.row]
        self.views: list[View] = [self.volume, *self.slices.values()]
        self.all_views = [*self.views, self.second_volume, *self.row]
        self.viewports = [view.viewport for view in self.all_views]
        self.volume.viewport.linked = [self.second_volume.viewport]
        self.second_volume.viewport.show_share("second")
        self.second_volume.transfer_dragged.connect(self.volume.transfer_dragged)
        for view in self.row:
            view.viewport.linked = [each.viewport for each in self.row if each is not view]
        self.arrangement = self.usual_arrangement = next(iter(ARRANGEMENTS))
        self.maximised: View | None = None
        self.sides: dict[Side, QToolButton] = {}
        self.sliders: dict[str, Slider] = {}
        self.counts: dict[str, QLabel] = {}
        self.plane_lists: list[Choice] = []
        names = {MODES[mode].title: mode for mode in view_modes()}
        self.modes = Choice(names, "The mode (left and right arrows)")
        for number, mode in enumerate(names.values()):
            self.modes.setItemData(number, MODES[mode].summary, Qt.ItemDataRole.ToolTipRole)
        self._panes = {
            "3D": self._volume_pane(),
            "second 3D": Pane(self.second_volume, [gap := label()], gap, partial(self.toggle, self.second_volume)),
            **{plane: self._slice_pane(plane, view, self._plane_label(view)) for plane, view in self.slices.items()},
            **{
                f"row {n}": self._slice_pane(f"row {n}", view, self._plane_list(view))
                for n, view in enumerate(self.row)
            },
        }
        for pane in self._panes.values():
            pane.setParent(self)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        self.arrange(self.arrangement)
        document.changed.connect(self._follow)

    @property
    def shown(self) -> list[Pane]:
        """The panes that are on the screen."""
        return [pane for pane in self._panes.values() if not pane.isHidden()]

    @property
    def main_view(self) -> View:
        """The 3D view, or else the first view that is on the screen."""
        return self.shown[0].view

    @property
    def is_comparing(self) -> bool:
        """Whether several panes are on the screen, each with its own share of the layers."""
        return bool(ARRANGEMENTS[self.arrangement].comparison) and not self.maximised

    def can_arrange(self, arrangement: str) -> bool:
        """Return whether the scene has the layers for one of `ARRANGEMENTS`."""
        document = self._document
        return document.is_open and (not ARRANGEMENTS[arrangement].comparison or can_compare(document.scene))

    def arrange(self, arrangement: str, maximised: View | None = None) -> None:
        """Lay the panes out as one of `ARRANGEMENTS`, or let `maximised` fill the grid."""
        self.arrangement, self.maximised, chosen = arrangement, maximised, ARRANGEMENTS[arrangement]
        if not chosen.comparison:
            self.usual_arrangement = arrangement
        self.volume.viewport.show_share("first" if chosen.comparison == "scans" else None)
        for view, share in zip(self.row, SHARES[chosen.comparison] if chosen.comparison else (), strict=False):
            view.viewport.show_share(share)
        rows, columns = max(top + tall for top, _, tall, _ in chosen.places.values()), len(chosen.widths)
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        for name, pane in self._panes.items():
            self._grid.removeWidget(pane)
            if is_shown := name in chosen.places and maximised in (None, pane.view):
                self._grid.addWidget(pane, *((0, 0, rows, columns) if maximised else chosen.places[name]))
            pane.setVisible(is_shown)
            pane.button.setIcon(icon("arrow-collapse" if maximised else "arrow-expand"))
        for number in range(self._grid.rowCount()):
            self._grid.setRowStretch(number, int(number < rows))
        for number in range(self._grid.columnCount()):
            self._grid.setColumnStretch(number, chosen.widths[number] if number < columns else 0)
        if had_focus and not any(pane.view.hasFocus() for pane in self.shown):
            self.main_view.setFocus()
        self.arranged.emit()

    def toggle(self, view: View | None = None) -> None:
        """Maximise a view or go back. By default it is the view under the mouse, or else the main one."""
        view = view or next((pane.view for pane in self.shown if pane.view.underMouse()), self.main_view)
        self.arrange(self.arrangement, None if self.maximised else view)

    def reset(self) -> None:
        """Frame the scene again in every view."""
        self.volume.viewport.look_from()
        for view in self.slice_views:
            view.viewport.reset()

    def _follow(self, is_final: bool) -> None:
        if is_final:
            self._name_sides()
            if not self.can_arrange(self.arrangement):
                self.arrange(self.usual_arrangement)

    def _volume_pane(self) -> Pane:
        document, caption = self.volume.document, label(role="quiet")
        caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        caption.setIndent(GAP)
        self.volume.shown.connect(lambda: caption.setText(self.volume.viewport.caption))
        self.modes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.modes.chosen.connect(lambda mode: document.edit_scene(mode=mode))
        document.changed.connect(lambda _: self.modes.show_value(document.scene.mode))
        controls: list[QWidget] = [self.modes, caption]
        for side in VIEWS:
            controls.append(button := QToolButton())
            button.setMinimumWidth(24)
            self.sides[side] = button
            button.clicked.connect(lambda _=False, side=side: self.volume.viewport.look_from(side))
        controls.append(icon_button("fit-to-screen-outline", "Reset the views (R)", self.reset))
        return Pane(self.volume, controls, caption, partial(self.toggle, self.volume))

    def _name_sides(self) -> None:
        for side, button in self.sides.items():
            button.setText(side_letter(self._document, side))
            button.setToolTip(f"Look from the {side_name(self._document, side)} side")

    def _plane_label(self, view: SliceView) -> QLabel:
        viewport = view.viewport
        name = label(viewport.plane.capitalize())
        name.setStyleSheet(f"color: {PLANE_COLORS[viewport.plane]}")
        name.setFixedWidth(name.fontMetrics().horizontalAdvance("Sagittal") + GAP // 2)
        viewport.moved.connect(lambda: name.setText(viewport.title))
        return name

    def _plane_list(self, view: SliceView) -> Choice:
        def follow() -> None:
            planes.offer({plane_name(self._document, plane): plane for plane in SLICE_PLANES})
            planes.show_value(view.viewport.plane)

        planes = Choice({plane.capitalize(): plane for plane in SLICE_PLANES}, "The plane of all slices in this row")
        planes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        planes.chosen.connect(self._set_row_plane)
        view.viewport.moved.connect(follow)
        self.plane_lists.append(planes)
        return planes

    def _set_row_plane(self, plane: SlicePlane) -> None:
        for view in self.row:
            view.viewport.set_plane(plane)

    def _slice_pane(self, name: str, view: SliceView, title: QWidget) -> Pane:
        viewport, count = view.viewport, label(role="quiet")
        count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.counts[name] = count
        self.sliders[name] = slider = Slider("The slice (wheel, or up and down arrows)")

        def follow() -> None:
            slices = viewport.numbering
            slider.show_value(slices.here, slices.last, slices.first)
            widest = "0" * max(len(str(slices.count)), 3)  # so that the slider stays still
            count.setFixedWidth(count.fontMetrics().horizontalAdvance(f"{widest}/{widest}"))
            count.setText(slices.caption)

        def slide(number: int, is_final: bool) -> None:
            if viewport.is_ready:
                viewport.step(number - viewport.numbering.here)

        viewport.moved.connect(follow)
        slider.moved.connect(slide)
        return Pane(view, [title, slider, count], slider, partial(self.toggle, view))
