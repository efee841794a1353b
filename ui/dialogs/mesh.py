"""Choosing what a mesh is made of."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from volview.fitting.levels import levels_of
from volview.interaction.facts import Span
from volview.interaction.several import greatest, prefix_for
from volview.scene.layer import Layer, titles_of
from volview.scene.scene import AnyLayer

from ..controls import Choice, Number, label
from .form import FormDialog


class MeshDialog(FormDialog):
    """The dialog for the level and style of a layer's mesh. `values` is the range of the layer's data."""

    chosen = Signal(object)  # the options of `mesh_of`

    def __init__(self, layer: AnyLayer, values: Span, parent: QWidget) -> None:
        super().__init__(parent)
        self.level = Number("The mesh encloses the values above this")
        self.style_box = Choice({"Smooth": False, "Blocky, as the voxels are": True}, "The kind of surface")
        self.style_box.show_value(False)
        content: tuple[str, QWidget] = ("Labels", label("Those that are shown"))
        if isinstance(layer, Layer):
            low, high = values
            level = levels_of(layer)
            self.level.show_value(greatest(level), (high - low) / 100, layer.volume.about.units, prefix_for(level))
            content = ("Surface at", self.level)
        rows = [("Layer", label(titles_of((layer,))[0])), content, ("Surface", self.style_box)]
        self.lay_out("Export a mesh", "Export…", *rows)

        shown = self.level.value()

        def report() -> None:
            # Unless it is edited, the layer's own level holds, with all of its digits and surfaces.
            level = None if self.level.value() == shown else self.level.value()
            self.chosen.emit({"level": level, "blocky": self.style_box.value})

        self.accepted.connect(report)
