"""Commands that edit a document's triangles, spheres and tubes."""

from typing import Any

from volview.interaction.document import Document
from volview.scene.objects import AnyObject
from volview.scene.scene import Scene


def selected_object(document: Document) -> AnyObject | None:
    """Return the object that the panels edit, if one is selected."""
    number = document.state.active_object if document.is_open else None
    return None if number is None else document.scene.objects[number]


def with_object(scene: Scene, number: int | None, **changes: Any) -> Scene:
    """Return the scene with some fields of one of its objects changed."""
    return scene.replace(
        objects=[each.replace(**changes) if n == number else each for n, each in enumerate(scene.objects)]
    )


def edit_object(document: Document, is_final: bool = True, **changes: Any) -> None:
    """Change fields of the selected object."""
    document.revise(lambda scene: with_object(scene, document.state.active_object, **changes), is_final)


def remove_object(document: Document) -> None:
    """Remove the selected object, and select the row before it."""
    number = document.state.active_object
    kept = [each for n, each in enumerate(document.scene.objects) if n != number]
    document.revise(lambda scene: scene.replace(objects=kept), active_object=number - 1 if number else None)
