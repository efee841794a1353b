"""The model of the straightened view: a document's scene along one of its curves, in two documents of its own."""

from dataclasses import dataclass, field

import numpy as np
from psygnal import Signal

from volview.errors import VolviewError
from volview.fitting.slices import slice_axes, turned_in
from volview.interaction.document import Document
from volview.interaction.markup_edits import add_markups
from volview.interaction.scheduling.worker import Worker
from volview.interaction.sides import length_unit
from volview.interaction.state import State, as_point, first_state
from volview.progress import Progress
from volview.scene.layer import BaseLayer
from volview.scene.markups import Curve, Polygon
from volview.scene.scene import Scene
from volview.vessels.endoscopy import camera_at, seen_from_inside
from volview.vessels.sections import CrossSection, cross_section
from volview.vessels.straightening import Course, course_in, straightened_scene, straightened_volume
from volview.volume import Volume


@dataclass
class _Resampled:
    """The volumes that were straightened along one course, so that a new look needs no new voxels."""

    key: object
    course: Course
    volumes: dict[object, Volume] = field(default_factory=dict)

    def volume(self, scan: Volume | BaseLayer, course: Course, width: float | None) -> Volume:
        key = (scan.volume, scan.transform, type(scan)) if isinstance(scan, BaseLayer) else scan
        if key not in self.volumes:
            self.volumes[key] = straightened_volume(scan, course, width)
        return self.volumes[key]


