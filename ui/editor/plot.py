"""A curve, and colour stops under it, edited with the mouse and the keys."""

from collections.abc import Callable, Sequence

import numpy as np
from qtpy.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from qtpy.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from volview.scene.curves import Curve, evaluated

from . import painting
from .axes import Axes, Floats
from .points import Points

CURVE, STOPS = 0, 1
REACH = 8  # pixels within which the mouse finds a point
_SLACK = 3  # pixels that a click may wander
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_OWN_KEYS = {*_ARROWS, Qt.Key.Key_Delete, Qt.Key.Key_Backspace, Qt.Key.Key_Escape, Qt.Key.Key_Home}


class CurvePlot(QWidget):
    """`tracks` holds the curve and, if there are any, the colour stops."""

    changed = Signal(bool)  # whether the change is final
    selection_changed = Signal()
    color_wanted = Signal()
    fit_wanted = Signal()
    refused = Signal(str)

    def __init__(self, most_points: int, least_value: float = -np.inf) -> None:
        super().__init__()
        self.tracks = [Points.of(np.array([[0.0, 0]]))]
        self.span = (0.0, 1.0)
        self.power = 1.0
        self.units = ""
        self.backdrop: Callable[[QPainter, Axes], None] | None = None
        self._most_points, self._least_value = most_points, least_value
        self._drag: Callable[[QMouseEvent], None] | None = None
        self._pressed_at = QPointF()
        self._before = self.tracks
        self._has_moved = self._is_unfinished = False
        self._band: QRectF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(300, 200)

    @property
    def axes(self) -> Axes:
        metrics = self.fontMetrics()
        below = metrics.height() + 4 + (painting.STRIP_ROOM if len(self.tracks) > STOPS else 4)
        area = QRectF(self.rect()).adjusted(metrics.horizontalAdvance("0.01") + 8, 8, -8, -below)
        return Axes(area, *self.span, self.power)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        """The selection stays where a curve has as many points as before."""
        kept = {track: old.selected for track, old in enumerate(self.tracks)}
        self._show([
            Points(rows, kept[track]) if len(kept.get(track, ())) == len(rows) else Points.of(rows)
            for track, rows in enumerate(curves)
        ])  # fmt: skip

    def show_span(self, low: float, high: float) -> None:
        if 1e-9 * max(abs(low), abs(high), 1e-25) < high - low < 1e38:
            self.span = (low, high)
            self.update()

    def edit(self, tracks: list[Points], is_final: bool = True) -> None:
        self._show(tracks)
        self._is_unfinished = not is_final
        self.changed.emit(is_final)

    def delete_selected(self) -> None:
        if any(points.selected.any() for points in self.tracks):
            self.edit([points.without_selected() for points in self.tracks])

    def handles(self, track: int) -> Floats:
        """The pixels at which a track's points are drawn."""
        rows, axes = self.tracks[track].rows, self.axes
        y = axes.y(rows[:, 1]) if track == CURVE else np.full(len(rows), painting.strip_of(axes).center().y())
        return np.column_stack([axes.x(rows[:, 0]), y])

    def paintEvent(self, event: QPaintEvent) -> None:
        axes, palette = self.axes, self.palette()
        colors = self.tracks[STOPS].rows if len(self.tracks) > STOPS else None
        with QPainter(self) as painter:
            painting.draw_frame(painter, axes, palette, self.units, has_strip=colors is not None)
            painter.setClipRect(axes.area)
            if self.backdrop:
                self.backdrop(painter, axes)
            painter.setClipping(False)
            painting.draw_curve(painter, axes, palette, self.tracks[CURVE].rows, colors)
            for track, points in enumerate(self.tracks):
                painting.draw_handles(painter, axes, palette, self.handles(track), points)
            if self._band:
                painting.draw_band(painter, palette, self._band)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            return
        self._pressed_at, self._has_moved, self._before = event.position(), False, self.tracks
        if event.button() != Qt.MouseButton.LeftButton:
            self._drag = self._panning()
            return
        adds = bool(event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier))
        if hit := self._point_at(event.position()):
            self._pick(*hit, adds, toggles=bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))
            self._drag = self._moving()
        elif not adds and self._is_on_curve(event.position()):
            self._add(CURVE, evaluated(self.tracks[CURVE].rows, self._value_at(event.position()))[0])
        else:
            self._show(self.tracks if adds else self._unselected())
            self._drag = self._banding()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self.mousePressEvent(event)
        at = event.position()
        if hit := self._point_at(at):
            if hit[0] == STOPS:
                self._drag = None
                self.color_wanted.emit()
        elif len(self.tracks) > STOPS and at.y() > self.axes.area.bottom() + REACH / 2:
            self._add(STOPS, evaluated(self.tracks[STOPS].rows, self._value_at(at))[0])
        else:
            self._add(CURVE, np.array([self._value_at(at), self.axes.fraction(at.y())]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._drag:
            self._has_moved |= (at - self._pressed_at).manhattanLength() > _SLACK
            if self._has_moved:
                self._drag(event)
        elif self._point_at(at):
            self.setCursor(Qt.CursorShape.SizeAllCursor)
        else:
            self.setCursor(Qt.CursorShape.CrossCursor if self._is_on_curve(at) else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            return
        if self._drag and not self._has_moved and not event.modifiers() and (hit := self._point_at(event.position())):
            self._show(self._unselected())
            self._pick(*hit, adds=False, toggles=False)
        self._end_drag()

    def wheelEvent(self, event: QWheelEvent) -> None:
        (low, high), pivot = self.span, self.axes.value(event.position().x())
        factor = 0.8 ** (event.angleDelta().y() / 120)
        pivot_after = pivot - event.angleDelta().x() / 1200 * (high - low)
        self.show_span(pivot_after + (low - pivot) * factor, pivot_after + (high - pivot) * factor)

    def event(self, event: QEvent) -> bool:
        # While the plot has the focus, its keys come before the window's shortcuts.
        is_offer = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if is_offer and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self._show(self._before if self._is_unfinished else self._unselected())
            self._end_drag()
        elif self._drag:
            return
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._show([points.selecting(True) for points in self.tracks])
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.delete_selected()
        elif key == Qt.Key.Key_Home:
            self.fit_wanted.emit()
        elif key in _ARROWS and any(points.selected.any() for points in self.tracks):
            pixels = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self.edit(self._moved(self.tracks, *np.multiply(_ARROWS[key], pixels)))
        else:
            super().keyPressEvent(event)

    def _show(self, tracks: list[Points]) -> None:
        self.tracks = tracks
        self.selection_changed.emit()
        self.update()

    def _unselected(self) -> list[Points]:
        return [points.selecting(False) for points in self.tracks]

    def _end_drag(self) -> None:
        self._drag = self._band = None
        self.update()
        if self._is_unfinished:
            self.edit(self.tracks)

    def _value_at(self, at: QPointF) -> float:
        return max(self.axes.rounded(self.axes.value(at.x())), self._least_value)

    def _point_at(self, at: QPointF) -> tuple[int, int] | None:
        """The track and index of the nearest point. Of two in one place, that on the mouse's side."""
        found = []
        for track in range(len(self.tracks)):
            offsets = self.handles(track) - (at.x(), at.y())
            distances = np.hypot(*offsets.T)
            nearest = np.flatnonzero(distances == distances.min())
            found.append((distances.min(), track, int(nearest[-1 if offsets[nearest[0], 0] < 0 else 0])))
        distance, track, index = min(found)
        return (track, index) if distance <= REACH else None

    def _is_on_curve(self, at: QPointF) -> bool:
        axes, x = self.axes, at.x() + np.linspace(-4, 4, 33)
        y = axes.y(evaluated(self.tracks[CURVE].rows, [axes.value(each) for each in x])[:, 1])
        return axes.area.left() <= at.x() <= axes.area.right() and bool(np.hypot(x - at.x(), y - at.y()).min() <= 4)

    def _pick(self, track: int, index: int, adds: bool, toggles: bool) -> None:
        tracks = list(self.tracks if adds or self.tracks[track].selected[index] else self._unselected())
        mask = tracks[track].selected.copy()
        mask[index] = not (toggles and mask[index])
        tracks[track] = tracks[track].selecting(mask)
        self._show(tracks)

    def _add(self, track: int, row: Curve) -> None:
        self._drag = None
        if len(self.tracks[track].rows) >= self._most_points:
            self.refused.emit(f"this curve holds at most {self._most_points} points")
            return
        tracks = self._unselected()
        tracks[track] = tracks[track].adding(row)
        self.edit(tracks, is_final=False)
        self._drag = self._moving()

    def _moved(self, tracks: list[Points], dx: float, dy: float) -> list[Points]:
        axes, curve = self.axes, tracks[CURVE]
        behind, ahead = np.transpose([points.room() for points in tracks])
        floor = self._least_value - curve.rows[curve.selected, 0].min(initial=np.inf)
        by = float(np.clip(axes.rounded(dx * axes.per_pixel), max(*behind, floor), min(ahead)))
        if dy:
            curve = curve.setting(1, axes.fraction(axes.y(curve.rows[curve.selected, 1]) + dy))
        return [points.moved(by) for points in (curve, *tracks[STOPS:])]

    def _moving(self) -> Callable[[QMouseEvent], None]:
        start = self.tracks

        def drag(event: QMouseEvent) -> None:
            offset = event.position() - self._pressed_at
            dx, dy = offset.x(), offset.y()
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                dx, dy = (dx, 0) if abs(dx) > abs(dy) else (0, dy)
            self.edit(self._moved(start, dx, dy), is_final=False)

        return drag

    def _banding(self) -> Callable[[QMouseEvent], None]:
        start = self.tracks

        def drag(event: QMouseEvent) -> None:
            self._band = band = QRectF(self._pressed_at, event.position()).normalized()
            centre, half = (band.center().x(), band.center().y()), (band.width() / 2, band.height() / 2)
            self._show([
                points.selecting(points.selected | (np.abs(self.handles(track) - centre) <= half).all(axis=1))
                for track, points in enumerate(start)
            ])  # fmt: skip

        return drag

    def _panning(self) -> Callable[[QMouseEvent], None]:
        axes = self.axes

        def drag(event: QMouseEvent) -> None:
            by = (self._pressed_at.x() - event.position().x()) * axes.per_pixel
            self.show_span(axes.low + by, axes.high + by)

        return drag
