"""The list of a document's layers, which its objects follow."""

from dataclasses import dataclass

from volview.interaction.document import Document
from volview.interaction.object_edits import with_object
from volview.interaction.overlay import QUIET, color_name
from volview.scene.colormaps import colormap
from volview.scene.layer import titles_of
from volview.scene.scene import AnyLayer

_OBJECT_ICONS = {"triangles": "vector-triangle", "spheres": "scatter-plot", "tubes": "vector-curve"}


@dataclass(frozen=True)
class ListEntry:
    """One layer or object.

    Attributes:
        title: What it is called.
        icon: The name of a Material Design icon.
        color: The icon's colour, as `#rrggbb`.
        is_visible: Whether it is drawn.
        is_selected: Whether the tabs edit it.
    """

    title: str
    icon: str
    color: str
    is_visible: bool
    is_selected: bool


def entries_of(document: Document) -> list[ListEntry]:
    """Return the entries, whose numbers `Document.select_layer` takes."""
    layers, chosen = document.scene.layers, document.state.active_object
    entries = [
        ListEntry(title, *_icon(layer), layer.visible, chosen is None and number == document.active_layer)
        for number, (title, layer) in enumerate(zip(titles_of(layers), layers, strict=True))
    ]
    for number, each in enumerate(document.scene.objects):
        title, color = each.name or each.kind.capitalize(), color_name(each.main_color)
        entries.append(ListEntry(title, _OBJECT_ICONS[each.kind], color, each.visible, number == chosen))
    return entries


def set_visible(document: Document, number: int, is_visible: bool) -> None:
    """Show or hide the entry with this number."""
    if number < (count := len(document.scene.layers)):
        document.revise(lambda scene: scene.with_layer(number, visible=is_visible))
    else:
        document.revise(lambda scene: with_object(scene, number - count, visible=is_visible))


def _icon(layer: AnyLayer) -> tuple[str, str]:
    """Return the name and the colour of a layer's icon. A channel has a dot of its brightest colour."""
    if layer.kind == "labels":
        return "shape-outline", QUIET
    return ("circle", color_name(colormap(layer.colormap)[-1])) if layer.additive else ("cube-outline", QUIET)
