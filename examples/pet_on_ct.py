"""PET on a CT without its table.

python examples/pet_on_ct.py OUT.png [CT PET]
"""

import sys
from pathlib import Path

import volview as vv

SAMPLES = Path(__file__).parents[1] / "sample_data"

output, *scans = sys.argv[1:]
ct, pet = map(vv.load, scans or [SAMPLES / "head_ct.nii.gz", SAMPLES / "head_pet.nii.gz"])

bones = vv.Layer.from_preset(ct, "ct-bone", remove_table=True)
# A longer unit thins the bone, so that the uptake behind it shows.
bones = bones.replace(transfer=bones.transfer.replace(unit=6 * bones.transfer.unit))
layers = [bones, vv.Layer.from_preset(pet, "pet")]

scene = vv.Scene(layers=layers, camera=vv.framed_camera(layers, aspect=0.75, azimuth=20))
vv.render(scene, size=(750, 1000)).save(output)
