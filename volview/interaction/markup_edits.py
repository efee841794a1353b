"""Commands that add, change, remove and go to a scene's markups. `Document.select_markup` selects one."""

from collections.abc import Sequence

from volview.interaction.document import Document
from volview.interaction.state import as_point
from volview.scene.markups import Markup, place_of


def add_markups(document: Document, markups: Sequence[Markup]) -> None:
    """Add markups in one undo step, and select the last."""
    every = (*document.scene.markups, *markups)
    if markups:
        document.revise(lambda scene: scene.replace(markups=every), markup=len(every) - 1)


def put_markup(document: Document, number: int, markup: Markup, is_final: bool = True) -> None:
    """Replace the markup with this number, or add one if the number is the next, and select it."""
    markups = document.scene.markups
    every = (*markups[:number], markup, *markups[number + 1 :])
    document.revise(lambda scene: scene.replace(markups=every), is_final, markup=number)


def remove_markup(document: Document) -> None:
    """Remove the selected markup, if there is one."""
    markups, number = document.scene.markups, document.state.markup
    if number is not None:
        document.revise(lambda scene: scene.replace(markups=markups[:number] + markups[number + 1 :]), markup=None)


def jump_to_markup(document: Document) -> None:
    """Move the crosshair to the selected markup, if there is one."""
    if markup := document.state.selected_markup:
        document.move_crosshair(as_point(place_of(markup)))
