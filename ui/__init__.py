"""The Qt window, and its parts for other programs to embed. The public names are listed in `__init__.pyi`."""

import lazy_loader

# Qt is imported on first use, so that a machine without it is told so in one line.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
