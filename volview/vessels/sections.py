"""The cross-section of a vessel, and its diameters."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.scene.layer import BaseLayer
from volview.scene.markups import Polygon
from volview.vessels.lumen import Lumen, centroids
from volview.volume import Volume
from volview.volume.library_images import takes_images
from volview.volume.paths import checked_points, frames_along

REACH_VOXELS = 80  # from the middle to the farthest wall


@dataclass(frozen=True)
class CrossSection:
    """The lumen of a vessel or an airway in one plane.

    Attributes:
        outline: Its wall, which is also a region to measure.
        diameter: That of a circle with the same area, in mm.
        narrowest, widest: Its least and its greatest width between parallel lines, in mm.
    """

    outline: Polygon
    diameter: float
    narrowest: float
    widest: float


@takes_images
@explains_mistakes
def cross_section(scan: Volume | BaseLayer, point: ArrayLike, direction: ArrayLike) -> CrossSection:
    """Return the lumen around a point, in the plane at right angles to a direction.

    The wall is where the values are halfway from those around the point to those beyond, or where its label ends.
    Only what is in a straight line from the middle counts, so a dissection's flap is a wall.

    Args:
        scan: A scan or labels, or a layer of one.
        point: A point inside the vessel, in the world, in mm.
        direction: The vessel's direction there.
    """
    centre, along = checked_points([point, direction], 2, "a cross-section")
    if not along.any():
        raise VolviewError("a direction cannot be zero")
    lumen, frame = Lumen.around(scan, centre[None]), frames_along(np.array([0 * along, along]), np.eye(3))[:1]
    reach = REACH_VOXELS * lumen.grid.spacing.min()
    for is_last in (False, True):
        outline = lumen.outlines(centre[None], frame, reach)
        if np.isnan(outline).any():
            raise VolviewError("no wall was found around this point")
        centre = centre if is_last else centre + centroids(outline)[0] @ frame[0, :2]
    wall, turns = Polygon(points=centre + outline[0] @ frame[0, :2]), np.radians(np.arange(180))
    widths = np.ptp(outline[0] @ [np.cos(turns), np.sin(turns)], axis=0)
    return CrossSection(wall, 2 * math.sqrt(wall.area / math.pi), float(widths.min()), float(widths.max()))
