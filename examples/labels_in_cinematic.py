"""Labels, such as the lumens of an aorta, path-traced in front of the back half of their scan.

python examples/labels_in_cinematic.py OUT.png [CT LABELS]
"""

import sys
from pathlib import Path

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *scans = sys.argv[1:]
ct, labels = map(vv.load, scans or [SAMPLES / "head_ct.nii.gz", SAMPLES / "head_labels.nii.gz"])

organs = vv.LabelLayer(volume=labels, roughness=0.45)
camera = vv.framed_camera([vv.Layer(volume=ct), organs], "left", azimuth=-15, elevation=10)

# The scan loses its near half, and all that the labels stand for.
far_half = vv.Plane(point=organs.corners().mean(axis=0), normal=(1, 0, 0))
scan = vv.Layer.from_preset(ct, "ct-bone", clip=[far_half], masks=[vv.Mask(volume=labels, keeps=False)])

scene = vv.Scene(layers=[scan, organs], camera=camera, mode="cinematic")
vv.render(scene, size=(640, 640), samples=24).save(output)
