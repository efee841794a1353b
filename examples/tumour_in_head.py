"""A tumour's labels standing out of a head that is clipped through it.

python examples/tumour_in_head.py OUT.png [SCAN LABELS]
"""

import sys
from pathlib import Path

import numpy as np

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *scans = sys.argv[1:]
head, labels = map(vv.load, scans or [SAMPLES / "head_ct.nii.gz", SAMPLES / "head_labels.nii.gz"])

values = labels.to_numpy()
label = int(values.max())
centre = (labels.affine @ [*np.argwhere(values == label).mean(axis=0), 1])[:3]
tumour = vv.LabelLayer(volume=labels, colors={label: (0.3, 0.85, 0.4, 0.95)}, names={label: "Tumour"})

# The plane belongs to the scan alone, so the tumour stays whole.
below = vv.Plane(point=centre, normal=(0, 0, -1))
scan = vv.Layer.from_preset(head, "mr" if scans else "ct-skin", clip=[below])

scene = vv.Scene(
    layers=[scan, tumour],
    camera=vv.framed_camera(scan, azimuth=20, elevation=50),
    occlusion=0.8,
    annotations=vv.Annotations(legend=True, letters=True),
)
vv.render(scene, size=(900, 900)).save(output)
