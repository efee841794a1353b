"""The settings that the crop tool and the scalpel share."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from volview.interaction.document import Document
from volview.scene.regions import Box
from volview.scene.scene import AnyLayer, Scene

ShapeName = Literal["lasso", "ellipsoid", "box"]


@dataclass
class CutSettings:
    """What the cutting tools act on, and how.

    Attributes:
        one_layer: Whether they act on the active layer alone instead of the whole scene.
        shape: What the scalpel draws.
        keeps: Whether the scalpel keeps only the inside of its shape instead of erasing it.
    """

    one_layer: bool = False
    shape: ShapeName = "lasso"
    keeps: bool = False

    def target(self, document: Document) -> Scene | AnyLayer:
        """Return the scene or the layer whose crop box and clip planes are edited."""
        return document.layer if self.one_layer else document.scene

    def edit(self, document: Document, is_final: bool = True, **changes: Any) -> None:
        """Change fields of the `target`."""
        (document.edit_layer if self.one_layer else document.edit_scene)(is_final, **changes)

    def box(self, document: Document) -> Box:
        """Return the target's crop box, or if it has none, a box around all of it."""
        if crop := self.target(document).crop:
            return crop
        corners = document.facts.corners(
            *([document.layer] if self.one_layer else document.scene.layers_or_stand_in), margin=0.5
        )
        return Box(center=(corners.min(axis=0) + corners.max(axis=0)) / 2, size=np.ptp(corners, axis=0))
