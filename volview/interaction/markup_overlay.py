"""The markups over a viewport's frame. They are no part of the frame, so that dragging one renders nothing."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike
from psygnal import Signal

from volview.annotations.captions import Captions, caption_color, caption_rows
from volview.annotations.markup_shapes import LINE_WIDTH, Shape, shape_of
from volview.annotations.sight import Floats, Sight
from volview.interaction.overlay import BLACK, Dot, Line, Primitive, Text
from volview.interaction.pointer import Pixel
from volview.interaction.state import State
from volview.scene.markups import Markup, Note
from volview.volume.paths import arc_lengths

EM = 13  # pixels; about the size of a front end's text
HANDLE_RADIUS, HANDLE_GAP = 3.5, 28  # pixels
MANY_POINTS = 64  # a line with more shows a handle only every `HANDLE_GAP`, whose neighbours follow it
WHITE = "#ffffff"


class MarkupOverlay:
    """What all viewports of a document draw of its markups, which is `Document.markup_overlay`.

    Attributes:
        draft: The markup that is being placed, which is not yet in the scene.
        remarks: The text under the captions, by the markups' numbers.
        changed: Emitted when either has changed.
    """

    changed = Signal()

    def __init__(self) -> None:
        self.draft: Markup | None = None
        self.remarks: Mapping[int, str] = {}

    def show_draft(self, draft: Markup | None) -> None:
        """Show a markup that is being placed, or none."""
        if draft is not self.draft:
            self.draft = draft
            self.changed.emit()

    def show_remarks(self, remarks: Mapping[int, str]) -> None:
        """Add text under the window's captions, such as a region's mean and maximum. Only exported panes show it too.

        Args:
            remarks: One or more lines by the number of a markup in the scene. They replace all earlier remarks, and
                stay until the next call, so make one when markups are added or removed.
        """
        if remarks != self.remarks:
            self.remarks = dict(remarks)
            self.changed.emit()

    def primitives(self, state: State, sight: Sight, *, has_handles: bool) -> list[Primitive]:
        """Return the lines, dots and text of the markups in a viewport. The selected one may show its handles."""
        markups, unit = state.scene.markups, state.scene.reference_layer.volume.about.length_unit
        every = enumerate((*markups, self.draft) if self.draft else markups)
        shown = [(number, markup, shape) for number, markup in every if (shape := shape_of(markup, sight, EM))]
        primitives: list[Primitive] = []
        for number, markup, shape in shown:
            is_selected = number in (state.markup, len(markups))
            primitives += _lines_and_dots(shape, _hex(markup.color), is_bold=is_selected)
            if is_selected and has_handles and not isinstance(markup, Note):
                places = handles_in(markup, shape, sight)[1].tolist()
                primitives += [Dot(Pixel(x, y), HANDLE_RADIUS, _hex(markup.color), WHITE) for x, y in places]
        remarks = {**self.remarks, len(markups): ""}
        rows = [(markup, shape, caption_rows(markup, unit, remarks.get(number, ""))) for number, markup, shape in shown]
        placed = captions_in(sight).place(rows)
        return primitives + [Text(Pixel(x, y), row, color=_hex(caption_color(markup))) for markup, x, y, row in placed]


def captions_in(sight: Sight) -> Captions:
    """Return the room for captions in a viewport. The front end has the font, so widths are estimates."""
    return Captions(sight.size, 1.35 * EM, lambda row: (0.56 * len(row) + 0.7) * EM)


def handles_in(markup: Markup, shape: Shape, sight: Sight) -> tuple[list[int], Floats]:
    """Return the numbers and the pixels of the handles that a viewport offers."""
    numbers, points = shape.handles, markup.handles
    if len(points) > MANY_POINTS and numbers:
        steps = arc_lengths(points)[numbers] // (HANDLE_GAP * sight.pixel_at(points[numbers[0]]))
        firsts = np.take(numbers, np.unique(steps, return_index=True)[1]).tolist()
        numbers = sorted({*firsts, *({len(points) - 1} & {*numbers})})
    return numbers, sight.project(points[numbers])


def _lines_and_dots(shape: Shape, color: str, *, is_bold: bool) -> Iterator[Primitive]:
    for line in shape.lines:
        yield Line(tuple(Pixel(x, y) for x, y in line.tolist()), color, EM * LINE_WIDTH + 0.7 * is_bold, halo=0.6)
    for x, y, radius in shape.dots.tolist():
        yield Dot(Pixel(x, y), radius + 0.5 + 0.7 * is_bold, color, BLACK, 1)


def _hex(color: ArrayLike) -> str:
    return "#" + np.rint(np.multiply(color, 255)).astype(np.uint8).tobytes().hex()
