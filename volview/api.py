"""From a path, an image or an array to a scene, a picture or a window in one call."""

import inspect
from typing import TYPE_CHECKING, Any, Unpack, get_args, overload

from volview.errors import VolviewError
from volview.io.opening import Showable, is_scene
from volview.mistakes import explains_mistakes
from volview.options.given import OF_SCENES, Options, naming_keywords
from volview.options.keywords import PictureOptions, SceneOptions, SheetOptions
from volview.options.scenes import check_for_window, scene_from
from volview.progress import Progress, unwatched
from volview.scene.preset_files import PresetChoice
from volview.scene.scene import Scene
from volview.urls import allowing
from volview.volume.budget import memory_limited, stated_budget

if TYPE_CHECKING:
    from volview.figures.sheets import Figure
    from volview.rendering.picture import Picture
    from volview.web.notebook import View


@explains_mistakes
def scene_of(
    source: Showable,
    preset: PresetChoice | None = None,
    *,
    aspect: float = 1.0,
    progress: Progress = unwatched,
    **options: Unpack[SceneOptions],
) -> Scene:
    """Return a scene that shows `source`. A scene is taken as it is, and a volume gets a look that fits it.

    Args:
        source: A scene, a volume, an array, another library's image, or the path of a scan or a scene file. Of a list
            of these, the first is opened in this way and the others are added as layers.
        preset: A built-in name, a saved name, FILE or FILE:NAME, for the first layer.
        aspect: The width over the height of the picture for which options such as `azimuth` and `slice` frame a camera.
        progress: Called with the fraction that is loaded.
        **options: See `SceneOptions`. `frame` and `suv="auto"` apply to every layer.
    """
    with naming_keywords(), allowing(options.get("allow_url")):
        return scene_from(source, Options({"preset": preset, **options}, OF_SCENES), aspect, progress)


@overload
def render(source: Showable, preset: PresetChoice | None = None, **options: Unpack[PictureOptions]) -> "Picture": ...
@overload
def render(source: Showable, preset: PresetChoice | None = None, **options: Unpack[SheetOptions]) -> "Figure": ...
@explains_mistakes
def render(source: Showable, preset: PresetChoice | None = None, **options: Unpack[SheetOptions]) -> "Picture | Figure":
    """Return the picture that `volview render` makes with the same options, or with `sheet` its figure.

    Args:
        source: What to show, as for `scene_of`.
        preset: The name of a preset, or a preset file. By default, the one that fits the data.
        **options: See `SceneOptions`, `PictureOptions` and `SheetOptions`. Outside slices and projections, `window`,
            `colormap` and `opacity` reshape the transfer function. One that has no effect in the mode gets a warning.
    """
    from volview.options.pictures import drawn, scene_to_draw

    given = Options({"preset": preset, **options})
    with naming_keywords(), memory_limited(given.memory or stated_budget()), allowing(given.allow_url):
        return drawn(scene_to_draw(source, given, unwatched), given, unwatched)


@explains_mistakes
def view(
    source: Showable | None = None,
    preset: PresetChoice | None = None,
    *,
    device: str | int | None = None,
    memory: str | int | None = None,
    inline: bool | None = None,
    **options: Unpack[SceneOptions],
) -> "View | None":
    """In a notebook, return a live `View`. Elsewhere, open the window, and return when it is closed.

    Args:
        source: What to show, as for `scene_of`. Without it, the window opens empty.
        preset: The name of a preset, or a preset file. By default, the one that fits the data.
        device, memory: As in `PictureOptions`.
        inline: False opens the window from a notebook too, and True returns a `View` in any case.
        **options: See `SceneOptions`. PET files open in SUV, unless `suv`, a preset or a value of the look is given.
    """
    import volview.ui as ui  # noqa: TID251
    from volview.interaction.opening import Opening, states_values
    from volview.web.notebook import View, is_in_notebook

    given = {"preset": preset, **options}
    with naming_keywords():
        check_for_window(
            [name for name, value in Options(given, OF_SCENES).given.items() if value is not None], source is not None
        )
    if not states_values(given):
        options.setdefault("suv", "auto")
    has_mode = is_scene(source) or "mode" in options
    if is_in_notebook() if inline is None else inline:
        if source is None:
            raise VolviewError("a view in a notebook needs something to show")
        if memory is not None:
            raise VolviewError(
                "a view in a notebook outlasts this call, so call `vv.limit_memory` instead of giving `memory`"
            )
        return View(scene_of(source, preset, **options), device, has_chosen_mode=has_mode)
    with memory_limited(memory or stated_budget()):
        # It is loaded first, so that a script's mistake raises in the script.
        opening = None if source is None else Opening([scene_of(source, preset, **options)], has_chosen_mode=has_mode)
        ui.run(opening, device)
    return None


def _with_keywords_spelled_out(function: Any) -> None:
    """List the keywords in a function's signature, as notebooks complete from that and not from `Unpack`."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    names = get_args(rest.annotation)[0].__annotations__
    keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names]
    function.__signature__ = signature.replace(parameters=[*named, *keywords])


for _one_liner in (scene_of, render, view):
    _with_keywords_spelled_out(_one_liner)
