"""A microscope's stack of two channels, with its labels, in 3D and in a slice.

python examples/channels_with_labels.py OUT.png [NUCLEI LABELS]
"""

import sys

import numpy as np
from scipy import ndimage

import volview as vv

output, *given = sys.argv[1:]
if given:
    nuclei, labels = (vv.load(path).to_numpy().T for path in given)  # as [z, y, x]
else:  # noisy balls
    random, seeds = np.random.default_rng(0), np.zeros((48, 160, 160), int)
    seeds[*random.integers((18, 16, 16), (30, 144, 144), (14, 3)).T] = range(1, 15)
    distance, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    labels = np.where(distance < 13, seeds[*nearest], 0)
    nuclei = random.poisson(2 + 40 * ndimage.gaussian_filter(1.0 * (labels > 0), 1.5))

# The second channel is the brightest spots of the first.
spots = ndimage.gaussian_filter(1.0 * nuclei, 1) - ndimage.gaussian_filter(1.0 * nuclei, 3)
stack = vv.Volume(np.stack([nuclei, spots.clip(0)], dtype="f4"), axes="czyx", spacing=(0.29, 0.26, 0.26), unit="um")

scene = vv.scene_of([stack, labels], overlay_kind="labels", colormap=["cyan", "magenta"])
vv.render(scene, sheet=["scene", "axial"], elevation=-35, annotate=["scale-bar", "color-bar"], size=600).save(output)
