"""The panes of a window as one figure, of any size."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from volview.annotations.box import line_sprites
from volview.annotations.overlay import SMALLEST_EM, draw_on, overlay, style_for
from volview.annotations.sprites import Sprite, Style
from volview.figures.sheets import TITLE_EMS, Figure, title_band, titled_page
from volview.interaction.overlay import Line
from volview.interaction.scheduling.frames import Size
from volview.interaction.viewports.crosshair import crosshair_lines
from volview.interaction.viewports.slice import SliceViewport
from volview.interaction.viewports.viewport import Viewport
from volview.interaction.viewports.volume import VolumeViewport
from volview.modes import MODES
from volview.progress import Progress, part_of
from volview.rendering.renderer import Renderer
from volview.scene.camera import Camera
from volview.scene.scene import Scene

Edges = tuple[int, int, int, int]  # left, top, right and bottom
DIVIDER = (64, 64, 64, 255)
MOST_FOR_TITLE = 0.2  # of the figure's height


@dataclass(frozen=True)
class Pane:
    """What one viewport showed.

    Attributes:
        scene: Its scene.
        view: Its size in logical pixels.
        place: Its edges among the other panes, in the same pixels.
        crosshair: The lines of its crosshair.
    """

    scene: Scene
    view: Size
    place: Edges
    crosshair: tuple[Line, ...]


@dataclass(frozen=True)
class PaneFigure:
    """The panes as they were on the screen, and how to render them.

    Attributes:
        panes: What each showed.
        title: The text above them.
        remarks: The figures under the captions of markups, by their numbers.
        size: The width and height of the whole figure in pixels.
        samples: The samples for each pixel of a 3D view.
        shows_crosshair: Whether the slices have their crosshair.
    """

    panes: tuple[Pane, ...]
    title: str
    remarks: Mapping[int, str]
    size: Size
    samples: int
    shows_crosshair: bool

    @classmethod
    def of(cls, places: Mapping[Viewport, Edges]) -> Self:
        """Return the figure of some viewports of one document at the screen's resolution, given where each is."""
        first = next(iter(places))
        notes = first.document.scene.annotations
        panes = tuple(_pane_of(viewport, place) for viewport, place in places.items() if viewport.is_ready)
        title, (*_, width, height) = notes.title.strip() if notes else "", np.max([*places.values()], axis=0).tolist()
        height += title_band(title, Style(round(TITLE_EMS * SMALLEST_EM)))
        samples = first.quality.samples(first.scene) if isinstance(first, VolumeViewport) else 1
        size = round(width * first.pixel_ratio), round(height * first.pixel_ratio)
        return cls(panes, title, first.document.markup_overlay.remarks, size, samples, first.shows_crosshair)

    def render(self, renderer: Renderer, progress: Progress) -> tuple[Figure, bool]:
        """Return the figure, and whether it has all the detail that it needs. Text and lines grow with its size."""
        (width, height), extent = self.size, np.max([pane.place[2:] for pane in self.panes], axis=0)
        em = max(round(min(TITLE_EMS * SMALLEST_EM * width / extent[0], MOST_FOR_TITLE * height / 2)), 1)
        style = style_for(self.panes[0].scene, self.size)._replace(em=em)
        band, pixels = title_band(self.title, style), titled_page(self.panes[0].scene, self.size, self.title, style)
        pixels[band:], is_sharp = DIVIDER, True
        stretch = np.array([width, height - band]) / extent
        for number, pane in enumerate(self.panes):
            left, top, right, bottom = np.rint(pane.place * np.tile(stretch, 2)).astype(int).tolist()
            if min(size := (right - left, bottom - top)) < 1:
                continue
            scale = min(size[0] / pane.view[0], size[1] / pane.view[1])  # so that all that was seen is in it
            scene = pane.scene.replace(camera=_widened(pane.scene.camera_for(1), size[1] / (scale * pane.view[1])))
            picture = renderer.render(
                scene.replace(annotations=None, markups=()),
                size,
                1 if MODES[scene.mode].is_slice else self.samples,
                progress=part_of(progress, number / len(self.panes), (number + 1) / len(self.panes)),
            )
            own, is_sharp = pixels[band + top : band + bottom, left:right], is_sharp and picture.is_sharp
            own[:] = picture.pixels
            lines = _crosshair_sprites(pane, size, scale) if self.shows_crosshair else ()
            draw_on(own, [*lines, *overlay(scene, size, float(stretch.min()), self.remarks)])
        return Figure(pixels), is_sharp


def _pane_of(viewport: Viewport, place: Edges) -> Pane:
    pane = Pane(scene := viewport.scene, (viewport.width, viewport.height), place, ())
    if isinstance(viewport, SliceViewport):
        return replace(pane, crosshair=tuple(crosshair_lines(viewport, viewport.camera)))
    if scene.annotations and not viewport.share:  # the scene's title stands above all panes
        return replace(pane, scene=scene.replace(annotations=scene.annotations.replace(title="")))
    return pane


def _widened(camera: Camera, factor: float) -> Camera:
    """Return the camera that sees `factor` times as much from the same place."""
    if camera.height:
        return camera.replace(height=camera.height * factor)
    return camera.replace(fov=min(2 * math.degrees(math.atan(math.tan(math.radians(camera.fov / 2)) * factor)), 179))


def _crosshair_sprites(pane: Pane, size: Size, scale: float) -> Iterator[Sprite]:
    style = Style(round(16 * scale))  # whose lines are as wide as one pixel of the screen
    for line in pane.crosshair:
        ends = (np.array([(end.x, end.y) for end in line.points]) - np.divide(pane.view, 2)) * scale + np.divide(
            size, 2
        )
        yield from line_sprites(ends, size, style, line.opacity, [*bytes.fromhex(line.color[1:])])
