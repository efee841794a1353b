"""A matplotlib figure of a rendering, its depth, and a projection with a colour bar in the data's units.

python examples/matplotlib_figure.py OUT.png [SCAN]
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *given = sys.argv[1:]
scan = vv.load(given[0] if given else SAMPLES / "head_ct.nii.gz")

surface = vv.render(scan, azimuth=30, elevation=10, background="white", size=600)
projection = vv.render(scan, mode="mip", view="left", colormap="magma", size=600)

figure = Figure(figsize=(12, 3.8), layout="constrained")
left, middle, right = figure.subplots(1, 3, subplot_kw={"xticks": [], "yticks": []})
left.imshow(surface)
figure.colorbar(middle.imshow(surface.depth, cmap="viridis_r"), label=f"Depth ({scan.about.length_unit})")
right.imshow(projection)
figure.colorbar(projection.mappable(), ax=right, label=f"Greatest value {scan.about.units}")
figure.savefig(output)
