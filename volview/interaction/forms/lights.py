"""The rows that choose the lights and the sky."""

from types import EllipsisType

import numpy as np

from volview.choices import RIGS
from volview.interaction.document import Document
from volview.interaction.forms.rows import Ask, ChoiceRow, Row, SliderRow, field_slider, is_used, tip_for
from volview.interaction.light_edits import editable_lights, sky_in, with_sky
from volview.scene.lights import Sky, rig
from volview.scene.scene import Scene

FAINTEST_SKY = 0.001  # so that a sky keeps its colour


def light_rows(document: Document, ask_for_panorama: Ask | None) -> list[Row]:
    """Return the rows for the rig and its sky. `ask_for_panorama` lets the user choose a panorama's file."""
    uses_sky = is_used(document, Sky, "radiance")

    def sky() -> Sky | None:
        return sky_in(editable_lights(document.scene))

    def rigs() -> dict[str, object]:
        alone = {"The sky alone": (own,)} if uses_sky() and (own := sky()) else {}
        return {"Automatic": None, **{name.capitalize(): rig(name) for name in RIGS}, **alone}

    def skies() -> dict[str, object]:
        chosen = {own.image.name: own} if (own := sky()) and own.image else {}
        other = {"Panorama…": ...} if ask_for_panorama else {}
        return {**{name.capitalize(): sky_in(rig(name)) for name in RIGS}, "None": None, **chosen, **other}

    def choose_sky(chosen: Sky | EllipsisType | None) -> None:
        if not isinstance(chosen, EllipsisType):
            document.revise(lambda scene: with_sky(scene, chosen))
        elif ask_for_panorama:
            ask_for_panorama()

    def edit_sky(is_final: bool, **changes: object) -> None:
        document.revise(lambda scene: with_sky(scene, (sky() or Sky()).replace(**changes)), is_final)

    def brightness() -> float:
        return max((sky() or Sky()).radiance)

    def set_brightness(wanted: float, is_final: bool) -> None:
        own, wanted = sky() or Sky(), max(wanted, FAINTEST_SKY)
        gain = wanted / (brightness() or wanted)
        radiance = np.multiply(own.radiance, gain) if brightness() else wanted
        edit_sky(is_final, radiance=radiance, ground=own.ground and np.multiply(own.ground, gain))

    return [
        ChoiceRow(
            "Lights",
            tip_for(Scene, "lights") + " The Light tool (L) drags the suns.",
            rigs,
            lambda: document.scene.lights,
            lambda lights: document.edit_scene(lights=lights),
            applies=is_used(document, Scene, "lights"),
        ),
        ChoiceRow(
            "Sky",
            "The light from all around: that of a rig, or a Radiance .hdr panorama",
            skies,
            sky,
            choose_sky,
            applies=uses_sky,
        ),
        SliderRow(
            "Sky light",
            "How bright the sky is",
            lambda: (0, 2),
            brightness,
            set_brightness,
            applies=lambda: uses_sky() and bool(sky()),
        ),
        field_slider(Sky, "rotation", sky, edit_sky, lambda: uses_sky() and bool((own := sky()) and own.image)),
    ]
