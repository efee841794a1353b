"""The tool that places, selects and drags markups."""

import math
from typing import TYPE_CHECKING

import numpy as np
from psygnal import Signal

from volview.annotations.sight import Floats
from volview.errors import VolviewError
from volview.interaction.markup_edits import add_markups, put_markup
from volview.interaction.pointer import Cursor, Drag, Pixel
from volview.interaction.state import Point
from volview.interaction.tools.markup_grips import HANDLE_REACH, Grip, grip_at
from volview.interaction.tools.markup_kinds import KINDS
from volview.interaction.tools.tool import Tool
from volview.scene.markups import Note, Polygon

if TYPE_CHECKING:
    from volview.interaction.viewports.slice import SliceViewport
    from volview.interaction.viewports.viewport import Viewport
    from volview.interaction.viewports.volume import VolumeViewport

FREEHAND_STEP = 12  # pixels between the points of a line that is drawn in one drag
ON_TISSUE = 4  # pixels, as a depth; a handle this near the tissue that is seen stays on it when dragged in 3D


class Measure(Tool):
    """The tool for markups. One that takes several clicks is a draft outside the scene until it is finished.

    Attributes:
        kind: The key in `KINDS` of what is placed.
        text_wanted: Emitted when the user should type the selected markup's name.
    """

    name, icon, key = "Measure", "ruler", "M"
    cursor: Cursor = "crosshair"
    edits_markups = True
    text_wanted = Signal()

    def __init__(self, kind: str = "ruler") -> None:
        self._placed: list[Floats] = []
        self._last_view: Viewport | None = None  # where the last point was placed
        self._click_selected = False
        self._abandoned = 0  # counts drafts that have been given up, so that late picks for them are dropped
        self.choose(kind)
        self._places_next = False

    def choose(self, kind: str) -> None:
        """Choose the kind of markup to place, and finish one that is being placed.

        The next click or drag places it, also on another markup, as an arrow's tip often is.
        """
        self._finish()
        self._places_next = True
        self.kind, self._kind = kind, KINDS[kind]
        self.hint = f"{kind.capitalize()}: {self._kind.hint}"

    def deactivate(self, viewport: "Viewport") -> None:
        self._abandoned += 1
        self._places_next = False
        self._finish()

    def hover(self, viewport: "Viewport", position: Pixel) -> None:
        self.cursor = "move" if self._grip_at(viewport, position) else "crosshair"
        viewport.set_cursor(self.cursor)
        if self._points:
            self._show(viewport, self._beside_last(viewport, position))

    def click_at(self, viewport: "Viewport", position: Pixel) -> None:
        grip, abandoned = self._grip_at(viewport, position), self._abandoned
        self._click_selected = grip is not None and grip.part != "inside"

        def take(point: Point | None) -> None:
            if abandoned != self._abandoned:
                return
            if self._closes_polygon(viewport, position):
                self._finish()
            elif self._points and self._kind.ends_anywhere:
                self._place(viewport, self._beside_last(viewport, position))
            elif point:
                self._place(viewport, np.array(point))
            else:
                viewport.document.select_markup(None)

        if grip and self._click_selected:
            viewport.document.select_markup(grip.number)
        else:
            viewport.pick(position, take, queues=True)

    def double_click(self, viewport: "Viewport", position: Pixel) -> bool:
        grip = self._grip_at(viewport, position) if self._click_selected else None
        if grip is None:
            self._finish_after_picks(viewport, position)
        elif isinstance(grip.markup, Note):
            self.text_wanted.emit()
        else:
            try:
                put_markup(viewport.document, grip.number, grip.with_point_toggled())
            except VolviewError:
                kind = KINDS[grip.markup.kind]
                viewport.document.refuse(f"a {grip.markup.kind} has from {kind.least} to {kind.most:,} points")
        return True

    def press_key(self, viewport: "Viewport", key: str) -> bool:
        if key == "Enter":
            self._finish_after_picks(viewport, Pixel(0, 0))
        elif key == "Escape":
            self._abandoned += 1
        if not self._points or key not in ("Escape", "Backspace", "Delete"):
            return key == "Enter"
        self._placed = [] if key == "Escape" else self._placed[:-1]
        self._show(viewport)
        return True

    def drag_in_slice(self, viewport: "SliceViewport", start: Pixel) -> Drag:
        if grip := self._grip_at(viewport, start):
            return _dragging(viewport, grip, start)
        self._places_next = False
        if self._points or self._kind.most != 2:
            return self._drawing(viewport, start)
        # In the scene from the start, so that a region's statistics follow it.
        first, number = viewport.unproject(start), len(viewport.document.scene.markups)
        return lambda position, is_final: put_markup(
            viewport.document,
            number,
            self._kind.made_of([first, viewport.unproject(position)], viewport.sight),
            is_final,
        )

    def drag_in_volume(self, viewport: "VolumeViewport", start: Pixel) -> Drag | None:
        grip = self._grip_at(viewport, start)
        return _dragging(viewport, grip, start) if grip else super().drag_in_volume(viewport, start)

    @property
    def _points(self) -> list[Floats]:
        """The points that have been placed. They go with their draft, which the document may have dropped."""
        if not (self._last_view and self._last_view.document.markup_overlay.draft):
            self._placed = []
        return self._placed

    def _grip_at(self, viewport: "Viewport", position: Pixel) -> Grip | None:
        state = viewport.document.state
        is_placing = self._places_next or self._points
        return grip_at(state, viewport.sight, position) if state.scene.markups and not is_placing else None

    def _drawing(self, viewport: "SliceViewport", start: Pixel) -> Drag:
        """Return the drag that places a point where it ends, and for a curve or a polygon also along its way."""
        is_fresh, last, steps = not self._points, start, 0

        def drag(position: Pixel, is_final: bool) -> None:
            nonlocal last, steps
            if is_fresh and not self._points and self._kind.most > 1:
                self._place(viewport, viewport.unproject(start))
            is_far = (position - last).length >= FREEHAND_STEP
            if (self._kind.is_open_ended and is_far) or (is_final and (is_far or not (is_fresh and self._points))):
                last, steps = position, steps + 1
                self._place(viewport, viewport.unproject(position))
            else:
                self._show(viewport, *([] if is_final else [viewport.unproject(position)]))
            if is_final and is_fresh and steps > 1:
                self._finish()

        return drag

    def _beside_last(self, viewport: "Viewport", position: Pixel) -> Floats:
        """Return the world point at a position: in the slice, or in 3D at the depth of the last point placed."""
        sight, last = viewport.sight, self._points[-1]
        if sight.voxel or sight.pixel_at(last) <= 0:
            return viewport.unproject(position)
        return np.asarray(last + sight.shift(last, *((position.x, position.y) - sight.project(last))))

    def _closes_polygon(self, viewport: "Viewport", position: Pixel) -> bool:
        first = viewport.project(self._points[0]) if self._kind.type is Polygon and len(self._points) >= 3 else None
        return first is not None and (first - position).length <= HANDLE_REACH

    def _place(self, viewport: "Viewport", point: Floats) -> None:
        if not (self._points and np.array_equal(point, self._points[-1])):
            self._placed, self._places_next = [*self._points, point], False
            viewport.document.select_markup(None)
            self._show(viewport)
        if len(self._points) == self._kind.most:
            self._finish()

    def _show(self, viewport: "Viewport", *following: Floats) -> None:
        """Show the draft, with a point that follows the pointer if there is one."""
        points, self._last_view = [*self._placed, *following], viewport
        viewport.document.markup_overlay.show_draft(self._kind.made_of(points, viewport.sight) if points else None)

    def _finish_after_picks(self, viewport: "Viewport", position: Pixel) -> None:
        """Finish a curve or a polygon once the clicks before have found their points."""

        def finish(_: Point | None) -> None:
            if len(self._points) >= self._kind.least:
                self._finish()

        if self._kind.is_open_ended:
            viewport.pick(position, finish, queues=True)

    def _finish(self) -> None:
        """Add the draft to the scene if it has enough points, and else drop it."""
        points, view = self._points, self._last_view
        if points and view:
            document = view.document
            document.markup_overlay.show_draft(None)
            if len(points) >= self._kind.least:
                add_markups(document, [self._kind.made_of(points, view.sight)])
                if self._kind.type is Note:
                    self.text_wanted.emit()


