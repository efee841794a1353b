"""Selecting a structure in the window: its preview, and what becomes of it."""

from dataclasses import dataclass, replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from psygnal import Signal

from volview.errors import VolviewError
from volview.fitting.revealing import revealed
from volview.interaction.document import Document
from volview.interaction.facts import FactsCache
from volview.interaction.layer_edits import with_mask
from volview.interaction.scheduling.worker import Worker
from volview.interaction.state import Point, as_point
from volview.io.opening import layer_of
from volview.progress import Progress
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.regions import Mask
from volview.scene.scene import AnyLayer, Scene
from volview.selecting.grids import Grid
from volview.selecting.merging import merged, offset_between
from volview.selecting.thresholding import thresholded
from volview.volume import Volume

PREVIEW_NAME, LABELS_NAME = "Selection", "Labels"
PREVIEW_COLOR = (0.1, 0.8, 0.35, 0.9)
Use = Literal["keep", "remove", "label", "discard"]


@dataclass(frozen=True)
class Recipe:
    """How the latest part of a selection is made.

    Attributes:
        seed: Where it grows from, in the scan's own place, or None for all voxels in the range.
        low, high: The range, or None to find it.
        bridge: The width of the bridges that are cut, or None to find it.
        earlier: What earlier clicks have selected, to which it is added.
    """

    seed: Point | None = None
    low: float | None = None
    high: float | None = None
    bridge: float | None = None
    earlier: Volume | None = None


@dataclass(frozen=True)
class _Preview:
    scan: Volume
    recipe: Recipe
    size: float  # in cubic lengths


class Selection:
    """The structure that is being selected in a document's `values_layer`.

    Its preview is a layer of labels, so that undo steps back through the clicks and the settings, and nothing is lost
    if the scene is saved.

    Attributes:
        grows: Whether a click grows a structure. Otherwise all voxels in the range are taken.
        finds_range: Whether each click finds its own range and width of bridges.
        adds: Whether a click adds to the selection instead of replacing it.
        changed: Emitted when the settings have changed, or work has begun or ended.
    """

    changed = Signal()

    def __init__(self, document: Document, worker: Worker) -> None:
        self.grows, self.finds_range, self.adds = True, True, False
        self._document, self._worker = document, worker
        self._previews: WeakKeyDictionary[Volume, _Preview] = WeakKeyDictionary()
        self._settings = Recipe()  # for as long as there is no preview
        self._wanted: Recipe | None = None  # while the worker makes it
        document.opened.connect(self._forget)

    @property
    def is_busy(self) -> bool:
        """Whether the preview is behind the settings."""
        return self._wanted is not None

    @property
    def layer(self) -> AnyLayer | None:
        """The layer of the preview, if there is one."""
        layers = self._document.scene.layers if self._document.is_open else ()
        return next((each for each in layers if each.volume in self._previews), None)

    @property
    def scan(self) -> Layer:
        """The layer that the settings belong to: that of the preview, or else the one that a click would use."""
        layer, scans = self.layer, (each for each in self._document.scene.layers if isinstance(each, Layer))
        own = (each for each in scans if layer and each.volume is self._previews[layer.volume].scan)
        return next(own, None) or self._document.values_layer

    @property
    def size(self) -> float | None:
        """The volume of the preview, in the cube of the scan's unit of length."""
        return self._previews[layer.volume].size if (layer := self.layer) else None

    @property
    def recipe(self) -> Recipe:
        """The settings that the controls show."""
        return self._wanted or (self._previews[layer.volume].recipe if (layer := self.layer) else self._settings)

    def click(self, point: Point, inward: Point | None = None) -> None:
        """Grow from a world point. If it lies on a surface, `inward` is the direction in which that was seen."""
        if not self._document.has_values:
            self._document.refuse("a structure is selected in a scan, and none is open")
            return
        scan, layer, self.grows = self._document.values_layer, self.layer, True
        is_same_scan = scan.volume is self.scan.volume
        settings = self.recipe if is_same_scan and not self.finds_range else Recipe()
        earlier = layer.volume if layer and self.adds and is_same_scan else None
        depths = np.linspace(0.5, 2.5, 5) * scan.volume.spacing.mean()
        points = scan.own_points(point + np.outer(depths, inward) if inward else [point])
        self._make(scan, replace(settings, seed=as_point(points[0]), earlier=earlier), True, points)

    def adjust(self, is_final: bool = True, **changes: Any) -> None:
        """Change one of the recipe's `low`, `high` and `bridge`, and let the preview follow."""
        lowest, highest = self._document.facts.of(self.scan).values
        recipe, self.finds_range = self.recipe, self.finds_range and "bridge" in changes
        if recipe.low is None and "bridge" not in changes:
            recipe = replace(recipe, low=(lowest + highest) / 2, high=highest)
        recipe = replace(recipe, **changes)
        if recipe.low is not None and recipe.high is not None and recipe.low > recipe.high:
            (value,) = changes.values()  # one end pushes the other along
            recipe = replace(recipe, low=value, high=value)
        if self.grows and recipe.seed is None and self.layer is None:
            self._settings = recipe
            self.changed.emit()
        else:
            self._make(self.scan, recipe if self.grows else replace(recipe, seed=None), is_final)

    def set_option(self, name: Literal["grows", "finds_range", "adds"], is_on: bool) -> None:
        """Set one of the three options. A threshold is shown at once, and a range to set by hand gets a start."""
        setattr(self, name, is_on)
        self.changed.emit()
        if not is_on and (name == "grows" or (name == "finds_range" and self.recipe.low is None)):
            self.adjust()

    def use(self, use: Use) -> None:
        """End the selection: keep only it of its scan, remove it from that, make it a label, or drop it."""
        layer, scan, document = self.layer, self.scan, self._document
        self._forget()
        if layer is None:
            self.changed.emit()
        elif use == "label":
            self._label(layer, scan)
        elif use == "discard":
            document.revise(lambda scene: _without(scene, layer))
        else:
            mask = Mask(volume=layer.volume, keeps=use == "keep")
            document.revise(lambda scene: with_mask(_without(scene, layer), scan.volume, mask))

    def _make(self, scan: Layer, recipe: Recipe, is_final: bool, candidates: Any = ()) -> None:
        """Have the worker make a preview. Of several `candidates` for its seed, the brightest is taken."""
        facts = FactsCache()

        def work(progress: Progress) -> tuple[AnyLayer, _Preview] | VolviewError:
            seeded = recipe
            if len(candidates) > 1:
                values = np.nan_to_num(scan.volume.sample(candidates, scan.frame), nan=-np.inf)
                seeded = replace(recipe, seed=as_point(candidates[values.argmax()]))
            try:
                labels, found = _selected(scan, seeded, progress)
            except VolviewError as error:
                return error
            layer = _layer_on(scan, labels, facts, colors={1: PREVIEW_COLOR})
            size = np.count_nonzero(labels.to_numpy()) * abs(np.linalg.det(layer.affine))
            return layer, _Preview(scan.volume, found, float(size))

        def show(result: tuple[AnyLayer, _Preview] | VolviewError) -> None:
            document, before = self._document, self.layer
            if isinstance(result, VolviewError):
                if is_final:
                    document.failed.emit(str(result))
                    document.edit()
                return
            layer, self._previews[result[0].volume] = result
            document.facts.update(facts)
            document.revise(lambda scene: scene.replace(layers=[*_without(scene, before).layers, layer]), is_final)

        def end() -> None:
            if self._wanted is recipe:
                self._wanted = None
            self.changed.emit()

        if is_final:
            self._cancel()
        self._wanted = recipe
        self._worker.submit(self, work, show, end=end)
        self.changed.emit()

    def _label(self, preview: AnyLayer, scan: Layer) -> None:
        """Add the preview to the scan's layer of selected labels, or make that."""
        document, facts = self._document, FactsCache()
        own = next((each for each in document.scene.layers if _holds_selections(each, preview)), None)
        number = 1 + max(
            max(each.volume.about.labels, default=0) for each in _without(document.scene, preview).layers_or_stand_in
        )

        def work(_: Progress) -> AnyLayer:
            labels = merged(own.volume if own else None, preview.volume, number, f"Structure {number}")
            labels = labels.restated(replace(labels.about, name=LABELS_NAME))
            layer = _layer_on(scan, labels, facts)
            if not (isinstance(own, LabelLayer) and isinstance(layer, LabelLayer)):
                return layer
            return own.replace(
                volume=labels, colors=own.colors and {**dict(own.colors), number: layer.rgba([number])[0]}
            )

        def add(layer: AnyLayer) -> None:
            def labelled(scene: Scene) -> Scene:
                if not all(any(each is wanted for each in scene.layers) for wanted in filter(None, (own, preview))):
                    raise VolviewError("the layers changed meanwhile, so no label was made; try again")
                layers = [layer if each is (own or preview) else each for each in scene.layers]
                return revealed(_without(scene.replace(layers=layers), preview))

            document.facts.update(facts)
            document.revise(labelled)

        self._worker.submit(self, work, add)

    def _cancel(self) -> None:
        self._worker.cancel(self)
        self._wanted = None

    def _forget(self) -> None:
        self._cancel()
        self._settings, self.grows, self.finds_range = Recipe(), True, True


