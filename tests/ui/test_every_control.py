"""Works every control of the Layer, Cut, Look and Slices tabs. A new one fails here until it is accounted for."""

from dataclasses import replace

import numpy as np
import pytest
from phantom_scan import AFFINE, phantom
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QCheckBox, QLineEdit
from small_scenes import write_panorama
from volview.ui.controls import Amount, Choice, Triple
from window_driver import CTRL

import volview as vv
from volview.interaction.state import first_state

WINDOW = dict.fromkeys(("Width", "Level", "Lower", "Upper"), "window")
# The fields that a control edits, unless it is named after its one field.
EDITS = {
    "layer": {
        "Colour": "colormap transfer",
        "Colours": "colormap transfer window",
        "Black at": "window transfer level",
        "Full at": "window transfer level",
        "Add to the others": "additive",
        "Colour bar": "color_bar camera",
        "Fill": "opacity",
        **dict.fromkeys(("Tint the scan", "Tint the others"), "tints"),
        "Lifelike organs": "lifelike",
        "Legend": "legend camera",
        "Use as a mask": "masks visible",
        **dict.fromkeys(("Move", "Turn", "Centre", "Reset"), "transform"),
    },
    "cutting": {
        "Cut faces": "cut_face",
        "Add a plane": "clip",
        "Invert": "clip",
        "Delete": "clip",
        "In the slices too": "clips_slices",
        **dict.fromkeys(("Crop box", "Size", "Turn"), "crop"),
    },
    "look": {
        "Surfaces": "level level_colors",
        "Surface at": "level",
        **dict.fromkeys(("Colour", "Opacity"), "level_colors"),
        "Colours": "colormap window",
        "Orientation letters": "letters",
        "Orientation marker": "marker",
        "Axes with ticks": "axes camera",
        "Colour bar": "color_bar camera",
        "Legend": "legend camera",
        "Window figures": "window",
        **dict.fromkeys(("Sky", "Sky light", "Rotation"), "lights"),
        **WINDOW,
    },
    "slices": {
        "Show in 3D": "slice_planes",
        "Preset": "window",
        "Colours": "colormap window",
        "Thickness": "slab",
        "Shows": "slab_shows",
        **WINDOW,
    },
}
# These edit no field by themselves, or need more than a click. Other tests of this folder work them.
ELSEWHERE = {
    "layer": {"Show as", "In SUV", "Fixed units", "Labels", "Look", "Load names", "Matrix"},
    "cutting": {"Work on", "Shape", "Inside", "List", "Select"},
    "look": {"Quality", *(name for n in range(2, 9) for name in (f"Surface {n} at", f"Colour {n}", f"Opacity {n}"))},
    "slices": set(),
}


@pytest.fixture
def states(tmp_path):
    """Between them, these show every control."""
    ct = vv.Layer(volume=vv.Volume(phantom(), AFFINE, about=vv.About(modality="CT", units="HU")))
    shift = np.eye(4, k=3) * 5
    overlay = vv.Layer(volume=vv.Volume(phantom() / np.float32(100), AFFINE + shift))
    labels = vv.LabelLayer(volume=vv.Volume(np.uint8(phantom() == 1000), AFFINE), names={1: "rib"})
    sky = vv.Sky(image=write_panorama(tmp_path / "room.hdr", np.ones((2, 4, 3))))
    cuts = {"crop": vv.Box(center=(0, 0, 0), size=(60, 60, 60)), "clip": [vv.Plane(point=(0, 0, 0), normal=(1, 0, 0))]}
    scenes = [
        vv.Scene(layers=[ct, overlay], mode="cinematic", lights=[sky]),
        vv.Scene(layers=[ct, labels], mode="iso", **cuts),
        vv.Scene(layers=[overlay.replace(additive=True, transform=np.eye(4) + shift)], mode="mip"),
    ]
    return [replace(first_state(scene, 1), active=len(scene.layers) - 1) for scene in scenes]


def uses_of(user, control):
    """Yields after each way of using a control, with whether it still shows what it was given."""
    if isinstance(control, Amount):
        slider, before = control.slider, control.slider.value()
        user.click(slider, QPoint(slider.width() * (1 if before > 100 else 3) // 4, slider.height() // 2))
        yield slider.value() != before
        value = float(f"{np.interp(0.57, (0, 1), control.span):.2g}")
        user.type_in(control.number, f"{value:f}")
        yield control.number.value() == pytest.approx(value)
    elif isinstance(control, Triple):
        for number in control.numbers:
            user.type_in(number, 12.5)
            yield number.value() == pytest.approx(12.5)
    elif isinstance(control, Choice):
        for text in [control.itemText(n) for n in range(control.count()) if n != control.currentIndex()]:
            if not text.endswith("…"):
                user.choose(control, text)
                yield control.currentText() == text
    elif isinstance(control, QCheckBox):
        was_on = control.isChecked()
        user.click(control, QPoint(6, control.height() // 2))
        yield control.isChecked() != was_on
    elif isinstance(control, QLineEdit):
        user.type_in(control, "A <b>title</b>")
        yield control.text() == "A <b>title</b>"
    elif control.menu():
        control.menu().aboutToShow.emit()
        for number in range(sum(not each.isSeparator() for each in control.menu().actions())):
            user.pick_from(control, number)
            yield True
    else:
        user.click(control)
        yield True


@pytest.mark.parametrize("tab", EDITS)
def test_each_control_edits_its_own_fields_in_one_step_and_shows_the_result(empty, states, tab):
    user, panel = empty, getattr(empty.window.side, tab)
    user.window.panes.hide()  # which spares compiling a program for each mode and setting
    waiting = {name: control for name, control in panel.controls.items() if name not in ELSEWHERE[tab]}
    for state in states:
        user.document.open(state)
        user.window.side.bring_forward(panel)
        user.settle()
        for name in [name for name, control in waiting.items() if control.isVisible() and control.isEnabled()]:
            fields = set(EDITS[tab].get(name, name.lower().replace(" ", "_")).split())
            for is_shown in uses_of(user, waiting.pop(name)):
                changed = user.changes_from(state.scene)
                assert (bool(changed), changed - fields, is_shown, user.message) == (True, set(), True, ""), name
                user.key(Qt.Key.Key_Z, CTRL, user.window)
                assert user.document.scene == state.scene, name
    assert not waiting, "no state shows these"
