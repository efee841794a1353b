"""Render an array with VTK's ray casters: `python vtk_picture.py FOLDER`.

FOLDER holds voxels.npy and cases.json; each case gets a picture, as NAME.npy. It is a program of its own so that
VTK's OpenGL and Qt's never share a process.
"""

import json
import sys
from pathlib import Path

import numpy as np
import vtkmodules.vtkRenderingOpenGL2
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkRenderingCore import (
    vtkLight,
    vtkRenderer,
    vtkRenderWindow,
    vtkVolume,
    vtkVolumeProperty,
    vtkWindowToImageFilter,
)
from vtkmodules.vtkRenderingVolume import vtkFixedPointVolumeRayCastMapper, vtkGPUVolumeRayCastMapper


def volume_property(case):
    look = vtkVolumeProperty()
    look.SetInterpolationTypeToLinear()
    look.SetShade(case["shade"])
    look.SetDiffuse(case["diffuse"])
    look.SetAmbient(case["ambient"])
    look.SetSpecular(case["specular"])
    look.SetSpecularPower(case["power"])
    functions = look.GetScalarOpacity(), look.GetGradientOpacity(), look.GetRGBTransferFunction()
    for function, key in zip(functions, ("opacity", "gradient", "colors"), strict=True):
        function.RemoveAllPoints()
        for point in case[key]:
            (function.AddRGBPoint if key == "colors" else function.AddPoint)(*point)
    return look


def picture(voxels, case):
    image = vtkImageData(dimensions=voxels.shape, spacing=case["spacing"])
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel("F"), deep=True))
    kind = vtkGPUVolumeRayCastMapper if case["gpu"] else vtkFixedPointVolumeRayCastMapper
    mapper = kind(auto_adjust_sample_distances=False, sample_distance=0.5)
    mapper.SetInputData(image)
    renderer, window = vtkRenderer(), vtkRenderWindow(size=(case["size"],) * 2, off_screen_rendering=True)
    renderer.AddVolume(vtkVolume(mapper=mapper, property=volume_property(case)))
    window.AddRenderer(renderer)
    light = vtkLight(ambient_color=(1, 1, 1))  # the fixed-point mapper has no ambient term without it
    light.SetLightTypeToHeadlight()
    renderer.AddLight(light)
    camera = renderer.GetActiveCamera()
    camera.SetPosition(case["camera"]["position"])
    camera.SetFocalPoint(case["camera"]["target"])
    camera.SetViewUp(case["camera"]["up"])
    camera.ParallelProjectionOn()
    camera.SetParallelScale(case["camera"]["height"] / 2)
    renderer.ResetCameraClippingRange()
    window.Render()
    grab = vtkWindowToImageFilter(input=window, read_front_buffer=False)
    grab.Update()
    return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(case["size"], -1, 3)[::-1]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        np.save(folder / f"{name}.npy", picture(np.load(folder / "voxels.npy"), case))
