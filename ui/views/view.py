"""What the 3D view and the slices share: a picture, marks over it, and the mouse."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, QSize, Qt, QTimer, Signal
from qtpy.QtGui import (
    QHideEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QResizeEvent,
    QShowEvent,
)
from qtpy.QtWidgets import QApplication, QWidget

from volview.scene.camera import Camera
from volview.scene.scene import Scene

from ..document import Document
from ..state import Point, as_point
from ..workers import Priority, RenderThread, shared_render_thread
from .drawing import refinements
from .marks import Marks
from .screens import new_screen
from .shots import Order, Shot, Size
from .tools import CONTRAST, NAVIGATE, Drag, Tool

ZOOM_PER_NOTCH = 1.15
ZOOM_PER_HEIGHT = 12.0
NOTCH = 120
PATIENCE_MS = 500  # after which a view says that it is at work
DRAG_MS = 16  # a mouse reports far more often than pictures come, and following it takes the renderer's time


class View(QWidget):
    shown = Signal()
    progressed = Signal()
    double_clicked = Signal()
    tissue_picked = Signal(object)  # a world point

    def __init__(self, document: Document, thread: RenderThread | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document, self.render_thread = document, thread or shared_render_thread()
        self._key = self.render_thread.key_for(self)
        self.tool: Tool = NAVIGATE
        self.shows_crosshair = True
        self.shot: Shot | None = None
        self.refined: float | None = None  # how far, while the picture is being refined
        self.is_overdue = False
        self.sketch: QPainterPath | None = None
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(lambda: self._set_overdue(True))
        self._marked: object = None
        self._before_click: Point | None = None  # the crosshair
        self._drag: Drag | None = None
        self._pressed_at: QPointF | None = None  # until the mouse has moved enough to drag
        self._screen, self._marks = new_screen(self), Marks(self)
        for child in (self._screen, self._marks):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._dragged_to: QPointF | None = None
        self._pace = QTimer(self, singleShot=True, interval=DRAG_MS)
        self._pace.timeout.connect(self._go_on_dragging)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setMinimumSize(96, 64)
        document.opened.connect(self.forget)
        document.changed.connect(self._follow)

    @property
    @abstractmethod
    def camera(self) -> Camera: ...

    @abstractmethod
    def set_camera(self, camera: Camera, is_final: bool) -> None: ...

    @abstractmethod
    def redraw(self, is_final: bool) -> None:
        """Ask for a new picture, if one is needed."""

    @abstractmethod
    def tool_drag(self, tool: Tool, start: QPointF) -> Drag | None: ...

    @abstractmethod
    def paint_marks(self, painter: QPainter) -> None: ...

    def clicked(self, place: QPointF) -> None:
        """The left button was let go without a drag."""

    def hover(self, place: QPointF) -> None:
        """The mouse is at this place."""

    @property
    def is_ready(self) -> bool:
        return self.document.is_open

    @property
    def pixel_size(self) -> Size:
        ratio = self.devicePixelRatioF()
        return round(self.width() * ratio), round(self.height() * ratio)

    def sizeHint(self) -> QSize:
        return QSize(512, 512)

    def forget(self) -> None:
        self.render_thread.cancel_those_of(self._key)
        self.shot = self._drag = self._before_click = self.sketch = None
        self._screen.show_image(QImage())
        self._end_refining()

    def order_for(self, scene: Scene) -> Order:
        return Order(scene, self.pixel_size, self.devicePixelRatioF())

    def refine(self, order: Order, samples: int, priority: Priority) -> None:
        """Show ever better pictures."""
        thread = self.render_thread
        self.stop_refining()
        self._set_refined(0)
        thread.stream(
            (self._key, "sharp"),
            lambda progress: refinements(thread.renderer, order, samples, progress),
            self.show_shot,
            priority,
            watch=self._set_refined,
            end=self._end_refining,
        )

    def stop_refining(self) -> None:
        self.render_thread.cancel((self._key, "sharp"))
        self._set_refined(None)

    def start_waiting(self) -> None:
        """A picture may need a new program first, or a mask, which takes seconds."""
        if not self._patience.isActive():
            self._patience.start()

    def stop_waiting(self) -> None:
        self._patience.stop()
        self._set_overdue(False)

    def use_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.setCursor(tool.cursor)
        self._marks.update()

    def show_sketch(self, outline: QPainterPath | None) -> None:
        """What a tool is drawing follows the mouse at once, however long the picture takes."""
        self.sketch = outline
        self._marks.update()

    def abandon_drag(self) -> bool:
        """Tells whether there was one."""
        drag, self._drag, self._pressed_at = self._drag, None, None
        if drag:
            self.render_thread.cancel((self._key, "pick"))
            self.show_sketch(None)
            self.document.abandon_drag()
        return drag is not None

    def find_point(self, place: QPointF, use: Callable[[Point | None], object]) -> None:
        """The world point of what is seen at a place, now or in a moment."""
        use(as_point(self.world_at(place)))

    def show_shot(self, shot: Shot) -> None:
        self.stop_waiting()
        self.shot = shot
        self._screen.show_image(shot.image)
        self._marks.update()
        self.shown.emit()

    def world_at(self, place: QPointF) -> NDArray[np.float64]:
        """The point under a place, in the plane of the camera's target."""
        camera = self.camera
        offset = np.array([place.x() - self.width() / 2, self.height() / 2 - place.y()]) / self.height()
        return np.asarray(camera.target + offset @ camera.axes[:2] * camera.height_at_target)

    def place_of(self, point: Point, camera: Camera) -> QPointF | None:
        """Where a world point appears, unless it is behind the camera."""
        right, up, nearness = camera.axes @ np.subtract(point, camera.target)
        shrink = 1 if camera.height else 1 - nearness / camera.distance
        if shrink <= 1e-6:
            return None
        scale = self.height() / (camera.height_at_target * shrink)
        return QPointF(self.width() / 2 + right * scale, self.height() / 2 - up * scale)

    def zoomed(self, camera: Camera, factor: float) -> Camera:
        """Within the range in which there is something to see."""
        extent, voxel = self.document.state.extent, self.document.layer.volume.spacing.min()
        height = camera.height_at_target
        return camera.zoomed(height / np.clip(height / factor, min(voxel, height), max(50 * extent, height)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        for child in (self._screen, self._marks):
            child.setGeometry(self.rect())
        self._follow(True)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.abandon_drag()
        self._end_refining()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.is_ready or self._drag:
            return
        button, keys, start = event.button(), event.modifiers(), event.position()
        self._pressed_at, self._before_click, self._dragged_to = start, None, None
        if button == Qt.MouseButton.RightButton:
            self._drag = self._zooming(start)
        elif button == Qt.MouseButton.MiddleButton or keys & Qt.KeyboardModifier.ShiftModifier:
            self._drag = self._panning(start)
        elif button == Qt.MouseButton.LeftButton:
            self._drag = self.tool_drag(CONTRAST if keys & Qt.KeyboardModifier.ControlModifier else self.tool, start)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place, start = event.position(), self._pressed_at
        if start is not None and (place - start).manhattanLength() >= QApplication.startDragDistance() / 2:
            self._pressed_at = None
        if self._drag and self._pressed_at is None:
            self._dragged_to = place
            if not self._pace.isActive():
                self._go_on_dragging()
        if self.is_ready:
            self.hover(place)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, start, self._drag, self._pressed_at = self._drag, self._pressed_at, None, None
        if drag and start is None:
            drag(event.position(), True)
        elif start is not None and event.button() == Qt.MouseButton.LeftButton and self.is_ready:
            self._before_click = self.document.state.crosshair
            self.clicked(start)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
            return
        if self._before_click:  # the first click was not meant as one
            self.render_thread.cancel((self._key, "pick"))
            self.document.move_crosshair(self._before_click)
        self.double_clicked.emit()

    def _follow(self, is_final: bool) -> None:
        if self.document.is_open and self.isVisible():
            self.redraw(is_final)
            state = self.document.state
            if (marked := (state.crosshair, state.rulers)) != self._marked:
                self._marked = marked
                self._marks.update()

    def _end_refining(self) -> None:
        self.stop_refining()
        self.stop_waiting()

    def _set_refined(self, fraction: float | None) -> None:
        self.refined = fraction
        self.progressed.emit()

    def _set_overdue(self, is_overdue: bool) -> None:
        if is_overdue != self.is_overdue:
            self.is_overdue = is_overdue
            self._marks.update()

    def _go_on_dragging(self) -> None:
        place, self._dragged_to = self._dragged_to, None
        if self._drag and place is not None:
            self._pace.start()
            self._drag(place, False)

    def _panning(self, start: QPointF) -> Drag:
        camera = self.camera

        def pan(place: QPointF, is_final: bool) -> None:
            moved = (place - start) / self.height()
            self.set_camera(camera.panned(-moved.x(), moved.y()), is_final)

        return pan

    def _zooming(self, start: QPointF) -> Drag:
        camera = self.camera

        def zoom(place: QPointF, is_final: bool) -> None:
            self.set_camera(self.zoomed(camera, ZOOM_PER_HEIGHT ** ((start - place).y() / self.height())), is_final)

        return zoom
