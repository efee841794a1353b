"""The rows that edit the selected object."""

from functools import partial

import numpy as np

from volview.interaction.document import Document
from volview.interaction.forms.look import annotation_row
from volview.interaction.forms.rows import ChoiceRow, Row, SliderRow, TextRow, field_slider, tip_for
from volview.interaction.object_edits import edit_object, selected_object
from volview.interaction.sides import length_unit
from volview.scene.objects import AnyObject, BaseObject

_OTHER_SPACE = ((-1, 0, 0, 0), (0, -1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))
THICKEST = 1 / 40  # of the scene's extent, on the slider


def object_rows(document: Document) -> list[Row]:
    """Return the rows for triangles, spheres or tubes."""

    def shown() -> AnyObject:
        return document.scene.objects[document.state.active_object or 0]

    def is_selected() -> bool:
        return selected_object(document) is not None

    def radius() -> float:
        return float(np.mean(getattr(shown(), "radius", 0)))

    def set_radius(value: float, is_final: bool) -> None:
        own = getattr(shown(), "radius", 0)
        if is_final and value > 0:  # each value prepares the object anew
            edit_object(document, radius=own * (value / radius()) if np.ndim(own) else value)
        elif is_final:
            document.refuse("a radius must be above 0")

    def spaces() -> dict[str, object]:
        own = file.space if (file := shown().file) else None
        return {space: None if space == own else _OTHER_SPACE for space in ("LPS", "RAS")}

    return [
        TextRow(
            "Name",
            tip_for(BaseObject, "name"),
            lambda: shown().name,
            lambda name: edit_object(document, name=name),
            applies=is_selected,
        ),
        field_slider(BaseObject, "opacity", shown, partial(edit_object, document), is_selected),
        SliderRow(
            "Radius",
            "Where the radii differ, this is their mean, and all are scaled alike",
            lambda: (THICKEST * document.state.extent / 100, THICKEST * document.state.extent),
            radius,
            set_radius,
            lambda: length_unit(document),
            applies=lambda: hasattr(selected_object(document), "radius"),
        ),
        ChoiceRow(
            "File is in",
            "The file does not state its space. If the object lies back to front, choose the other.",
            spaces,
            lambda: shown().transform,
            lambda transform: edit_object(document, transform=transform),
            applies=lambda: (
                is_selected()
                and bool((file := shown().file) and file.space)
                and shown().transform in (None, _OTHER_SPACE)
            ),
        ),
        annotation_row(document, "legend", is_selected),
    ]
