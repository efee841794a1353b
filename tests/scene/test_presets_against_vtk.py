import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
from vtkmodules.vtkRenderingCore import vtkColorTransferFunction

import volview as vv
from volview.scene.preset_files import export_preset

VOLUME = vv.Volume(np.zeros((2, 2, 2)))
PLACES = [-200, -50, 0, 130, 400, 900]
VALUES = np.linspace(-300, 1000, 997) + 0.123


def imported(path, document):
    path.write_text(json.dumps(document))
    return vv.Layer.from_preset(VOLUME, path).transfer


def vtk_rgba(opacity, colors, space="RGB", wrap=False):
    alpha, rgb = vtkPiecewiseFunction(), vtkColorTransferFunction(hsv_wrap=wrap)
    getattr(rgb, f"SetColorSpaceTo{space}")()
    for point in opacity:
        alpha.AddPoint(*point)
    for point in colors:
        rgb.AddRGBPoint(*point)
    return np.array([(*rgb.GetColor(value), alpha.GetValue(value)) for value in VALUES])


@pytest.mark.parametrize("seed", range(6))
def test_midpoint_and_sharpness(tmp_path, seed):
    random = np.random.default_rng(seed)

    def nodes(channels):
        shapes = random.uniform(0.1, 0.9, 6), random.permutation([0, 0.005, 0.2, 0.5, 0.9, 1])
        return np.column_stack([PLACES, random.random((6, channels)), *shapes]).tolist()

    opacity, colors = nodes(1), nodes(3)
    component = {
        "scalarOpacity": {"points": [{"x": x, "y": y, "midpoint": m, "sharpness": s} for x, y, m, s in opacity]},
        "rgbTransferFunction": {
            "points": [{"x": x, "color": c, "midpoint": m, "sharpness": s} for x, *c, m, s in colors]
        },
    }
    transfer = imported(tmp_path / "a.vp.json", {"volumeProperties": [{"components": [component]}]})
    np.testing.assert_allclose(transfer.rgba(VALUES), vtk_rgba(opacity, colors), atol=0.004)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("space", "wrap"),
    [("RGB", False), ("HSV", False), ("HSV", True), ("Lab", False), ("Diverging", False), ("Step", False)],
)
def test_colour_spaces(tmp_path, space, wrap, seed):
    colors = np.column_stack([PLACES, np.random.default_rng(seed).random((6, 3))])
    colors[seed + 1, 1:] = (0, 1, 0.5, 0.9)[seed]  # greys have no hue
    opacity = [(-200, 0, 0.3, 0.4), (900, 1, 0.5, 0)]
    lists = {"RGBPoints": colors.ravel().tolist(), "Points": np.ravel(opacity).tolist()}
    transfer = imported(tmp_path / "a.json", [{"ColorSpace": space, "HSVWrap": wrap, **lists}])
    np.testing.assert_allclose(transfer.rgba(VALUES), vtk_rgba(opacity, colors, space, wrap), atol=0.006)


def test_vtk_keeps_both_sides_of_an_exported_step(tmp_path):
    points = [(0, 1, 0, 0, 0), (130, 0, 1, 0, 0.2), (130, 0, 0, 1, 0.6), (400, 1, 1, 1, 0.8)]
    layer = vv.Layer(volume=VOLUME, transfer=vv.TransferFunction(points=points))
    export_preset(layer, tmp_path / "a.vp.json")
    component = json.loads((tmp_path / "a.vp.json").read_text())["volumeProperties"][0]["components"][0]
    opacity = [(point["x"], point["y"]) for point in component["scalarOpacity"]["points"]]
    colors = [(point["x"], *point["color"]) for point in component["rgbTransferFunction"]["points"]]
    np.testing.assert_allclose(vtk_rgba(opacity, colors), layer.transfer.rgba(VALUES), atol=1e-6)


SPACING = (1.5, 2, 2.5)
PLAIN = {
    "shade": 0, "diffuse": 0.8, "ambient": 0.2, "specular": 0.3, "power": 10,
    "opacity": [(100, 0), (500, 0.04), (700, 0.5)], "gradient": [(0, 1), (255, 1)],
    "colors": [(100, 0.2, 0.4, 1), (500, 1, 0.3, 0.2), (800, 1, 1, 0.8)],
    "spacing": SPACING, "size": 192, "gpu": False,
    "camera": {"position": (90, -200, 120), "target": (47, 47, 47), "up": (0, 0, 1), "height": 90},
}  # fmt: skip
FADED = PLAIN | {"gradient": [(0, 0), (240, 1)]}
CASES = {
    "unshaded": PLAIN,
    "shaded": PLAIN | {"shade": 1},
    "gradient": FADED,
    "gpu-unshaded": PLAIN | {"gpu": True},
    "gpu-gradient": FADED | {"gpu": True},
}


@pytest.fixture(scope="module")
def vtk_pictures(tmp_path_factory, display):
    folder = tmp_path_factory.mktemp("vtk")
    world = np.moveaxis(np.mgrid[:64, :48, :38], 0, -1) * SPACING
    blobs = [np.exp(-((world - centre) ** 2).sum(axis=-1) / size**2) for centre, size in [(42, 20), ((62, 45, 62), 13)]]
    np.save(folder / "voxels.npy", np.rint(1000 * sum(blobs)).astype(np.uint16))
    (folder / "cases.json").write_text(json.dumps(CASES))
    subprocess.run([sys.executable, find_spec("vtk_picture").origin, folder], check=True, timeout=120)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_an_imported_preset_looks_as_it_does_in_vtk(vtk_pictures, renderer, display, name):
    case = CASES[name]
    lines = [1, *(case[key] for key in ("shade", "diffuse", "ambient", "specular", "power"))]
    lines += [
        " ".join(map(str, [np.size(case[key]), *np.ravel(case[key])])) for key in ("opacity", "gradient", "colors")
    ]
    (vtk_pictures / "look.vp").write_text("\n".join(map(str, lines)))
    volume = vv.Volume(np.load(vtk_pictures / "voxels.npy"), np.diag([*SPACING, 1]))
    layer = vv.Layer.from_preset(volume, vtk_pictures / "look.vp")
    scene = vv.Scene(layers=[layer], camera=vv.Camera(**case["camera"]), mode="shaded")
    ours = 255 * renderer.render(scene, (case["size"],) * 2).raw[..., :3]
    theirs = np.load(vtk_pictures / f"{name}.npy")
    covered = theirs.max(axis=-1) > 10
    assert covered.mean() > 0.2
    # Of 255. The fixed-point mapper is itself about two levels from the GPU one.
    assert np.abs(ours - theirs)[covered].mean() < (2 if case["gpu"] else 4)
