"""Small stand-ins for every file that the manual's samples name."""

import shutil
from pathlib import Path

import h5py
import nibabel
import numpy as np
import tifffile
import zarr
from dicom_files import LPS, enhanced, groups, item, save, slices
from object_files import write_gifti, write_mesh, write_tracts
from pydicom import uid
from small_scenes import write_panorama

import volview as vv
from volview.sample_data import FOLDER
from volview.scene.preset_files import save_preset

GRIDS = Path(__file__).parents[1] / "readers" / "grids"
OPACITY, COLORS = "4 100 0 400 1", "8 100 1 0 0 400 1 1 1"


def write_doc_files():
    """Into the working folder."""
    head = vv.load(FOLDER / "head_ct.nii.gz")
    ct, affine = head.to_numpy()[::8, ::8, ::8], head.affine @ np.diag([8, 8, 8, 1])
    bright, labels = (ct + 1000).astype("i2"), (ct > 300).astype("u1")
    for folder in ("scan", "ct", "other", "sub-02/ct"):
        save(Path(folder), slices(ct, LPS @ affine))
    for folder in ("pet", "t1", "sub-02/pet"):
        save(Path(folder), slices(bright, LPS @ affine, Modality="MR" if folder == "t1" else "PT"))
    for number, name in enumerate(["arterial", "TE 7.65", "FDG"], 1):
        save(Path("study"), slices(ct[::2, ::2, ::2], LPS @ affine, series=number, SeriesDescription=name))
    shutil.make_archive("study", "zip", "study")
    niftis = {
        "chest.nii.gz abdomen.nii.gz": ct,
        "t1.nii template.nii.gz sub-01/t1.nii.gz bids/sub-01/anat/sub-01_T1w.nii.gz": bright,
        "zmap.nii statistic.nii.gz": (ct / 200).astype("f4"),
        "labels.nii.gz organs.nii.gz other_labels.nii.gz sub-01/aseg.mgz": labels,
    }
    niftis |= {"imagesTr/head_1_0000.nii.gz": ct, "labelsTr/head_1.nii.gz predicted/head_1.nii.gz": labels}
    for names, voxels in niftis.items():
        for path in map(Path, names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            nibabel.save(nibabel.Nifti1Image(voxels, affine), path)
    _write_segments(labels, affine)
    _write_channels(bright)
    write_mesh(Path("implant.stl"))
    write_gifti(Path("cortex.surf.gii"))
    write_tracts(Path("tracts.tck"))
    Path("electrodes.csv").write_text("name,x,y,z\nA1,0,0,0\nA2,5,0,0\n")
    Path("landmarks.fcsv").write_text("Middle,0,0,0\n")
    vv.save_markups([vv.Curve(points=[(0, 0, -20), (5, 0, 0), (0, 0, 20)])], "aorta.mrk.json")
    tifffile.imwrite("nuclei.tif", bright.T)
    with h5py.File("ocean.nc", "w") as file:
        file["temperature"], file["salinity"] = ct.T, bright.T
    np.save("density.npy", np.exp(ct / 300))
    shutil.copytree("embryo.ome.zarr", "rock.ome.zarr")
    np.resize(ct, 256 * 256 * 109).astype(">u2").tofile("head.raw")
    shutil.copytree(FOLDER, "sample_data", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    Path("cache").mkdir()
    for grid in GRIDS.glob("puff_*.vdb"):
        shutil.copy(grid, "cache")
    shutil.copy(GRIDS / "stream.vdb", "explosion.vdb")
    _write_looks(vv.Layer(volume=vv.Volume(ct, affine)))


def _write_segments(labels, affine):
    sizes = " ".join(map(str, labels.shape))
    header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {sizes}\nencoding: raw\nspacings: 8 8 8\n"
    segment = "Segment0_Name:=liver\nSegment0_LabelValue:=1\nSegment0_Layer:=0\n\n"
    Path("organs.seg.nrrd").write_bytes((header + segment).encode() + labels.tobytes("F"))
    depth = range(labels.shape[2])
    frames = [groups(LPS @ affine, k, SegmentIdentificationSequence={"ReferencedSegmentNumber": 1}) for k in depth]
    tags = {"SOPClassUID": uid.SegmentationStorage, "Modality": "SEG", "SegmentationType": "FRACTIONAL"}
    segments = [item(SegmentNumber=1, SegmentLabel="tumour")]
    save(Path("seg"), [enhanced(255 * labels.T, LPS @ affine, frames, SegmentSequence=segments, **tags)])
    next(Path("seg").iterdir()).rename("tumour.dcm")


def _write_channels(voxels):
    axes = [{"name": "c", "type": "channel"}, *({"name": name, "type": "space"} for name in "zyx")]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1, 1]}]}
    channels = [{"label": "DAPI"}, {"label": "GFP"}]
    ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}], "omero": {"channels": channels}}
    zarr.create_group("embryo.ome.zarr", attributes={"ome": ome}).create_array("0", data=np.stack([voxels.T] * 2))


def _write_looks(layer):
    vv.Scene(layers=[layer]).save("look.json")
    save_preset(layer, "My liver")
    Path("bones.vp").write_text("\n".join(["1", "1", "0.9", "0.1", "0.2", "10", OPACITY, "0", COLORS]))
    entry = f'<VolumeProperty name="CT-Cardiac" scalarOpacity="{OPACITY}" colorTransfer="{COLORS}"/>'
    Path("presets.xml").write_text(f"<MRML>{entry}</MRML>")
    write_panorama(Path("studio.hdr"), np.ones((2, 4, 3), np.float32))
