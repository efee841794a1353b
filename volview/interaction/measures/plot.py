"""The plot of a profile or a time curve: its ranges, and what pointing at it tells and does."""

from dataclasses import dataclass

import numpy as np

from volview.interaction.document import Document
from volview.interaction.measures.wording import value_text
from volview.interaction.state import as_point
from volview.measuring.grids import Floats
from volview.measuring.series import Series
from volview.volume.paths import points_along
from volview.volume.scales import Scale

MARGIN = 0.06  # of the values' range, above and below


@dataclass(frozen=True, eq=False)
class Plot:
    """A series to draw.

    Attributes:
        title: What it is, and of which layer.
        series: Its numbers.
        path: The line in the world that a profile follows, or None for a time curve.
    """

    title: str
    series: Series
    path: Floats | None = None

    @property
    def scales(self) -> tuple[Scale, Scale]:
        """The ranges of the two axes."""
        return _around(self.series.x, 0), _around(self.series.y, MARGIN)

    def sample_at(self, fraction: float) -> int:
        """Return the number of the sample that is nearest to a fraction of the plot's width."""
        return int(abs(self.scales[0].fraction(self.series.x) - fraction).argmin())

    def reading(self, sample: int) -> str:
        """Return a sample's place and value in words."""
        series = self.series
        place, value = value_text(series.x[sample]), value_text(series.y[sample]) or "none"
        return f"{series.x_title} {place},  {series.y_title} {value}"

    def shown_sample(self, document: Document) -> int | None:
        """Return the sample of a time curve whose frame the document shows."""
        sequence = document.sequence
        return min(sequence.frame, len(self.series.x) - 1) if sequence and self.path is None else None

    def go_to(self, document: Document, sample: int, is_final: bool) -> None:
        """Move the crosshair to a sample of a profile, or show the frame of a sample of a time curve."""
        if self.path is None:
            document.set_frame(sample, is_final)
        else:
            document.move_crosshair(as_point(points_along(self.path, self.series.x[[sample]])[0]))


def _around(values: Floats, margin: float) -> Scale:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    is_flat = high - low <= 1e-9 * max(-low, high)
    room = 0.05 * max(-low, high) or 1 if is_flat else margin * (high - low)
    return Scale(low - room, high + room)
