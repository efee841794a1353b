"""OpenVDB (.vdb) and NanoVDB (.nvdb) grids, alone or as numbered frames."""

from volview.readers.vdb.sources import find, find_sequence

__all__ = ["find", "find_sequence"]
