"""The transfer-function editor and the preset gallery, as widgets for any Qt program."""

from .gallery import PresetGallery
from .transfer_editor import TransferEditor

__all__ = ["PresetGallery", "TransferEditor"]
