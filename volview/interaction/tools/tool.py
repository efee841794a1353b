"""The base class of the tools, which navigates."""

from typing import TYPE_CHECKING

from volview.interaction.overlay import Primitive
from volview.interaction.pointer import Cursor, Drag, Pixel
from volview.interaction.state import Point, as_point
from volview.scene.camera import Camera

if TYPE_CHECKING:
    from volview.interaction.viewports.slice import SliceViewport
    from volview.interaction.viewports.viewport import Viewport
    from volview.interaction.viewports.volume import VolumeViewport

DEGREES_PER_HEIGHT = 220


class Tool:
    """What the left button does. This base class orbits and moves the crosshair, and a subclass overrides some of that.

    Attributes:
        name: The title in menus.
        icon: The name of a Material Design icon.
        key: The key that chooses the tool.
        hint: A line that tells how to use it.
        cursor: The pointer's shape.
        has_overlay: Whether the tool draws over the views, which must then be done again after each edit.
        edits_markups: Whether the selected markup shows its handles.
        needs_layers: Whether it works on voxels, and so is not offered for objects alone.
        is_in_bar: Whether a tool bar shows it.
        is_often_used: Whether a tool bar shows its name beside its icon.
    """

    name, icon, key = "Navigate", "cursor-default-outline", "N"
    hint = "Drag to orbit, click to move the crosshair, drag its arms to turn it. Shift+drag pans, right drag zooms."
    cursor: Cursor = "default"
    has_overlay, is_often_used = False, True
    edits_markups, is_in_bar = False, True
    needs_layers = False

    def activate(self, viewport: "VolumeViewport") -> None:
        """Prepare the 3D view when the tool is chosen."""

    def deactivate(self, viewport: "Viewport") -> None:
        """End what is under way when another tool is chosen. Each viewport calls this."""

    def hover(self, viewport: "Viewport", position: Pixel) -> None:
        """Follow the pointer while no button is held."""

    def press_key(self, viewport: "Viewport", key: str) -> bool:
        """Act on a key such as "Enter", and return whether it was used."""
        return False

    def double_click(self, viewport: "Viewport", position: Pixel) -> bool:
        """Act on a double click, whose first click has been reported, and return whether it was used."""
        return False

    def click_at(self, viewport: "Viewport", position: Pixel) -> None:
        """Act on a click at a position. By default, `click` gets what is seen there."""
        viewport.pick(position, lambda point: self.click(viewport, point) if point else None)

    def click(self, viewport: "Viewport", point: Point) -> None:
        """Act on a click at a world point, which lies in the slice or on the tissue that the 3D view shows."""
        viewport.document.move_crosshair(point)

    def drag_in_slice(self, viewport: "SliceViewport", start: Pixel) -> Drag | None:
        """Return the drag that begins at `start` in a slice, if one does."""
        return lambda position, _: viewport.document.move_crosshair(as_point(viewport.unproject(position)))

    def drag_in_volume(self, viewport: "VolumeViewport", start: Pixel) -> Drag | None:
        """Return the drag that begins at `start` in the 3D view, if one does."""
        camera = viewport.camera

        def orbit(position: Pixel, is_final: bool) -> None:
            turn = (position - start) * (DEGREES_PER_HEIGHT / viewport.height)
            viewport.set_camera(camera.orbited(-turn.x, turn.y), is_final)

        return orbit

    def cursor_in_volume(self, viewport: "VolumeViewport", position: Pixel) -> Cursor:
        """Return the pointer's shape at a position in the 3D view."""
        return self.cursor

    def overlay_in_volume(self, viewport: "VolumeViewport", camera: Camera) -> list[Primitive]:
        """Return what to draw over a frame of the 3D view that was rendered through `camera`."""
        return []

    def overlay_in_slice(self, viewport: "SliceViewport", camera: Camera) -> list[Primitive]:
        """Return the same for a slice."""
        return []
