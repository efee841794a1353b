"""What the editor and the presets are shown of a document."""

from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray
from psygnal import Signal

from volview.interaction.document import Document
from volview.interaction.scheduling.worker import Priority, RenderThread
from volview.progress import Progress
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.volume.statistics import statistics_of

THUMBNAIL_SIDE = 128  # logical pixels


class EditedLayer:
    """The document's `values_layer`, which is passed on only once its statistics are known.

    Attributes:
        layer: What was last passed on.
        changed: Emitted with the new `layer`.
        region_changed: Emitted when the scene's planes or crop box have changed, which thumbnails show too.
    """

    changed = Signal(object)
    region_changed = Signal()

    def __init__(self, document: Document, thread: RenderThread) -> None:
        self.layer: Layer | None = None
        self._document, self._thread = document, thread
        self._region: object = None
        document.opened.connect(self._forget)
        document.changed.connect(self.follow)

    def follow(self, is_final: bool) -> None:
        """Catch up with the document, unless a drag goes on."""
        document = self._document
        if not (is_final and document.is_open):
            return
        if (region := (document.scene.clip, document.scene.crop)) != self._region:
            self._region = region
            self.region_changed.emit()
        if not document.has_values or (layer := document.values_layer) is (shown := self.layer):
            return
        if shown is None or (shown.volume is layer.volume and shown.frame != layer.frame):
            # The picture comes first, and the histogram of another frame needs its voxels, which may be on disk.
            self._thread.submit(
                self,
                lambda _: statistics_of(layer.volume, layer.frame),
                lambda _: self._pass_on(layer),
                Priority.PREVIEW,
            )
        else:
            self._thread.cancel(self)
            self._pass_on(layer)

    def render_thumbnail(
        self, key: Hashable, layer: Layer, pixel_ratio: float, use: Callable[[NDArray[np.uint8]], object]
    ) -> None:
        """Give `use` a small picture of a layer from the scene's camera, once nothing more urgent waits."""
        shown, side, thread = self._document.scene, round(THUMBNAIL_SIDE * pixel_ratio), self._thread
        scene = Scene(layers=[layer.replace(visible=True)], camera=shown.camera, clip=shown.clip, crop=shown.crop)

        def render(progress: Progress) -> NDArray[np.uint8]:
            return thread.renderer.render(scene, (side, side), progress=progress, coarse=True).pixels

        thread.submit((self, key), render, use, Priority.THUMBNAIL)

    def cancel_thumbnails(self) -> None:
        """Drop the thumbnails that have not been rendered yet."""
        self._thread.cancel_those_of(self)

    def _forget(self) -> None:
        self._thread.cancel(self)
        if not (self.layer and self._document.has_values and self.layer.volume is self._document.values_layer.volume):
            self.cancel_thumbnails()
            self.layer = None

    def _pass_on(self, layer: Layer) -> None:
        if self.layer and self.layer.volume is not layer.volume:
            self.cancel_thumbnails()
        self.layer = layer
        self.changed.emit(layer)