def _dragging(viewport: "Viewport", grip: Grip, start: Pixel) -> Drag:
    """Return the drag of a grip at its own depth. A handle that was on the tissue in 3D lands on it again."""
    document, sight = viewport.document, viewport.sight
    pixel, count = sight.pixel_at(grip.point), len(document.scene.markups)

    def put(point: Floats, is_final: bool) -> None:
        if len(document.scene.markups) == count:  # else a key has deleted it, and the number is another's
            put_markup(document, grip.number, grip.dragged_to(point, pixel), is_final)

    def seen_at(point: Floats) -> Pixel:
        return Pixel(*sight.project(point).tolist())

    def drag(position: Pixel, is_final: bool) -> None:
        point = grip.point + sight.shift(grip.point, (position - start).x, (position - start).y)
        may_snap = grip.part == "handle" and not sight.voxel and not isinstance(grip.markup, Note)
        put(point, is_final and not may_snap)
        dragged = document.scene.markups

        def land(tissue: Point | None) -> None:
            if document.scene.markups == dragged:
                put(point if tissue is None else np.array(tissue), True)

        def check(tissue: Point | None) -> None:
            if tissue and math.dist(tissue, grip.point) <= ON_TISSUE * pixel:
                viewport.pick(seen_at(point), land, queues=True)
            else:
                land(None)

        if is_final and may_snap:
            viewport.pick(seen_at(grip.point), check, queues=True)

    return drag
