"""DICOM: files are read into slices, the slices grouped into stacks, and each stack becomes a volume."""

from volview.readers.dicom.sources import find, find_around

__all__ = ["find", "find_around"]
