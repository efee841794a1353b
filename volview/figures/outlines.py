"""Several segmentations of one scan as outlines, each in a colour of its own."""

from collections.abc import Sequence

import numpy as np

from volview.errors import VolviewError
from volview.figures.places import busiest_point, marks_of, shown_labels
from volview.mistakes import explains_mistakes
from volview.scene.annotations import Annotations
from volview.scene.label_layer import DEFAULT_OPACITY, LabelLayer
from volview.scene.layer import titles_of
from volview.scene.scene import Scene

# Of Okabe and Ito's colours, which the colour-blind tell apart: sky blue, orange, purple, yellow, green and so on.
COLORS = ("56b4e9", "e69f00", "cc79a7", "f0e442", "009e73", "d55e00", "0072b2")
WIDEST, NARROWEST = 3.5, 1.5  # pixels; a narrow outline over a wide one leaves both to be seen where they agree


@explains_mistakes
def outlined(scene: Scene, names: Sequence[str] = ()) -> Scene:
    """Return the scene with each layer of labels as an outline of one colour, to compare segmentations.

    The first is wide and blue, and the second narrow and orange. The legend has a line for each. Unless the scene has
    a `crosshair`, it gets one where they differ most, through which `slice_scene` and a sheet's slices then go.

    Args:
        scene: A scene that shows two to seven layers of labels, usually over a scan.
        names: What the legend calls each of them, such as "Truth" and "Prediction". By default, their volumes' names.
    """
    found = {number: each for number, each in enumerate(scene.layers) if isinstance(each, LabelLayer) and each.visible}
    if not 1 < len(found) <= len(COLORS):
        raise VolviewError(f"outlines compare 2 to {len(COLORS)} layers of labels, and the scene shows {len(found)}")
    names = [names] if isinstance(names, str) else list(names) or [titles_of(scene.layers)[number] for number in found]
    if len(names) != len(found):
        raise VolviewError(f"give a name for each of the {len(found)} layers of labels, not {len(names)}")
    widths = np.linspace(WIDEST, NARROWEST, len(found))
    for (number, layer), name, color, width in zip(found.items(), names, COLORS, widths, strict=False):
        rgba = *(channel / 255 for channel in bytes.fromhex(color)), DEFAULT_OPACITY
        labels = shown_labels(layer, of_all_frames=True)
        look = {"colors": dict.fromkeys(labels, rgba), "names": dict.fromkeys(labels, name), "lifelike": False}
        scene = scene.with_layer(number, **look, opacity=0, outline=width)
    if scene.crosshair is None and len((marks := marks_of(scene))[1]):
        scene = scene.replace(crosshair=busiest_point(marks))
    return scene.replace(annotations=(scene.annotations or Annotations()).replace(legend=True))
