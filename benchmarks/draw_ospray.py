"""OSPRay 3 through its C interface, stepping by one voxel. OSPRAY_PREFIX is the folder that holds its lib/."""

import ctypes
import os
from ctypes import c_uint64, c_void_p
from functools import cache

import numpy as np
from cases import ANISOTROPY, BOUNCES, FOV, SAMPLES

# From OSPEnums.h.
TYPES = {"bool": 250, "int16": 3000, "int": 4000, "uint": 4500, "float": 6000, "float32": 6000, "vec3f": 6002,
         "box1f": 10000}  # fmt: skip
OBJECT = 0x8000000
OBJECTS = {"SharedData": 100, "GeometricModel": 104, "Geometry": 105, "Group": 106, "Instance": 108, "Light": 109,
           "TransferFunction": 113, "Volume": 114, "VolumetricModel": 115}  # fmt: skip
FLOAT_RGBA, COLOR, FINISHED = 3, 1, 100000

_types, _shared = {}, []


@cache
def _library():
    library = ctypes.CDLL(f"{os.environ['OSPRAY_PREFIX']}/lib/libospray.so", ctypes.RTLD_GLOBAL)
    if library.ospInit(None, None):
        raise RuntimeError("OSPRay did not start")
    return library


def call(name, *arguments):
    """Call a function of OSPRay's C interface, named without its `osp` prefix."""
    function = getattr(_library(), f"osp{name}")
    function.restype = c_void_p
    return c_void_p(function(*(each.encode() if isinstance(each, str) else each for each in arguments)))


def commit(handle, **parameters):
    """Set an object's parameters and commit it. Each is a handle, or a pair of a type's name and a value."""
    for name, value in parameters.items():
        if isinstance(value, c_void_p):
            call("SetParam", handle, name, _types[value.value], ctypes.byref(value))
        else:
            array = np.array(value[1], "f4" if "f" in value[0] else "i4")
            call("SetParam", handle, name, TYPES[value[0]], c_void_p(array.ctypes.data))
    call("Commit", handle)
    return handle


def new(kind, *arguments, **parameters):
    """Create and commit an OSPRay object."""
    handle = call(f"New{kind}", *arguments)
    _types[handle.value] = OBJECT + OBJECTS.get(kind, 0)
    return commit(handle, **parameters)


def data(array, kind, shape):
    """Share an array with OSPRay, and keep it alive."""
    _shared.append(array)
    sizes_and_strides = [c_uint64(number) for size in (*shape, 1, 1)[:3] for number in (size, 0)]
    return new("SharedData", c_void_p(array.ctypes.data), kind, *sizes_and_strides, None, None)


def listed(handle):
    """Return an OSPRay array that holds one object."""
    return data(np.array([handle.value], "u8"), _types[handle.value], (1,))


def _group(case, mode):
    voxels = data(case.voxels.ravel("F"), TYPES[case.voxels.dtype.name], case.voxels.shape)
    volume = new("Volume", "structuredRegular", gridSpacing=("vec3f", case.spacing), data=voxels)
    if mode == "iso":
        surface = new("Geometry", "isosurface", volume=volume, isovalue=("float", case.level))
        return new("Group", geometry=listed(new("GeometricModel", surface)))
    ends = case.points[[0, -1], 0]
    table = case.classify(np.linspace(*ends, 256))
    rgb, extinction = table[:, :3], -np.log1p(-table[:, 3])
    if mode == "cinematic":
        rgb = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    transfer = new(
        "TransferFunction",
        "piecewiseLinear",
        value=("box1f", ends),
        color=data(rgb.astype("f4"), TYPES["vec3f"], (256,)),
        opacity=data((extinction / extinction.max()).astype("f4"), TYPES["float"], (256,)),
    )
    model = new(
        "VolumetricModel",
        volume,
        transferFunction=transfer,
        densityScale=("float", extinction.max()),
        anisotropy=("float", ANISOTROPY),
        gradientShadingScale=("float", mode == "shaded"),
    )
    return new("Group", volume=listed(model))


def drawer(case, mode):
    """Return a function that draws the case from an azimuth."""
    sky = new("Light", "ambient", visible=("bool", 0))
    world = new("World", instance=listed(new("Instance", _group(case, mode))), light=listed(sky))
    if mode == "cinematic":
        limits = {"maxPathLength": ("int", BOUNCES + 1), "maxScatteringEvents": ("int", BOUNCES)}
        renderer = new("Renderer", "pathtracer", pixelSamples=("int", SAMPLES), pixelFilter=("uint", 1), **limits)
    else:  # the lightest renderer that draws volumes
        renderer = new("Renderer", "ao", aoSamples=("int", 0), volumeSamplingRate=("float", 1))
    camera = new("Camera", "perspective", fovy=("float", FOV))
    frame = new("FrameBuffer", case.size, case.size, FLOAT_RGBA, COLOR)

    def draw(azimuth, upright=1):
        """Return the picture. `upright=-1` renders it upside down and turns it back, for independent noise."""
        position, target, up = case.camera(azimuth)
        commit(camera, position=("vec3f", position), direction=("vec3f", target - position), up=("vec3f", up * upright))
        call("Wait", call("RenderFrame", frame, renderer, camera, world), FINISHED)
        mapped = call("MapFrameBuffer", frame, COLOR)
        floats = np.ctypeslib.as_array(ctypes.cast(mapped, ctypes.POINTER(ctypes.c_float)), (case.size, case.size, 4))
        image = floats[::-1, :, :3].copy()
        call("UnmapFrameBuffer", mapped, frame)
        return image[::upright, ::upright]

    return draw
