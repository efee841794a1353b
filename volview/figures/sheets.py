"""Sheets: several views and slices of a scene, side by side in one image."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from volview.annotations import sprites
from volview.annotations.overlay import draw_on, side_margins, style_for
from volview.annotations.room import camera_beside_keys
from volview.choices import COMPARISONS, SLICE_PLANES, Comparison, View
from volview.errors import VolviewError
from volview.figures import PANELS
from volview.figures.comparing import SHARES, can_compare, share_of
from volview.fitting.slices import sliced
from volview.io.image_files import name_of, target_of, write_image
from volview.io.inputs import files_of
from volview.io.pixels import HasPixels
from volview.mistakes import explains_mistakes
from volview.modes import MODES
from volview.progress import Progress, part_of, unwatched
from volview.rendering.renderer import MAX_SIDE, Renderer, checked_size
from volview.scene.annotations import Annotations
from volview.scene.label_layer import LabelLayer
from volview.scene.markups import place_of
from volview.scene.scene import Scene
from volview.volume.statistics import statistics_of

DEFAULT_PANELS = ("scene", "left", "superior", "coronal", "sagittal", "axial")
TITLE_EMS = 1.6  # the size of a figure's title, against that of its panels' text
MOST_FOR_BARS = 0.45  # of a panel's width
# The captions for a volume that has no anatomical orientation.
_PLAIN_NAMES = {
    "anterior": "front", "posterior": "back", "superior": "top", "inferior": "bottom",
    "coronal": "slice from the front", "sagittal": "slice from the left", "axial": "slice from below",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Figure(HasPixels):
    """An image made of several panels, as `render_sheet` returns it. It goes wherever a `Picture` does.

    Attributes:
        pixels: 8-bit sRGB values `[row, column, 4]`, with straight alpha.
        inputs: The files that it was made from, which `save` refuses to overwrite.
    """

    pixels: NDArray[np.uint8]
    inputs: tuple[Path, ...] = ()

    @explains_mistakes
    def save(
        self, path: str | PathLike[str] | IO[bytes], *, dpi: float | None = None, format: str | None = None
    ) -> None:
        """Write the figure to a file, whole or not at all.

        Args:
            path: The file, whose suffix chooses among PNG, TIFF, JPEG and WebP, or one that is open for bytes.
            dpi: The resolution to record in the file, in pixels for each inch. It changes no pixel.
            format: For an open file, as in `Picture.save`. By default it is that of its name, or else PNG.
        """
        target = target_of(path, format, self.inputs)
        check_sheet_output(name_of(target))
        write_image(target, self.pixels, dpi)


def check_sheet_output(path: Path, bits: int = 8) -> None:
    """Refuse a format or a bit depth in which a sheet cannot be written."""
    if bits != 8 or path.suffix.lower() == ".exr":
        raise VolviewError(f"cannot write {path}: a sheet has 8 bits, as PNG, TIFF, JPEG or WebP")


@explains_mistakes
def render_sheet(
    renderer: Renderer,
    scene: Scene,
    panels: Sequence[str | Scene] = DEFAULT_PANELS,
    size: tuple[int, int] = (512, 512),
    columns: int | None = None,
    samples: int | None = None,
    title: str = "",
    progress: Progress = unwatched,
    *,
    seed: int = 0,
    compare: Comparison | None = None,
) -> Figure:
    """Render several views and slices of a scene, and return them as a grid of panels under a title.

    Args:
        renderer: The renderer that draws the panels.
        scene: What is shown. Unless it has annotations other than a title, the panels get orientation letters, scale
            bars, colour bars and a legend.
        panels: The panels, row by row. Each is `scene` for the scene's own view; a side (`anterior`, `posterior`,
            `left`, `right`, `superior`, `inferior`); a slice (`axial`, `coronal`, `sagittal`); or a `Scene`, which is
            drawn as it is.
        size: The width and height of each panel in pixels.
        columns: The number of panels in a row. By default up to three make one row, and more make a near square.
        samples: The most samples for each pixel, as in `Renderer.render`.
        title: The text above the panels. By default it is the title of the scene's annotations.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
        seed: Chooses the random numbers. The same seed gives the same figure.
        compare: Makes a row of each panel, with one camera. With `scans`, the first two scans that are shown stand side
            by side. With `fusion`, a PET in inverted grey, its CT and both together do.
    """
    width, height = checked_size(size)
    scenes = panel_scenes(scene, panels, (width, height), compare)
    if columns is None and compare:
        columns = len(SHARES[compare])
    elif columns is None:
        columns = len(scenes) if len(scenes) <= 3 else math.ceil(math.sqrt(len(scenes)))
    if not isinstance(columns, int) or columns < 1:
        raise VolviewError(f"a sheet has one column or more, not {columns}")
    title = (title or (scene.annotations.title if scene.annotations else "")).strip()
    style = style_for(scene, size)
    style = style._replace(em=round(TITLE_EMS * style.em))
    band = title_band(title, style)
    pixels = titled_page(scene, (columns * width, band + math.ceil(len(scenes) / columns) * height), title, style)
    corners = [(number % columns * width, band + number // columns * height) for number in range(len(scenes))]
    return with_panels(pixels, renderer, zip(scenes, corners, strict=True), (width, height), samples, seed, progress)


def with_panels(
    page: NDArray[np.uint8],
    renderer: Renderer,
    panels: Iterable[tuple[Scene, tuple[int, int]]],
    size: tuple[int, int],
    samples: int | None,
    seed: int,
    progress: Progress,
) -> Figure:
    """Render scenes into a page, each with its top left corner at a column and a row, and return the figure."""
    panels, (width, height) = list(panels), size
    for number, (scene, (left, top)) in enumerate(panels):
        part = part_of(progress, number / len(panels), (number + 1) / len(panels))
        page[top : top + height, left : left + width] = renderer.render(
            scene, size, samples, seed, progress=part
        ).pixels
    return Figure(page, tuple({file for scene, _ in panels for file in files_of(scene)}))


def title_band(title: str, style: sprites.Style) -> int:
    """Return the rows of pixels that a figure's title takes from its top."""
    return 2 * style.em if title else 0


