"""Two segmentations as outlines, in the slices where they differ, under their Dice coefficient.

python examples/compare_segmentations.py OUT.png [SCAN TRUTH PREDICTION]
"""

import sys
from pathlib import Path

import numpy as np

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *given = sys.argv[1:]
if given:
    scan, truth, prediction = map(vv.load, given)
else:  # the sample's tumour, and a prediction that is 4 voxels off
    scan, labels = vv.load(SAMPLES / "head_ct.nii.gz"), vv.load(SAMPLES / "head_labels.nii.gz")
    tumour = labels.to_numpy() == 5
    truth, prediction = (vv.Volume(mask, labels.affine) for mask in (tumour, np.roll(tumour, 4, axis=0)))

title = f"Dice {vv.dice(truth, prediction):.2f}"
print(title)
figure = vv.render(
    [scan, truth, prediction],
    overlay_kind="labels",
    outlines=["Truth", "Prediction"],
    mosaic="axial",
    slices=6,
    title=title,
)
figure.save(output)
