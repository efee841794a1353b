"""Nested surfaces of a signed field, such as an orbital, in a box with axes.

python examples/field_with_surfaces.py OUT.png [FIELD]
"""

import sys

import numpy as np

import volview as vv

output, *given = sys.argv[1:]
if given:
    field = vv.load(given[0])
else:  # hydrogen's 3d orbital, whose lengths are in Bohr radii
    x, y, z = np.meshgrid(*[np.linspace(-22, 22, 89)] * 3, indexing="ij")
    orbital = (2 * z**2 - x**2 - y**2) * np.exp(-np.sqrt(x**2 + y**2 + z**2) / 3)
    field = vv.Volume(orbital, spacing=0.5 * 0.0529, unit="nm")

peak = np.abs(field.to_numpy()).max()
picture = vv.render(
    field,
    mode="iso",
    level=[share * peak for share in (-0.4, -0.12, 0.12, 0.4)],
    level_colors=["tab:blue", ("tab:blue", 0.3), ("tab:red", 0.3), "tab:red"],
    azimuth=30,
    elevation=20,
    annotate=["box", "axes"],
    background="white",
    size=900,
    samples=4,
)
picture.save(output)