def _selected(scan: Layer, recipe: Recipe, progress: Progress) -> tuple[Volume, Recipe]:
    """Return the labels of a recipe, and the recipe with the settings that were found."""
    from volview.selecting.growing import growth

    if recipe.seed is None:
        part = thresholded(scan.volume, recipe.low, recipe.high, frame=scan.frame, name=PREVIEW_NAME)
    else:
        grid = Grid(scan.volume, scan.frame)
        grown = growth(grid, recipe.seed, recipe.low, recipe.high, recipe.bridge, PREVIEW_NAME, progress)
        part, recipe = grown.labels, replace(recipe, low=grown.low, high=grown.high, bridge=grown.bridge)
    return (merged(recipe.earlier, part, 1, PREVIEW_NAME) if recipe.earlier else part), recipe


def _layer_on(scan: Layer, labels: Volume, facts: FactsCache, **fields: Any) -> AnyLayer:
    """Return a layer of labels that is moved and cut as its scan is, with its facts worked out."""
    layer = layer_of(labels, transform=scan.transform, cuts=scan.cuts, clip=scan.clip, crop=scan.crop, **fields)
    facts.of(layer)
    return layer


def _holds_selections(layer: AnyLayer, preview: AnyLayer) -> bool:
    volume = layer.volume
    is_own = layer.kind == "labels" and volume.about.name == LABELS_NAME and not volume.origin and volume.frames == 1
    is_alike = layer.transform == preview.transform
    return is_own and is_alike and offset_between(volume.affine, preview.volume.affine) is not None


def _without(scene: Scene, layer: AnyLayer | None) -> Scene:
    return scene.replace(layers=[each for each in scene.layers if each is not layer])