def titled_page(scene: Scene, size: tuple[int, int], title: str, style: sprites.Style) -> NDArray[np.uint8]:
    """Return the pixels of a figure that has no panels yet: the scene's background, and any title at the top."""
    width, height = size
    if max(size) > MAX_SIDE:
        raise VolviewError(f"the sheet would be {width:,} x {height:,} pixels; the most is {MAX_SIDE:,} a side")
    pixels = np.empty((height, width, 4), np.uint8)
    pixels[:] = np.rint(np.multiply(background := scene.background_in_use(), 255)) * (background[3] > 0)
    if title:
        words = sprites.text(title, style, width - style.em)
        draw_on(pixels, [((width - words.shape[1]) // 2, (title_band(title, style) - len(words)) // 2, words)])
    return pixels


def panel_scenes(
    scene: Scene, panels: Sequence[str | Scene], size: tuple[int, int], compare: Comparison | None = None
) -> list[Scene]:
    """Return the scene of each panel. Named panels get a caption, and the legend and colour bars are not repeated."""
    panels = [panels] if isinstance(panels, str) else list(panels)
    if not panels:
        raise VolviewError("a sheet needs at least one panel")
    for panel in panels:
        if not isinstance(panel, Scene) and panel not in PANELS:
            raise VolviewError(f"there is no panel {panel!r}; choose from {', '.join(PANELS)}")
    wanted = figure_annotations(scene)
    named = [number for number, panel in enumerate(panels) if isinstance(panel, str)]
    slices = [number for number in named if panels[number] in SLICE_PLANES]
    with_bars = [*[number for number in named if number not in slices][-1:], *slices[-1:]]
    through = _point_of_interest(scene) if slices and scene.crosshair is None else None

    def annotated(number: int, name: str) -> Scene:
        caption = (scene.view if scene.camera is None else "") if name == "scene" else name
        if not scene.reference_layer.volume.about.anatomical:
            caption = _PLAIN_NAMES.get(caption, caption)
        if scene.oblique and name in SLICE_PLANES:
            caption = f"oblique {caption}"
        notes = wanted.replace(
            title=caption.capitalize(),
            color_bar=wanted.color_bar and number in with_bars,
            legend=wanted.legend and number == named[0],
        )
        panel = _panel(scene.replace(annotations=notes), name, through, size[0] / size[1])
        return _clear_of_keys(
            panel, size, panel.camera == scene.camera and not (compare and MODES[scene.mode].is_slice)
        )

    scenes = [panel if isinstance(panel, Scene) else annotated(number, panel) for number, panel in enumerate(panels)]
    return [each for panel in scenes for each in _compared(panel, compare, size)] if compare else scenes


def figure_annotations(scene: Scene) -> Annotations:
    """Return what a figure shows: what the scene asks for, or else letters, a scale bar, colour bars and a legend."""
    wanted = scene.annotations or Annotations()
    if scene.annotations is None or wanted.is_bare or wanted == Annotations(legend=True, title=wanted.title):
        about = scene.reference_layer.volume.about
        has_one_scale = bool(about.length_unit or not about.coordinates)  # unlike degrees beside metres
        return wanted.replace(letters=True, scale_bar=has_one_scale, color_bar=True, legend=True)
    return wanted


def _compared(panel: Scene, compare: Comparison, size: tuple[int, int]) -> list[Scene]:
    """Return the row of scenes among which a panel's layers are shared out."""
    if compare not in COMPARISONS:
        raise VolviewError(f"there is no comparison {compare!r}; choose from {', '.join(COMPARISONS)}")
    if not can_compare(panel):
        raise VolviewError("a comparison needs two scans that are shown, and labels do not count")
    panel = panel.replace(camera=panel.camera or camera_beside_keys(panel, size))
    return [share_of(panel, share, panel.annotations.title if panel.annotations else "") for share in SHARES[compare]]


def unclipped(scene: Scene) -> Scene:
    """Return the scene without clipping planes and crop boxes, which open up a 3D view but would only blank a slice."""
    return scene.replace(layers=[layer.replace(clip=(), crop=None) for layer in scene.layers], clip=(), crop=None)


def _clear_of_keys(panel: Scene, size: tuple[int, int], has_own_camera: bool) -> Scene:
    """Return the panel framed beside its legend and colour bars. A scene's own camera stays as it is."""
    if panel.annotations and side_margins(panel, size)[1] > MOST_FOR_BARS * size[0]:
        panel = panel.replace(annotations=panel.annotations.replace(color_bar=False))
    return panel if has_own_camera else panel.replace(camera=camera_beside_keys(panel, size))


def _panel(scene: Scene, name: str, through: NDArray[np.float64] | None, aspect: float) -> Scene:
    """Return the scene of a named panel. A slice passes `through` a world point."""
    is_slice = MODES[scene.mode].is_slice
    if name == "scene" and (scene.camera or is_slice):
        return scene
    if name in SLICE_PLANES:
        return sliced(unclipped(scene), name, through, aspect=aspect)
    mode, is_flat = "shaded" if is_slice else scene.mode, bool(scene.camera and scene.camera.height)
    camera = scene.framed(aspect, None if name == "scene" else cast(View, name), mode=mode, orthographic=is_flat)
    return scene.replace(camera=camera.zoomed(0.88), mode=mode)  # with room for the caption


def _point_of_interest(scene: Scene) -> NDArray[np.float64]:
    """Return the world point that the slices pass through.

    It is at the first markup. Without one, it is the centre of a voxel: amid the topmost labels, at a thresholded
    overlay's peak, or amid the first layer.
    """
    if shown := [markup for markup in scene.markups if markup.visible]:
        return place_of(shown[0])
    layer = scene.reference_layer
    index = np.array(layer.volume.frame_shape(layer.frame)) // 2
    for each in (each for each in scene.layers if each.visible):
        data = statistics_of(each.volume, each.frame)
        if isinstance(each, LabelLayer) or (each is scene.reference_layer and data.background is not None):
            inside = data.indices[data.values != (data.background or 0)]
            if len(inside):
                layer, index = each, inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()]
        elif each.threshold and not data.is_ct and len(data.values):
            layer, index = each, data.indices[abs(data.values).argmax()]
    return np.asarray(layer.affine[:3] @ (*np.rint(index), 1))
