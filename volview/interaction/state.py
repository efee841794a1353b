"""All that the viewports show, as one immutable value."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from volview.annotations.room import camera_beside_keys, usual_size
from volview.interaction.facts import FactsCache
from volview.scene.annotations import Annotations
from volview.scene.markups import Markup
from volview.scene.scene import Scene

Point = tuple[float, float, float]


@dataclass(frozen=True)
class State:
    """One step of a document's history.

    Attributes:
        scene: The scene of the 3D view. It has no `crosshair` of its own, so that moving that is no edit.
        crosshair: The world point through which the slices pass.
        active: The number of the layer that the panels edit.
        active_object: The number of the object that the panels edit instead, if one is selected.
        markup: The number of the selected one among the scene's markups, if any is selected.
        facts: The data derived from the voxels, which all states of a document share.
    """

    scene: Scene
    crosshair: Point
    active: int = 0
    active_object: int | None = None
    markup: int | None = None
    facts: FactsCache = field(default_factory=FactsCache, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.markup is not None and self.markup >= len(self.scene.markups):
            object.__setattr__(self, "markup", None)
        if self.active_object not in range(len(self.scene.objects)):
            object.__setattr__(self, "active_object", None if self.scene.layers else len(self.scene.objects) - 1)

    @property
    def selected_markup(self) -> Markup | None:
        """The markup that is selected, if any is."""
        return None if self.markup is None else self.scene.markups[self.markup]

    def with_crosshair(self, point: Point) -> "State":
        """Return the state with the crosshair at a world point, and any slice planes moved along."""
        if point == self.crosshair:
            return self
        planes = [plane.replace(point=point) for plane in self.scene.slice_planes]
        return replace(self, crosshair=point, scene=self.scene.replace(slice_planes=planes) if planes else self.scene)

    @property
    def extent(self) -> float:
        """The longest side of the box around all layers, which is never less than a voxel."""
        return float(np.ptp(self.facts.corners(*self.scene.layers_or_stand_in, margin=0.5), axis=0).max())


def first_state(scene: Scene, aspect: float, *, annotate: bool = True) -> State:
    """Return the state in which a scene opens. This reads the voxels, so call it on a worker thread.

    Args:
        scene: The scene to open.
        aspect: The 3D view's width over its height, for framing a scene that has no camera.
        annotate: Whether a scene without annotations gets orientation letters and a marker.
    """
    facts, reference = FactsCache(), scene.reference_layer
    for layer in scene.layers:
        facts.of(layer)
    centre = facts.affine(reference)[:3] @ [*np.subtract(facts.of(reference).shape, 1) // 2, 1]
    annotations = scene.annotations
    if annotate and (annotations is None or (annotations.is_bare and scene.camera is None)):
        annotations = (annotations or Annotations()).replace(letters=True, marker=True)
    framed = scene.replace(annotations=annotations, crosshair=None)
    framed = framed.replace(camera=scene.camera or camera_beside_keys(framed, usual_size(aspect)))
    crosshair = scene.slice_planes[0].point if scene.slice_planes else scene.crosshair or as_point(centre)
    return State(framed, crosshair, facts=facts)


def as_point(vector: Point | NDArray[np.float64]) -> Point:
    """Return a vector as a tuple of three floats, which can be compared and hashed."""
    x, y, z = map(float, vector)
    return x, y, z
