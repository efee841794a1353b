"""Mosaics: parallel slices of one scale, each with its position, beside one legend and one colour bar."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from volview.annotations import sprites
from volview.annotations.coordinates import coordinate_along
from volview.annotations.number_format import anatomical_letters, number_text
from volview.annotations.overlay import SMALLEST_EM, anchored, color_bars, draw_on, legend_of, scale_bar, style_for
from volview.annotations.sprites import Pixels, Sprite, Style
from volview.choices import MOSAIC_SIZE, MOSAIC_SLICES, MOST_MOSAIC_SLICES, SlicePlane
from volview.errors import VolviewError
from volview.figures.places import marks_of, spread_over
from volview.figures.sheets import (
    TITLE_EMS,
    Figure,
    figure_annotations,
    title_band,
    titled_page,
    unclipped,
    with_panels,
)
from volview.fitting.framing import outline_of
from volview.fitting.slices import slice_normal, slice_spacing, sliced
from volview.measuring.grids import Floats
from volview.mistakes import explains_mistakes
from volview.progress import Progress, unwatched
from volview.rendering.renderer import Renderer, checked_size
from volview.scene.scene import Scene

EMS_ACROSS = 64  # of the figure's mean side
RIM = 0.025  # of a panel, around what it shows
LEAST_PANEL = 8  # pixels


@explains_mistakes
def render_mosaic(
    renderer: Renderer,
    scene: Scene,
    plane: SlicePlane = "axial",
    slices: int | ArrayLike = MOSAIC_SLICES,
    size: tuple[int, int] = MOSAIC_SIZE,
    columns: int | None = None,
    samples: int | None = None,
    title: str = "",
    progress: Progress = unwatched,
    *,
    neurological: bool = False,
) -> Figure:
    """Render parallel slices of a scene side by side, each over its position, with one legend and one colour bar.

    All have one scale and one window, and are cropped to what there is to see.

    Args:
        renderer: The renderer that draws the slices.
        scene: What is shown. Its `oblique` turns the slices, and its clipping planes and crop boxes are ignored. Its
            annotations choose among letters, scale bar, colour bar and legend, as for `render_sheet`.
        plane: `axial`, `coronal` or `sagittal`.
        slices: How many there are, or a list of their positions: world coordinates along the normal, in mm. A number
            of slices is spread over where `outlined` labels differ, or else over the topmost overlay's labels or the
            clusters that its threshold leaves, or else over the scan.
        size: The greatest width and height of the whole figure in pixels. What the slices do not need is cut off.
        columns: The number of slices in a row. By default, the number with which they are largest.
        samples: The samples for each pixel.
        title: The text above the slices. By default it is the title of the scene's annotations.
        progress: Is called with the fraction that is done, and may raise `Cancelled`.
        neurological: Whether the patient's right is on the right of each slice, instead of on its left.
    """
    size, wanted = checked_size(size), figure_annotations(scene)
    if columns is not None and not (isinstance(columns, Integral) and columns > 0):
        raise VolviewError(f"a mosaic has one column or more, not {columns}")
    stack = _Stack.of(sliced(unclipped(scene).replace(annotations=None), plane, neurological=neurological), plane)
    positions = stack.spread(int(slices)) if isinstance(slices, Integral) else stack.checked(slices)
    captions, title = [*map(stack.caption, positions)], (title or wanted.title).strip()

    style = style_for(stack.scene, size)._replace(em=max(round(math.sqrt(math.prod(size)) / EMS_ACROSS), SMALLEST_EM))
    heading, em = style._replace(em=round(TITLE_EMS * style.em)), style.em
    has_letters = wanted.letters and scene.reference_layer.volume.about.anatomical
    side, top, strip = round((2 if has_letters else 0.5) * em), title_band(title, heading) or em // 2, round(1.7 * em)
    foot = round(2.2 * em) if wanted.scale_bar else 0

    def keys_beside(rows: int) -> list[Pixels]:
        legend = legend_of(scene, (size[0] // 5, rows), style) if wanted.legend else None
        bars = color_bars(stack.scene, min(rows - 3 * em, 14 * em), style) if wanted.color_bar else []
        return bars[::-1] + ([] if legend is None else [legend])

    def width_of(keys: list[Pixels]) -> int:
        return sum(key.shape[1] + em // 2 for key in keys)

    rows = size[1] - top - foot
    room = size[0] - 2 * side - width_of(keys_beside(rows)), rows
    columns, (width, height) = _grid(len(positions), stack.extent, room, strip, columns)
    corners = [(side + at % columns * width, top + at // columns * (height + strip)) for at in range(len(positions))]
    right, bottom = 2 * side + columns * width, corners[-1][1] + height + strip
    keys = keys_beside(min(max(bottom - top, 9 * em), rows))
    bottom = max([bottom, *(top + len(key) for key in keys)])
    page = titled_page(stack.scene, (min(right + width_of(keys), size[0]), bottom + foot), title, heading)

    pixel = max(stack.extent / (width, height))
    panels = [stack.panel(position, pixel * height) for position in positions]
    figure = with_panels(page, renderer, zip(panels, corners, strict=True), (width, height), samples, 0, progress)
    drawn = [anchored(key, right + width_of(keys[:number]), top, 0, 0) for number, key in enumerate(keys)]
    drawn += _captions(captions, corners, (width, height), style)
    if has_letters:
        across = stack.scene.camera_for(1).axes[0]
        for (x, direction), (_, y) in (
            (end, row) for end in ((em, -across), (right - em, across)) for row in corners[::columns]
        ):
            drawn.append(anchored(sprites.text(anatomical_letters(direction), style), x, y + height / 2, 0.5, 0.5))
    if wanted.scale_bar:
        unit = scene.reference_layer.volume.about.length_unit
        drawn += scale_bar(pixel, unit, 0.6 * width, (right - side, len(page) - em // 2), style)
    draw_on(figure.pixels, drawn)
    return figure


@dataclass(frozen=True)
class _Stack:
    """The slices of a scene in one plane.

    Attributes:
        scene: One of them.
        normal: The unit vector along which their positions are counted.
        spacing: The distance from a slice of the first layer's voxels to the next.
        seen: World points that outline what there is to see.
    """

    scene: Scene
    normal: Floats
    spacing: float
    seen: Floats

    @classmethod
    def of(cls, scene: Scene, plane: SlicePlane) -> "_Stack":
        normal, layers = slice_normal(scene, plane), scene.layers_or_stand_in
        # An overlay of values has its noise all over its box, and the scan says where to look.
        subjects = [each for number, each in enumerate(layers) if not number or each.kind == "labels" or each.additive]
        subjects = [each for each in subjects if each.kind != "labels" or each.labels()] or list(layers)
        seen = outline_of(subjects if layers[0].visible else layers, scene.mode, None, False, scene.objects)
        return cls(scene, normal, slice_spacing(normal, scene.reference_layer.affine), seen)

    @property
    def extent(self) -> Floats:
        """The width and height in the world of a panel."""
        frame = self.scene.camera_for(1).axes[:2]
        extent = np.ptp(self.seen @ frame.T, axis=0) + abs(frame @ self.scene.reference_layer.affine[:3, :3]).sum(
            axis=1
        )
        return np.asarray(extent + 2 * RIM * extent.max())

    def spread(self, count: int) -> list[float]:
        """Return the positions of up to `count` slices through the centres of voxels."""
        _check_count(count)
        origin = self.scene.reference_layer.affine[:3, 3] @ self.normal
        seen = (self.seen @ self.normal - origin) / self.spacing
        points, weights = marks_of(self.scene)
        first, last = round(seen.min()), round(seen.max())
        marked = np.rint((points @ self.normal - origin) / self.spacing).astype(np.int64) - first
        inside = (marked >= 0) & (marked <= last - first)
        if weights[inside].any():
            sums = np.bincount(marked[inside], weights[inside], last + 1 - first).astype(float)
            numbers = first + np.array(spread_over(sums, count))
        else:
            low, high = np.percentile(seen, (0.5, 99.5))
            step = max(round((high - low) / count), 1)
            step -= step > 1 and step * (count - 1) > high - low
            numbers = round((low + high - step * (count - 1)) / 2) + step * np.arange(count)
            numbers = numbers[(numbers >= first) & (numbers <= last)]
        return [float(origin + number * self.spacing) for number in numbers]

    def checked(self, given: ArrayLike) -> list[float]:
        """Return positions that the user gave, all of which must lie within a layer or an object."""
        if np.ndim(given) != 1:
            raise VolviewError(f"a mosaic's slices are a whole number or a list of positions, not {given!r}")
        positions = np.asarray(given, float)
        _check_count(len(positions))
        things = *self.scene.layers, *self.scene.objects
        places = np.concatenate([each.corners() for each in things]) @ self.normal
        for position in positions:
            if not places.min() <= position <= places.max():
                raise VolviewError(f"{position:g} is outside the slices, from {places.min():g} to {places.max():g}")
        return list(positions)

    def panel(self, position: float, height: float) -> Scene:
        """Return the slice at a position, whose picture is `height` tall in the world."""
        camera = self.scene.camera_for(1)
        seen = self.seen @ camera.axes[:2].T
        target = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ camera.axes[:2] + position * self.normal
        eye = target + camera.axes[2] * camera.distance
        return self.scene.replace(camera=camera.replace(position=eye, target=target, height=height))

    def caption(self, position: float) -> str:
        """Return a position as text, such as "z = 12 mm", right to a twentieth of a slice or better."""
        layer = self.scene.reference_layer
        coordinate, counted = coordinate_along(layer, self.normal)
        value = float(coordinate.value_at(position * (self.normal @ counted)))
        places = 1 - math.floor(math.log10(abs(self.spacing * coordinate.gain or 1)) + 0.3)
        words = f"{coordinate.name} = {number_text(round(value, max(places, 0)) + 0.0, 10)} {coordinate.unit}"
        return words.strip()


def _check_count(count: int) -> None:
    if not 0 < count <= MOST_MOSAIC_SLICES:
        raise VolviewError(f"a mosaic has 1 to {MOST_MOSAIC_SLICES} slices, not {count}")


def _grid(
    count: int, extent: Floats, room: tuple[int, int], strip: int, columns: int | None
) -> tuple[int, tuple[int, int]]:
    """Return the columns and the size of panels that fit a `room`, with a `strip` for a caption under each."""

    def scale_with(columns: int) -> float:
        return float(min(room[0] // columns / extent[0], (room[1] // math.ceil(count / columns) - strip) / extent[1]))

    # Full rows look better, and are worth slightly smaller panels.
    best = columns or max(range(1, count + 1), key=lambda each: scale_with(each) * (1 - 0.5 * (-count % each) / count))
    width, height = (extent * scale_with(best := min(best, count)) + 1e-6).astype(int).tolist()
    if max(width, height) < LEAST_PANEL:
        raise VolviewError(f"there is no room for {count} slices; give a larger size, or fewer slices")
    return best, (max(width, 1), max(height, 1))


def _captions(
    captions: Sequence[str], corners: Sequence[tuple[int, int]], size: tuple[int, int], style: Style
) -> Iterator[Sprite]:
    """Yield the text under each panel, as large as the longest can be."""
    (width, height), longest = size, max(sprites.text_width(words, style) for words in captions)
    fitting = style._replace(em=max(min(style.em, int(0.92 * style.em * width / longest)), 6))
    for words, (x, y) in zip(captions, corners, strict=True):
        yield anchored(sprites.text(words, fitting), x + width / 2, y + height + 0.1 * style.em, 0.5, 0)
