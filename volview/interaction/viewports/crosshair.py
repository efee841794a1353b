"""The crosshair in a slice: its arms, and turning the other slices by them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from volview.choices import SLICE_PLANES, SlicePlane
from volview.fitting.slices import slice_normal, turned_in, with_oblique
from volview.interaction.overlay import BLACK, PLANE_COLORS, Dot, Line, Primitive
from volview.interaction.pointer import Drag, Pixel
from volview.scene.camera import Camera

if TYPE_CHECKING:
    from volview.interaction.viewports.slice import SliceViewport

GAP = 9  # pixels that the arms leave free around the centre
GRIP = 5  # pixels from an arm within which the pointer takes hold of it
HANDLE_ARC = 22  # pixels on each side of a handle
LEAST_LEVER = 0.25  # of the viewport's shorter side; nearer to the centre, a drag moves the crosshair instead


@dataclass(frozen=True)
class Arm:
    """The line in which another slice crosses a viewport.

    Attributes:
        plane: That slice's plane.
        center: Where the crosshair is.
        along: A unit step along the line.
    """

    plane: SlicePlane
    center: Pixel
    along: Pixel

    def nearest(self, position: Pixel) -> Pixel:
        """Return the point of the line that is nearest to a position."""
        offset = position - self.center
        return self.center + self.along * (offset.x * self.along.x + offset.y * self.along.y)


def arms_in(viewport: "SliceViewport", camera: Camera) -> list[Arm]:
    """Return the two arms, over a frame that was rendered through `camera`."""
    state, arms = viewport.document.state, []
    if center := viewport.project(state.crosshair, camera):
        across = viewport.camera.axes[:2]
        for plane in (each for each in SLICE_PLANES if each != viewport.plane):
            right, up = (across @ slice_normal(state.scene, plane)).tolist()
            arms.append(Arm(plane, center, Pixel(up, right)))
    return arms


def arm_at(viewport: "SliceViewport", position: Pixel) -> Arm | None:
    """Return the arm by which a drag from a position would turn the crosshair, if there is one."""
    for arm in arms_in(viewport, viewport.camera):
        is_far_out = (position - arm.center).length >= LEAST_LEVER * min(viewport.width, viewport.height)
        if is_far_out and (position - arm.nearest(position)).length <= GRIP:
            return arm
    return None


def crosshair_lines(viewport: "SliceViewport", camera: Camera) -> list[Line]:
    """Return the four half arms, which reach past the viewport's edges."""
    return [
        Line((arm.center + along * GAP, arm.center + along * reach), PLANE_COLORS[arm.plane], 1, opacity=0.59)
        for arm in arms_in(viewport, camera)
        for reach in [arm.center.manhattan_length + viewport.width + viewport.height]
        for along in (arm.along, arm.along * -1)
    ]


def turning_handles(arm: Arm, position: Pixel) -> Iterator[Primitive]:
    """Yield a dot on the arm at the pointer and one opposite, each on an arc that shows how it is dragged."""
    offset, color = arm.nearest(position) - arm.center, PLANE_COLORS[arm.plane]
    for lever in (offset, offset * -1):
        angles = math.atan2(lever.y, lever.x) + np.linspace(-HANDLE_ARC, HANDLE_ARC, 9) / lever.length
        arc = tuple(arm.center + Pixel(math.cos(angle), math.sin(angle)) * lever.length for angle in angles)
        yield Line(arc, color, 2, halo=0.63)
        yield Dot(arm.center + lever, 5, color, BLACK)


def turning(viewport: "SliceViewport", arm: Arm, start: Pixel) -> Drag:
    """Return the drag that turns the other slices about the crosshair, as the pointer goes round it."""
    document, before, plane = viewport.document, viewport.document.scene, viewport.plane
    toward_eye = viewport.camera.axes[2]

    def bearing(position: Pixel) -> float:
        return math.degrees(math.atan2(arm.center.y - position.y, position.x - arm.center.x))

    def drag(position: Pixel, is_final: bool) -> None:
        oblique = turned_in(before, plane, bearing(position) - bearing(start), toward_eye)
        document.revise(lambda scene: with_oblique(scene, oblique), is_final)

    return drag