class Straightening:
    """Follows one curve of a document, and keeps its crosshair at the place that the straightened slices show.

    Args:
        document: The document whose curve is followed.
        straight: An empty document, which gets the straightened scene. Its axial slice is the cross-section.
        inside: An empty document, which gets the view from inside.
        worker: The thread that resamples and measures.

    Attributes:
        width: The width across the curve in the world, or None for the usual one.
        section: The lumen in the cross-section, if one was found.
        changed: Emitted when anything that the controls show has changed.
    """

    changed = Signal()

    def __init__(self, document: Document, straight: Document, inside: Document, worker: Worker) -> None:
        self.document, self.straight, self.inside, self._worker = document, straight, inside, worker
        self.width: float | None = None
        self.section: CrossSection | None = None
        self._curve: Curve | None = None
        self._resampled: _Resampled | None = None
        self._is_inside_wanted = False
        self._asked: object = None
        self._place: object = None
        document.opened.connect(self.close)
        document.changed.connect(self._follow_document)
        straight.changed.connect(self._follow_straight)

    @property
    def is_open(self) -> bool:
        """Whether a curve is followed. Its scene may not be ready yet."""
        return self._curve is not None

    @property
    def course(self) -> Course:
        """The planes along the curve, once `straight` is open."""
        assert self._resampled
        return self._resampled.course

    @property
    def distance(self) -> float:
        """How far along the curve the cross-section is."""
        return self.straight.state.crosshair[2]

    @property
    def turn(self) -> float:
        """The degrees by which the straightened slice is turned about the curve."""
        now, upright = slice_axes(self.straight.scene), self.straight.scene.reference_layer.volume.about.upright_axes
        return float(np.degrees(np.arctan2(now[0] @ upright[1], now[0] @ upright[0])))

    @property
    def caption(self) -> str:
        """The cross-section's diameters and area, in words."""
        if (section := self.section) is None:
            return "No wall was found around the crosshair"
        unit = length_unit(self.document)
        widths, area = f"{section.narrowest:.3g} to {section.widest:.3g}", f"{section.outline.area:.4g}"
        return f"Diameter {section.diameter:.3g} {unit} ({widths}), area {area} {unit}{'²' * bool(unit)}"

    def open(self) -> None:
        """Follow the document's selected markup, if it is a curve."""
        if isinstance(curve := self.document.state.selected_markup, Curve):
            self._curve = curve
            self._follow_document(True)
            self.changed.emit()

    def close(self) -> None:
        """Stop following the curve, and let go of its volumes."""
        self._worker.cancel_those_of(self)
        self._curve = self._resampled = self._asked = self._place = self.section = self.width = None
        for each in (self.straight, self.inside):
            each.open(None)
        self.changed.emit()

    def move_to(self, distance: float) -> None:
        """Put the cross-section at a distance along the curve, and the crosshair on the curve."""
        self.straight.move_crosshair((0, 0, float(np.clip(distance, 0, self.course.length))))

    def set_turn(self, degrees: float) -> None:
        """Turn the straightened slice about the curve. The cross-section stays upright."""
        upright = self.straight.scene.replace(oblique=None)
        self.straight.edit_scene(oblique=turned_in(upright, "axial", degrees, slice_axes(upright)[2]))

    def set_width(self, width: float) -> None:
        """Straighten the scene again, so wide."""
        self.width = width
        self._follow_document(True)

    def show_inside(self, is_wanted: bool) -> None:
        """Open or close the view from inside."""
        self._is_inside_wanted, self._asked = is_wanted, None
        self._follow_document(True)

    def keep_section(self) -> None:
        """Add the cross-section's outline to the document's markups, and turn its slices onto it."""
        if self.section:
            name = f"Diameter {self.section.diameter:.3g} {length_unit(self.document)}".strip()
            axes = slice_axes(self.straight.scene) @ self.course.frames[self.course.plane_at(self.distance)]
            self.document.set_crosshair(self.document.state.crosshair, axes, is_final=False)
            add_markups(self.document, [self.section.outline.replace(name=name)])

    def _follow_document(self, is_final: bool) -> None:
        if self._curve is None or not is_final:
            return
        scene, selected = self.document.scene, self.document.state.selected_markup
        if not scene.layers or (not isinstance(selected, Curve) and self._curve not in scene.markups):
            self.close()
            return
        curve = self._curve = selected if isinstance(selected, Curve) else self._curve
        layers = [layer.replace(masks=()) for layer in scene.layers]
        shown = Scene(layers=layers, slab=scene.slab, slab_shows=scene.slab_shows)
        key = curve.points, curve.is_smooth, self.width, scene.reference_layer.volume, scene.reference_layer.transform
        if (asked := (key, shown)) == self._asked:
            return
        self._asked, before, width, has_inside = asked, self._resampled, self.width, self._is_inside_wanted

        def work(_: Progress) -> tuple[_Resampled, State, State | None]:
            made = before if before and before.key == key else _Resampled(key, course_in(shown.reference_layer, curve))
            straight = first_state(straightened_scene(shown, made.course, width, made.volume), 1, annotate=False)
            inside = (
                seen_from_inside(shown, made.course).replace(camera=camera_at(made.course, 0)) if has_inside else None
            )
            return made, straight, first_state(inside, 1, annotate=False) if inside else None

        self._worker.submit((self, "scene"), work, lambda made: self._take(*made))

    def _take(self, resampled: _Resampled, straight: State, inside: State | None) -> None:
        is_new, self._resampled, self._place = resampled is not self._resampled, resampled, None
        self.inside.open(inside)
        if is_new:
            distance, turn = (self.distance, self.turn) if self.straight.is_open else (straight.crosshair[2], 0)
            self.straight.open(straight.with_crosshair((0, 0, min(distance, self.course.length))))
            self.set_turn(turn)
        else:
            self.straight.facts.update(straight.facts)
            self.straight.edit_scene(
                layers=straight.scene.layers, slab=straight.scene.slab, slab_shows=straight.scene.slab_shows
            )

    def _follow_straight(self, _: bool) -> None:
        state, course = self.straight.state, self.course
        normal = slice_axes(state.scene)[2]
        if (place := (state.crosshair, *normal.round(6))) != self._place:
            self._place, number = place, course.plane_at(self.distance)
            point = course.world_point(state.crosshair)
            self.document.move_crosshair(as_point(point))
            if self.inside.is_open:
                self.inside.edit_scene(camera=camera_at(course, self.distance))
            scan = self.document.layer

            def measured(_: Progress) -> CrossSection | None:
                try:
                    return cross_section(scan, point, normal @ course.frames[number])
                except VolviewError:
                    return None

            self._worker.submit((self, "section"), measured, lambda section: self._show_section(section, number))
        self.changed.emit()

    def _show_section(self, section: CrossSection | None, number: int) -> None:
        self.section, course = section, self.course
        number = min(number, len(course.points) - 1)
        outlines = []
        if section:
            corners = (section.outline.handles - course.points[number]) @ course.frames[number].T
            outlines = [Polygon(points=np.add(corners, (0, 0, number * course.step)))]
        self.straight.edit_scene(markups=outlines)
