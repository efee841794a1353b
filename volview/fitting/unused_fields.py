"""Giving each field that a user sets for one picture an effect on it, or else a warning."""

import warnings
from collections.abc import Collection

from volview.errors import VolviewWarning
from volview.fitting.levels import levels_of
from volview.fitting.plain_looks import RESHAPING, is_whole_look, reshaped
from volview.fitting.slices import has_sections
from volview.modes import MODES, Mode
from volview.scene.fields import describe
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.lights import Sky
from volview.scene.scene import AnyLayer, Scene
from volview.scene.transfer import TransferFunction

_STANDING_FOR = {"preset": "transfer", "sun": "lights", "sky": "radiance"}  # options, and a field that each sets


def adapted_to_mode(scene: Scene, given: Collection[str], number: int = 0) -> Scene:
    """Return the scene for one picture in its mode, for which the user has `given` these fields of layer `number`.

    `window`, `colormap` and `opacity` are for slices and projections, so in the other modes they reshape the transfer
    function. A field that still has no effect gets a warning.
    """
    layer, mode = scene.layers_or_stand_in[number], scene.mode
    if scene.is_tint(layer) and isinstance(layer, Layer):  # which has the look of its slices
        return scene
    if "window" in given and isinstance(layer, Layer) and (field := MODES[mode].window_field) not in given:
        scene = scene.with_layer(number, window=None, **{field: layer.window})
        given = [name for name in given if name != "window"]
    if "level_colors" in given and isinstance(layer, Layer) and len(layer.level_colors) > len(levels_of(layer)):
        _warn("there are more level_colors than levels, and the last have no effect")
    is_made = is_whole_look(given)  # when the layer was opened
    if number == 0 and has_sections(scene):  # whose window this is
        given = [name for name in given if name != "window"]
    for name in given:
        modes = modes_affected_by(name, layer)
        # A preset may bring a colour map, and in `iso` a window places a colour map.
        has_side_effect = (name == "preset" and getattr(layer, "colormap", "gray") != "gray") or (
            name == "window" and "colormap" in given
        )
        if mode not in modes and not has_side_effect:
            _warn(f"{name} has no effect in mode {mode}; it applies to {', '.join(modes) or 'the window alone'}")
    if "focus" in given and MODES[mode].is_monte_carlo and not scene.aperture:
        _warn("focus has no effect without an aperture")
    flat = [name for name in RESHAPING if name in given and getattr(layer, name, None) is not None]
    if "colormap" in flat and layer.volume.about.kind == "rgb" and MODES[mode].reduction not in ("mean", "integral"):
        _warn("colormap has no effect on voxels that have colours of their own")
    if MODES[mode].classifies_by == "level" and isinstance(layer, Layer):
        flat = [name for name in flat if name != "opacity"]  # which is that of the surfaces
    if MODES[mode].is_projection or is_made or not flat:
        return scene
    if "transfer" in given:
        if idle := [name for name in flat if name != "logarithmic"]:  # which still sets the scale of the colour bar
            _warn(f"{' and '.join(idle)} would change the transfer function in mode {mode}, but that was given too")
        return scene
    if isinstance(layer, LabelLayer):
        return scene.with_layer(number, colors=layer.colors_at_opacity(layer.opacity))
    return scene.with_layer(number, transfer=reshaped(layer, flat))


def modes_affected_by(name: str, layer: AnyLayer) -> list[Mode]:
    """Return the modes in whose picture a field has an effect. For a name that is no field, that is all of them."""
    name = _STANDING_FOR.get(name, name)
    parts = type(layer), Layer, LabelLayer, Scene, TransferFunction, Sky
    part = next((each for each in parts if name in each.model_fields), None)
    using = describe(part, name).modes if part else MODES
    return [
        mode
        for mode, spec in MODES.items()
        if mode in using or (name in RESHAPING and spec.classifies_by == "transfer")
    ]


def _warn(message: str) -> None:
    warnings.warn(message, VolviewWarning, stacklevel=1)
