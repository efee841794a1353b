"""What a user would script without volview: SimpleITK reads a CT, VTK's CPU mapper shades it, Pillow saves it.

python benchmarks/vtk_script.py SCAN OUT.png SIDE
"""

import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk  # noqa: N813
from cases import LOOKS, Case
from draw_vtk import drawer
from PIL import Image

if __name__ == "__main__":
    scan, output, side = sys.argv[1:]
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(scan, recursive=True) if Path(scan).is_dir() else scan
    image = sitk.ReadImage(files, sitk.sitkInt16)
    case = Case(
        sitk.GetArrayViewFromImage(image).T, np.array(image.GetSpacing()), np.array(LOOKS["ct-bone"]), int(side)
    )
    Image.fromarray(drawer(case, "shaded")(75)).save(output)
