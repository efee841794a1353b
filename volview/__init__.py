"""A fast volume renderer for CT, MRI and OpenVDB. The public names are listed in `__init__.pyi`."""

import lazy_loader

__version__ = "0.3.0"

# Each name is imported on first use, so that `volview --help` does not wait for numpy or OpenCL.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
