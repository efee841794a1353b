"""VTK's GPU ray caster, set up as its CPU one is."""

from functools import partial

import draw_vtk
from vtkmodules.vtkRenderingVolume import vtkGPUVolumeRayCastMapper

drawer = partial(draw_vtk.drawer, mapper_class=vtkGPUVolumeRayCastMapper)
