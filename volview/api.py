"""From a path or an array to a picture or a window in one call."""

from typing import Any

from volview.fitting.advice import advise
from volview.fitting.unused_fields import adapted_to_mode
from volview.io.opening import Showable, is_scene, scene_of
from volview.mistakes import explains_mistakes
from volview.rendering.picture import Picture
from volview.rendering.renderer import Renderer
from volview.scene.preset_files import PresetChoice


@explains_mistakes
def render(
    source: Showable,
    preset: PresetChoice | None = None,
    *,
    size: tuple[int, int] = (1024, 1024),
    samples: int | None = None,
    seed: int = 0,
    device: str | int | None = None,
    **fields: Any,
) -> Picture:
    """Return a picture of a scan, a scene, a path to either, or an array.

    Args:
        source: What to show, as for `scene_of`.
        preset: The name of a preset, or a preset file. By default, the one that fits the data.
        size: The width and height in pixels.
        samples: The samples for each pixel. By default, the mode's.
        seed: Chooses the random numbers.
        device: The OpenCL device, by its number, by part of its name, or as "gpu" or "cpu".
        **fields: As for `scene_of`. Outside slices and projections, `window`, `colormap` and `opacity` reshape the
            transfer function. A field that has no effect in the mode gets a warning.
    """
    given = [name for name, value in {"preset": preset, **fields}.items() if value is not None]
    scene = adapted_to_mode(scene_of(source, preset, **fields), given)
    advise(scene)
    return Renderer.for_scene(scene, device).render(scene, size, samples, seed)


@explains_mistakes
def view(
    source: Showable | None = None,
    preset: PresetChoice | None = None,
    *,
    device: str | int | None = None,
    **fields: Any,
) -> None:
    """Open the window, and return when it is closed.

    Args:
        source: What to show, as for `scene_of`. Without it, the window opens empty.
        preset: The name of a preset, or a preset file. By default, the one that fits the data.
        device: The OpenCL device, as for `render`.
        **fields: As for `scene_of`. PET files open in SUV, unless `suv`, a preset or a value of the look is given.
    """
    import volview.ui as ui  # noqa: TID251
    from volview.interaction.opening import Opening, states_values

    if source is None:
        ui.run(None, device)
    else:  # loaded first, so that a script's mistake raises in the script
        has_mode = is_scene(source) or "mode" in fields
        if not states_values({"preset": preset, **fields}):
            fields.setdefault("suv", "auto")
        ui.run(Opening([scene_of(source, preset, **fields)], has_chosen_mode=has_mode), device)
