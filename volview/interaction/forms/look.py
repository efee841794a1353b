"""The form that sets the light, material, quality, background and annotations of the 3D view."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel

from volview.interaction.document import Document
from volview.interaction.forms.lights import light_rows
from volview.interaction.forms.rows import (
    Ask,
    ChoiceRow,
    Condition,
    Row,
    SwitchRow,
    TextRow,
    field_slider,
    is_used,
    section,
    tip_for,
)
from volview.interaction.forms.surfaces import surface_rows
from volview.interaction.forms.window import colormap_row, window_rows
from volview.interaction.scheduling.quality import QUALITIES
from volview.interaction.sides import is_anatomical
from volview.interaction.viewports.volume import VolumeViewport
from volview.modes import MODES
from volview.scene.annotations import Annotations
from volview.scene.fields import describe
from volview.scene.layer import BaseLayer, Layer
from volview.scene.scene import Scene

_BACKGROUNDS = {
    "Automatic": None,
    "Black": (0, 0, 0, 1),
    "Charcoal": (0.12, 0.13, 0.15, 1),
    "White": (1, 1, 1, 1),
    "Transparent": (0, 0, 0, 0),
}
_ANNOTATION_TITLES = {
    "letters": "Orientation letters",
    "marker": "Orientation marker",
    "axes": "Axes with ticks",
    "color_bar": "Colour bar",
    "window": "Window figures",
}


def look_rows(
    viewport: VolumeViewport, ask_for_background: Ask | None = None, ask_for_panorama: Ask | None = None
) -> list[Row]:
    """Return the rows of the 3D view's look. Each is shown in the modes that use its field.

    Args:
        viewport: The 3D view.
        ask_for_background: Lets the user choose a background colour that is not listed. Without it, none is offered.
        ask_for_panorama: Lets the user choose a panorama for the sky. Without it, none is offered.
    """
    document = viewport.document
    lights = light_rows(document, ask_for_panorama)
    return [
        *section("Values", _value_rows(viewport)),
        *section("Light", [*lights, *_lighting_sliders(document, Scene, lambda: document.scene, document.edit_scene)]),
        *section("Material", _material_rows(document)),
        *section("Picture", _picture_rows(viewport, ask_for_background)),
    ]


def annotation_row(document: Document, name: str, applies: Condition = lambda: True) -> Row:
    """Return the switch for a field of `Annotations`, which is shown if the scene has something for it to draw."""

    def switch(is_on: bool) -> None:
        document.edit_scene(annotations=_annotations(document).replace(**{name: is_on}))
        if is_on:
            document.annotation_added.emit(name)

    def has_subject() -> bool:
        return {
            "letters": is_anatomical(document),
            "color_bar": document.has_values,
            "window": document.has_values and MODES[document.scene.mode].is_projection,
            "legend": any(layer.kind == "labels" for layer in document.scene.layers) or bool(document.scene.objects),
        }.get(name, True)

    return SwitchRow(
        _ANNOTATION_TITLES.get(name, name.replace("_", " ").capitalize()),
        tip_for(Annotations, name),
        lambda: getattr(_annotations(document), name),
        switch,
        applies=lambda: applies() and has_subject(),
    )


def _annotations(document: Document) -> Annotations:
    return document.scene.annotations or Annotations()


def _lighting_sliders(
    document: Document, part: type[BaseModel], owner: Callable[[], object], edit: Callable[..., object]
) -> list[Row]:
    """Return a slider for each float field of `part` that has a usual range and that only modes with light use."""
    fields = [describe(part, name) for name, field in part.model_fields.items() if field.annotation is float]
    return [
        field_slider(part, field.name, owner, edit, is_used(document, part, field.name))
        for field in fields
        if field.usual and all(MODES[mode].lighting != "none" for mode in field.modes)
    ]


def _material_rows(document: Document) -> list[Row]:
    """Return the sliders of the active layer's material, without a roughness that its transfer function replaces."""

    def has_roughness() -> bool:
        has_finish = isinstance(layer := document.layer, Layer) and layer.transfer.finish
        return not has_finish and is_used(document, BaseLayer, "roughness")()

    rows = _lighting_sliders(document, BaseLayer, lambda: document.layer, document.edit_layer)
    return [replace(row, applies=has_roughness) if row.name == "Roughness" else row for row in rows]


def _value_rows(viewport: VolumeViewport) -> list[Row]:
    document = viewport.document

    def uses(name: str) -> Condition:
        by_mode = is_used(document, Layer, name)
        return lambda: document.has_values and by_mode()

    def is_integral() -> bool:
        return MODES[document.scene.mode].window_field == "integral_window"

    window = window_rows(
        document,
        lambda: viewport.projection_window,
        lambda: uses("window")() or uses("integral_window")(),
        lambda: viewport.default_window if is_integral() else None,
    )
    return [*surface_rows(document, uses("level")), *window, colormap_row(document, uses("colormap"))]


def _picture_rows(viewport: VolumeViewport, ask_for_background: Ask | None) -> list[Row]:
    document = viewport.document
    switches = [name for name, field in Annotations.model_fields.items() if field.annotation is bool]

    def set_title(title: str) -> None:
        document.revise(lambda scene: scene.replace(annotations=_annotations(document).replace(title=title)))

    return [
        ChoiceRow(
            "Quality",
            "How long the picture refines at rest",
            lambda: QUALITIES,
            lambda: viewport.quality,
            viewport.set_quality,
        ),
        SwitchRow(
            "Denoise",
            tip_for(Scene, "denoise"),
            lambda: document.scene.denoise,
            lambda is_on: document.edit_scene(denoise=is_on),
            applies=is_used(document, Scene, "denoise"),
        ),
        ChoiceRow(
            "Background",
            tip_for(Scene, "background"),
            lambda: _BACKGROUNDS | ({"Other colour…": ()} if ask_for_background else {}),
            lambda: document.scene.background,
            lambda color: (
                ask_for_background() if ask_for_background and color == () else document.edit_scene(background=color)
            ),
        ),
        ChoiceRow(
            "Camera",
            "An orthographic camera keeps sizes the same at every depth",
            lambda: {"Perspective": False, "Orthographic": True},
            lambda: bool(document.camera.height),
            viewport.set_orthographic,
        ),
        TextRow("Title", tip_for(Annotations, "title"), lambda: _annotations(document).title, set_title),
        *(annotation_row(document, name) for name in switches),
    ]
