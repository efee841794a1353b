"""From a file, a folder or an archive to volumes. A module for each format says what a file holds."""

from volview.readers.loading import choose, find_volumes, load, load_together
from volview.readers.source import Source

__all__ = ["Source", "choose", "find_volumes", "load", "load_together"]
