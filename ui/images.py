"""Converting arrays and pixmaps to Qt's images and icons."""

import numpy as np
from numpy.typing import NDArray
from qtpy.QtGui import QColor, QIcon, QImage, QPixmap


def as_image(rgba: NDArray[np.uint8], kind: QImage.Format = QImage.Format.Format_ARGB32_Premultiplied) -> QImage:
    """Return a copy of straight RGBA pixels as an image in the format `kind`."""
    rgba = np.ascontiguousarray(rgba)
    return QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888).convertToFormat(kind)


def untinted(pixmap: QPixmap) -> QIcon:
    """Return an icon that keeps its colours in a selected row."""
    made = QIcon(pixmap)
    made.addPixmap(pixmap, QIcon.Mode.Selected)
    return made


def swatch(color: QColor) -> QIcon:
    """Return a square of a colour, for a row of a list."""
    (square := QPixmap(32, 32)).fill(color)
    return untinted(square)
