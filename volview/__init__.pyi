from .errors import Cancelled as Cancelled
from .errors import VolviewError as VolviewError
from .errors import VolviewWarning as VolviewWarning
from .readers import find_volumes as find_volumes
from .readers import load as load
from .volume import About as About
from .volume import SparseVoxels as SparseVoxels
from .volume import Volume as Volume
