"""The lines and dots of a markup in a picture, from which the window and saved pictures both draw it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from volview.annotations.sight import Floats, Sight
from volview.scene.markups import Angle, Arrow, Circle, Landmark, Markup, Note, Ruler, Sphere
from volview.scene.model import SHORTEST
from volview.volume.paths import arc_lengths

LINE_WIDTH, DOT_RADIUS, POINT_RADIUS, HEAD_LENGTH = 0.125, 0.19, 0.27, 0.85  # in ems
CROSSING_VOXELS = 3  # a line that leaves a slice within so many voxels crosses it, and does not lie in it
FINEST_STEP = 1.5  # pixels between the corners of a line
_NO_POINTS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Shape:
    """What a picture shows of a markup.

    Attributes:
        pieces: The world points `[n, 3]` of each piece of its path that is shown. A crossing is one point, twice.
        handles: The numbers of its handles that are shown.
        lines: The pixels `[n, 2]` of each line to draw.
        dots: The column, the row and the radius `[n, 3]` of each dot to draw.
        anchors: The pixels `[n, 2]` beside which its caption may stand, the best first. There are none if it only
            crosses the slice.
    """

    pieces: list[Floats]
    handles: list[int]
    lines: list[Floats]
    dots: Floats
    anchors: Floats


@lru_cache(4096)
def shape_of(markup: Markup, sight: Sight, em: float) -> Shape | None:
    """Return a markup's shape in a picture whose text is `em` pixels high, or None if nothing of it is shown."""
    if not markup.visible:
        return None
    points = _handles(markup)
    is_shown = sight.shows(points)
    lying, crossings = _pieces(_outline(markup, sight), sight)
    if not (lying or len(crossings) or is_shown.any()):
        return None
    lines = [_simplified(sight.project(piece)) for piece in lying]
    is_dotted = isinstance(markup, Landmark | Ruler | Angle) or (
        isinstance(markup, Sphere) and sight.voxel and not lines
    )
    ends = points[is_shown] if is_dotted else _NO_POINTS
    is_apart = np.linalg.norm(crossings[:, None] - ends, axis=2) > CROSSING_VOXELS * sight.voxel
    dots = sight.project(np.vstack([ends, crossings[is_apart.all(axis=1)]]))
    radius = em * (POINT_RADIUS if isinstance(markup, Landmark) else DOT_RADIUS)
    anchors = _anchors(markup, sight.project(points[is_shown]), lines)
    if isinstance(markup, Arrow) and is_shown[0] and lines:
        lines.append(_arrow_head(lines[0], em * HEAD_LENGTH))
    if isinstance(markup, Angle) and is_shown.all():
        lines += [sight.project(piece) for piece in sight.in_frame(_arc(points))]
    pieces = [*lying, *(np.array([point, point]) for point in crossings)]
    dots = np.column_stack([dots, np.full(len(dots), radius)])
    return Shape(pieces, np.flatnonzero(is_shown).tolist(), lines, dots, anchors)


@lru_cache(1024)
def _handles(markup: Markup) -> Floats:
    return markup.handles


@lru_cache(1024)
def _path(markup: Markup) -> Floats:
    return _NO_POINTS if isinstance(markup, Landmark | Note | Sphere) else markup.path()


def _outline(markup: Markup, sight: Sight) -> Floats:
    """Return a markup's path. That of a sphere is its widest circle in a slice, and its silhouette in 3D."""
    if not isinstance(markup, Sphere):
        return _path(markup)
    normal, away = sight.axes[2], 0.0
    if sight.voxel:
        depth = float(sight.depths(markup.center))
        away = np.clip(depth, -sight.slab / 2, sight.slab / 2) - depth
    elif not sight.camera.height:
        to_eye = np.subtract(sight.camera.position, markup.center)
        distance = max(float(np.linalg.norm(to_eye)), markup.radius)
        normal, away = to_eye / distance, markup.radius**2 / distance
    radius = np.sqrt(max(markup.radius**2 - away**2, 0))
    if radius < max(SHORTEST, 1e-6 * markup.radius):
        return _NO_POINTS
    return Circle(center=markup.center + away * normal, radius=radius, normal=normal).path()


def _pieces(path: Floats, sight: Sight) -> tuple[list[Floats], Floats]:
    """Return the pieces of a path that are shown as lines, and the points at which it crosses the slice."""
    if not len(path):
        return [], _NO_POINTS
    lying, crossings = [], []
    for piece in sight.in_slice(path):
        if piece is path or np.ptp(piece @ sight.axes[:2].T, axis=0).max() > CROSSING_VOXELS * sight.voxel:
            lying += sight.in_frame(piece)
            continue
        first, *_, last = depths = sight.depths(piece)
        through = first / (first - last) if first * last < 0 else None
        crossings.append(
            piece[abs(depths).argmin()] if through is None else piece[0] + through * (piece[-1] - piece[0])
        )
    points = np.reshape(crossings, (-1, 3))
    return lying, points[sight.shows(points)]


def _simplified(line: Floats) -> Floats:
    """Return a line without the corners that are too close to their neighbours to be seen."""
    if len(line) <= 3:
        return line
    along = arc_lengths(line) // FINEST_STEP
    return np.asarray(line[np.concatenate([[True], along[2:] != along[:-2], [True]])])


def _anchors(markup: Markup, handles: Floats, lines: list[Floats]) -> Floats:
    if isinstance(markup, Angle) and len(handles) == 3:
        return handles[[1, 2, 0]]
    if isinstance(markup, Arrow) and lines:
        return lines[-1][-1:]
    if not lines:
        return handles[::-1][:2]
    line = max(lines, key=len)
    if isinstance(markup, Ruler | Angle):
        return line[[-1, 0]]
    return np.asarray(line[[line[:, 0].argmax(), line[:, 0].argmin(), line[:, 1].argmax(), line[:, 1].argmin()]])


def _arrow_head(shaft: Floats, length: float) -> Floats:
    back = shaft[1] - shaft[0]
    back *= length / max(np.hypot(*back), length)
    aside = 0.42 * back[::-1] * (1, -1)
    return np.asarray(shaft[0] + [back + aside, (0, 0), back - aside])


def _arc(points: Floats) -> Floats:
    """Return the world points of a small arc between the arms of an angle."""
    arms = points[[0, 2]] - points[1]
    lengths = np.linalg.norm(arms, axis=1, keepdims=True)
    first, second = arms / np.maximum(lengths, SHORTEST)
    between = np.linspace(first, second, 32)
    between /= np.maximum(np.linalg.norm(between, axis=1, keepdims=True), SHORTEST)
    return np.asarray(points[1] + between * lengths.min() / 4)
