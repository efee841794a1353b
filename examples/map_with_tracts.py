"""A thresholded map and tracts inside a glass brain.

python examples/map_with_tracts.py OUT.png [BRAIN MAP THRESHOLD TRACTS...]
"""

import sys
from pathlib import Path

import numpy as np

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *given = sys.argv[1:]
if given:
    brain, statistic, threshold = vv.load(given[0]), vv.load(given[1]), float(given[2])
    tracts = [vv.load_object(path, radius=0.8) for path in given[3:]]
else:  # the sample's brain, with two spots of opposite signs, and arcs between the hemispheres
    labels, threshold = vv.load(SAMPLES / "head_labels.nii.gz"), 3
    world = np.moveaxis(np.indices(labels.shape), 0, -1) @ labels.affine[:3, :3].T + labels.affine[:3, 3]
    is_brain = np.isin(labels.to_numpy(), (1, 2, 3, 5)) & (world[..., 2] > -40)  # without the spinal cord
    front, back = (np.exp(-np.square(world - (30, y, 55)).sum(axis=-1) / 200) for y in (35, -45))
    brain, statistic = (vv.Volume(values.astype("f4"), labels.affine) for values in (is_brain, 8 * (front - back)))
    x = np.linspace(-40, 40, 21)
    arcs = [np.column_stack([x, y * (1 + x**2 / 2000), 25 + x**2 / 60]) for y in range(-24, 25, 3)]
    tracts = [vv.Tubes(lines=arcs, radius=0.8, color="deepskyblue")]

picture = vv.render(
    [brain, statistic, *tracts],
    preset="glass",
    overlay_threshold=threshold,
    view="right",
    azimuth=25,
    elevation=20,
    annotate=["marker", "color-bar"],
    size=(1000, 800),
    samples=4,
)
picture.save(output)
