"""Writes DICOM files from arrays `[i, j, k]` and RAS+ affines, by the standard and not by our reader."""

import struct
import warnings
import zlib

import numpy as np
import pydicom
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate

import volview as vv

LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
# Unequal edges, turned about two axes, far from the origin.
OBLIQUE = np.array([[0.48, -0.6, 0.72, 40], [0.64, 0.45, 0.96, -700], [-0.6, 0, 1.6, 130], [0, 0, 0, 1]])
AXIAL = np.array([[-0.5, 0, 0, 10], [0, -0.75, 0, 20], [0, 0, 2, 30], [0, 0, 0, 1.0]])
PATIENT = {"PatientName": "Quixote^Alonso", "PatientID": "ID77123", "PatientBirthDate": "19470929"}
UNPLACED = dict.fromkeys(("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "SliceThickness"))
DEFLATED_FRAMES, UNCOMPRESSED_FRAMES = uid.UID("1.2.840.10008.1.2.8.1"), uid.UID("1.2.840.10008.1.2.1.98")


def noise(shape=(6, 5, 4), dtype=np.int16, low=0, high=1000, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def decimals(numbers):
    return [f"{number:.9g}" for number in numbers]


def placement(affine, k):
    lps = LPS @ affine
    across, down, between = np.linalg.norm(lps[:3, :3], axis=0)
    return {
        "ImagePositionPatient": decimals((lps @ [0, 0, k, 1])[:3]),
        "ImageOrientationPatient": decimals([*lps[:3, 0] / across, *lps[:3, 1] / down]),
        "PixelSpacing": decimals([down, across]),
        "SliceThickness": decimals([between])[0],
    }


def image(pixels, series=1, **attributes):
    """A CT image of `pixels[row, column]`; an attribute that is None is left out."""
    defaults = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": f"1.2.3.{series}",
        "SeriesNumber": series,
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "Rows": pixels.shape[0],
        "Columns": pixels.shape[1],
        "SamplesPerPixel": 3 if pixels.ndim == 3 else 1,
        "PlanarConfiguration": 0 if pixels.ndim == 3 else None,
        "PhotometricInterpretation": "RGB" if pixels.ndim == 3 else "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": 8 * pixels.itemsize,
        "HighBit": attributes.get("BitsStored", 8 * pixels.itemsize) - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": pixels.tobytes(),
    }
    dataset = item(**{key: value for key, value in (PATIENT | defaults | attributes).items() if value is not None})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def slices(voxels, affine=AXIAL, at=None, **attributes):
    """A file for each slice, at the indices `at`. An attribute may be a function of the slice's number."""
    at = range(voxels.shape[2]) if at is None else at
    return [
        image(
            voxels[:, :, n].swapaxes(0, 1),
            **placement(affine, k)
            | {"InstanceNumber": n + 1}
            | {key: value(n) if callable(value) else value for key, value in attributes.items()},
        )
        for n, k in enumerate(at)
    ]


def pet_slices(voxels, affine=AXIAL, **attributes):
    """In Bq/ml, of which 5,000 are an SUV of 1."""
    drug = item(RadiopharmaceuticalStartTime="090000", RadionuclideTotalDose=3.5e8, RadionuclideHalfLife=6586)
    tags = {"Modality": "PT", "Units": "BQML", "DecayCorrection": "ADMIN", "CorrectedImage": ["DECY", "ATTN"]}
    tags |= {"PatientWeight": 70, "RadiopharmaceuticalInformationSequence": [drug]}
    tags |= {"SeriesDate": "20200102", "SeriesTime": "100000"}
    tags |= {"AcquisitionDate": "20200102", "AcquisitionTime": "100000"}
    return slices(voxels, affine, **tags | attributes)


def save(folder, datasets):
    """Under names that have no suffix and say nothing of the order. Gives the paths in the data sets' order."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = len(list(folder.iterdir()))
    paths = [folder / f"IM{taken + n}" for n in np.random.default_rng(1).permutation(len(datasets))]
    for path, dataset in zip(paths, datasets, strict=True):
        if dataset.file_meta.TransferSyntaxUID != DEFLATED_FRAMES:  # which pydicom writes only when forced to
            pydicom.dcmwrite(path, dataset, enforce_file_format=True)
        else:
            dataset.preamble = bytes(128)
            pydicom.dcmwrite(path, dataset, implicit_vr=False, little_endian=True, force_encoding=True)
    return paths


def respell(paths, old, new):
    """Put bytes that pydicom would refuse to write in the place of as many others."""
    assert len(old) == len(new)
    for path in paths:
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))


def implicit(datasets):
    for dataset in datasets:
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    return datasets


def with_private(datasets, *elements):
    """Add elements of a number, a value representation and a value, which may be a function of the file's number."""
    for n, dataset in enumerate(datasets):
        for number, vr, value in elements:
            dataset.add_new(number, vr, value(n) if callable(value) else value)
    return datasets


def compress(dataset, syntax, frames, **layout):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame) for frame in frames], **layout)
    dataset["PixelData"].VR = "OB"
    dataset["PixelData"].is_undefined_length = True
    return dataset


def deflated(content):
    return zlib.compress(content, wbits=-zlib.MAX_WBITS)


def table(first, entries, bits=16):
    """An item of a modality or VOI lookup table."""
    lookup = item()
    lookup.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries), first, bits])
    lookup.add_new("LUTData", "OW", np.array(entries, "<u2" if bits > 8 else "u1").tobytes())
    return lookup


def mapping(slope=None, intercept=0, unit="ms", first=0, last=32767, entries=None):
    """An item of a real-world value mapping: a line, or a table of `entries`."""
    line = {"RealWorldValueSlope": slope, "RealWorldValueIntercept": intercept}
    mapped = item(
        MeasurementUnitsCodeSequence=[item(CodeValue=unit, CodingSchemeDesignator="UCUM", CodeMeaning=unit)],
        **{"RealWorldValueLUTData": entries} if entries else line,
    )
    last = first + len(entries) - 1 if entries else last
    for keyword, end in (("RealWorldValueFirstValueMapped", first), ("RealWorldValueLastValueMapped", last)):
        mapped.add_new(keyword, "SS" if first < 0 else "US", end)
    return mapped


def load_noted(path, **options):
    """Load a volume whose notes the test looks at, in place of the warnings that repeat them."""
    with warnings.catch_warnings(action="ignore", category=vv.VolviewWarning):
        return vv.load(path, **options)


def notes_of(volume, kind=str):
    return " | ".join(note for note in volume.about.notes if isinstance(note, kind))


def groups(affine, k, **sequences):
    """The functional groups of one frame."""
    placed = placement(affine, k)
    return item(
        PlanePositionSequence=[item(ImagePositionPatient=placed["ImagePositionPatient"])],
        **{keyword: [item(**attributes)] for keyword, attributes in sequences.items()},
    )


def enhanced(pictures, affine, per_frame, **attributes):
    placed = placement(affine, 0)
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=placed["ImageOrientationPatient"])],
        PixelMeasuresSequence=[item(PixelSpacing=placed["PixelSpacing"], SliceThickness=placed["SliceThickness"])],
    )
    defaults = {
        "SOPClassUID": uid.EnhancedMRImageStorage,
        "Modality": "MR",
        "NumberOfFrames": len(pictures),
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": per_frame,
        "PixelData": np.stack(pictures).tobytes(),
    }
    return image(pictures[0], **defaults | attributes)


def mosaic(voxels, affine, csa=True):
    """Siemens' layout, whose position is that of a picture of the mosaic's size centred on the first slice."""
    columns, rows, count = voxels.shape
    side = int(np.ceil(count**0.5))
    tiles = np.zeros((side * side, rows, columns), voxels.dtype)
    tiles[:count] = voxels.T
    picture = tiles.reshape(side, side, rows, columns).swapaxes(1, 2).reshape(side * rows, side * columns)
    shifted = affine.copy()
    shifted[:, 3] = affine @ [-(side - 1) * columns / 2, -(side - 1) * rows / 2, 0, 1]
    step = (LPS @ affine)[:3, 2]
    dataset = image(
        picture,
        **placement(shifted, 0) | {"SliceThickness": 1, "SpacingBetweenSlices": decimals([np.linalg.norm(step)])[0]},
        Modality="MR",
        ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"],
    )
    if csa:
        fields = [
            (b"NumberOfImagesInMosaic", b"US", [count]),
            (b"SliceNormalVector", b"FD", step / np.linalg.norm(step)),
        ]
        header = b"SV10\4\3\2\1" + struct.pack("<2I", len(fields), 77)
        for name, vr, values in fields:
            header += struct.pack("<64si4s3i", name, len(values), vr, 0, len(values), 77)
            header += b"".join(struct.pack("<4i16s", 16, 16, 77, 16, text.encode()) for text in decimals(values))
        dataset.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    return dataset


def assert_in_place(volume, voxels, affine, frame=0, atol=1e-2):
    """Each voxel is found at its own point in the world, whichever way the volume's axes run."""
    points = np.moveaxis(np.indices(voxels.shape), 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    np.testing.assert_allclose(volume.sample(points, frame), voxels, atol=atol * max(np.ptp(voxels), 1) / 10)
