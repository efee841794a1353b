"""A small volume in every format and encoding that volview reads, and where each keeps data under a checksum."""

import bz2
import gzip
import re
import shutil
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import mrcfile
import nibabel as nib
import numcodecs
import numpy as np
import tifffile
import zarr
from dicom_files import AXIAL, enhanced, groups, mosaic, noise, save, slices
from PIL import Image
from pydicom import uid
from science_files import copy_parrec, gzipped, write_afni, write_cube, write_hdf5, write_minc, write_netcdf, write_vtk
from stored_files import write_metaimage, write_nrrd
from zarr import codecs

GRIDS = Path(__file__).parents[1] / "readers" / "grids"
FRAMES = noise((17, 14, 6, 3), np.uint16, 10, 90)  # [i, j, k, t]; few values, so that every codec compresses them
VALUES = FRAMES[..., 0]
DATA = VALUES.tobytes("F")


def nowhere(data):
    return []


def everywhere(data):
    return range(len(data))


def after(mark):
    return lambda data: range(data.index(mark) + len(mark), len(data))


def in_zlib_streams(data):
    places = []
    for start in (match.start() for match in re.finditer(b"\x78[\x01\x5e\x9c\xda]", data)):
        with suppress(zlib.error):
            (stream := zlib.decompressobj()).decompress(data[start:])
            places += range(start, len(data) - len(stream.unused_data)) if stream.eof else []
    return places


def in_tar_headers(data):
    return [
        start + n for start in range(0, len(data), 512) if data.startswith(b"ustar", start + 257) for n in range(512)
    ]


def in_shard_index(data):
    return range(len(data) - 36, len(data))  # an offset and a length for each of two chunks, and their checksum


class Encoded(NamedTuple):
    write: Callable[[Path], Path]  # into an empty folder; it returns what to open
    checked: Callable[[bytes], object] = nowhere  # the places in a file of voxels that a checksum covers
    options: dict = {}  # noqa: RUF012


def _saved(name, save):
    def write(folder):
        save(folder / name)
        return folder / name

    return write


def _nifti(name, values=VALUES, kind=nib.Nifti1Image):
    return _saved(name, kind(values.astype(np.int16), AXIAL).to_filename)


def _nrrd(encoding, data, values=VALUES):
    return lambda folder: write_nrrd(
        folder / "a.nrrd", values, "spacings: 1 2 3\n" * (values.ndim == 3), encoding, data
    )


def _detached_nrrd(encoding, pack):
    def write(folder):
        for k, plane in enumerate(VALUES.T):
            (folder / f"{k}.data").write_bytes(pack(plane.tobytes()))
        return write_nrrd(folder / "a.nhdr", VALUES, "data file: %d.data 0 5 1", encoding, b"")

    return write


def _metaimage(data, header="", is_detached=False):
    def write(folder):
        stated = {"header": "ElementSpacing = 1 2 3\n" + header, "sizes": VALUES.shape, "element": "MET_USHORT"}
        if not is_detached:
            return write_metaimage(folder / "a.mha", data=data, **stated)
        (folder / "a.data").write_bytes(data)
        return write_metaimage(folder / "a.mhd", where="a.data", data=b"", **stated)

    return write


def _mrc(name, values=VALUES, compression=None):
    return _saved(name, lambda path: mrcfile.new(path, np.ascontiguousarray(values.T), compression).close())


def _tiff(values=VALUES, name="a.tif", **options):
    return _saved(name, lambda path: tifffile.imwrite(path, values.T, **options))


def _ome(**options):
    return _tiff(FRAMES, "a.ome.tif", metadata={"axes": "TZYX", "PhysicalSizeX": 2} | _OME_SIZES, **options)


def _ome_set(folder):
    names = [f"t{n}.ome.tif" for n in range(2)]
    data = "".join(
        f'<TiffData FirstT="{n}" PlaneCount="6"><UUID FileName="{name}">urn:uuid:{n}</UUID></TiffData>'
        for n, name in enumerate(names)
    )
    for n, name in enumerate(names):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{n}">'
            '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16" SizeX="17" SizeY="14" '
            f'SizeZ="6" SizeC="1" SizeT="2"><Channel ID="Channel:0" SamplesPerPixel="1"/>{data}</Pixels></Image></OME>'
        )
        tifffile.imwrite(folder / name, FRAMES[..., n].T, description=xml, metadata=None)
    return folder / names[0]


def _imagej(**options):
    return _tiff(
        FRAMES, imagej=True, resolution=(2, 2), metadata={"axes": "TZYX", "unit": "um", "spacing": 3}, **options
    )


def _appended_tiff(path):
    for plane in VALUES.T:
        tifffile.imwrite(path, plane, append=True)


def _libtiff(path):
    first, *rest = map(Image.fromarray, np.ascontiguousarray(VALUES.T))
    first.save(path, save_all=True, append_images=rest, compression="tiff_adobe_deflate")


def _pictures(suffix, **options):
    def write(folder):
        for k, plane in enumerate(np.ascontiguousarray(VALUES.T, np.uint8)):
            Image.fromarray(plane).save(folder / f"z{k}{suffix}", **options)
        return folder

    return write


def _zarr(version, compressors, **options):
    def write(path):
        axes = [{"name": name, "type": "space", "unit": "millimeter"} for name in "zyx"]
        dataset = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [3, 2, 1]}]}
        ome = {"multiscales": [{"axes": axes, "datasets": [dataset]}]}
        group = zarr.create_group(path, zarr_format=version, attributes={"ome": ome} if version == 3 else ome)
        with warnings.catch_warnings(action="ignore"):  # of codecs that are not in the specification
            array = group.create_array(
                "0", shape=VALUES.T.shape, dtype="<u2", chunks=(3, 14, 17), compressors=compressors, **options
            )
            array[...] = VALUES.T

    return _saved("a.zarr", write)


def _shards(compressors, index="end"):
    return _zarr(3, compressors, shards={"shape": (6, 14, 17), "index_location": index})


def _dicom(syntax=uid.ExplicitVRLittleEndian, is_enhanced=False):
    def write(folder):
        per_frame = [groups(AXIAL, k) for k in range(VALUES.shape[2])]
        datasets = [enhanced(list(VALUES.T), AXIAL, per_frame)] if is_enhanced else slices(VALUES)
        for dataset in datasets:
            if syntax.is_compressed:
                dataset.compress(syntax)
            dataset.file_meta.TransferSyntaxUID = syntax
        save(folder, datasets)
        return folder

    return write


def _gzipped_dicom(folder):
    for path in save(folder, slices(VALUES)):
        path.with_suffix(".dcm.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()
    return folder


def _archive(name, content=None, mode=None):
    def write(folder):
        (inner := folder / "in").mkdir()
        (content or _pictures(".bmp"))(inner)
        is_zip = name.endswith(".zip")
        with zipfile.ZipFile(folder / name, "w", mode) if is_zip else tarfile.open(folder / name, mode) as archive:
            for path in sorted(filter(Path.is_file, inner.rglob("*"))):
                (archive.write if is_zip else archive.add)(path, path.relative_to(folder))
        shutil.rmtree(inner)
        return folder / name

    return write


def _in(name, write, values=VALUES, **options):
    return lambda folder: write(folder / name, values, **options)


def _vtk(name, **settings):
    return _in(name, write_vtk, {"one": VALUES}, **settings)


def _grid(name):
    return lambda folder: Path(shutil.copy(GRIDS / name, folder))


def _sequence(folder):
    for number, name in enumerate(["blosc.vdb", "zip.vdb", "half.vdb", "mask_only.vdb"]):
        shutil.copy(GRIDS / name, folder / f"puff_{number}.vdb")
    return folder


_OME_SIZES = {"PhysicalSizeY": 3, "PhysicalSizeZ": 4}
_TEXT = "".join(" ".join(map(str, row)) + "\n" for row in VALUES.T.reshape(-1, 17)).encode()
_COMPRESSED = "CompressedData = True\n"
ENCODED = {
    "nifti": Encoded(_nifti("a.nii")),
    "nifti 4d": Encoded(_nifti("a.nii", FRAMES)),
    "nifti gzip": Encoded(_nifti("a.nii.gz"), everywhere),
    "nifti 4d gzip": Encoded(_nifti("a.nii.gz", FRAMES), everywhere),
    "nifti-2 5d gzip": Encoded(_nifti("a.nii.gz", FRAMES[..., None, :], nib.Nifti2Image), everywhere),
    "nifti pair": Encoded(_nifti("a.hdr", kind=nib.Nifti1Pair)),
    "nifti pair gzip": Encoded(_nifti("a.hdr.gz", FRAMES, nib.Nifti1Pair), everywhere),
    "analyze": Encoded(_nifti("a.hdr", kind=nib.AnalyzeImage)),
    "analyze 4d": Encoded(_nifti("a.img", FRAMES, nib.Spm2AnalyzeImage)),
    "mgh": Encoded(_nifti("a.mgh", kind=nib.MGHImage)),
    "mgz": Encoded(_nifti("a.mgz", kind=nib.MGHImage), everywhere),
    "mgz 4d": Encoded(_nifti("a.mgz", FRAMES, nib.MGHImage), everywhere),
    "nrrd": Encoded(_nrrd("raw", DATA)),
    "nrrd gzip": Encoded(_nrrd("gzip", gzip.compress(DATA)), after(b"\n\n")),
    "nrrd 4d gzip": Encoded(_nrrd("gzip", gzip.compress(FRAMES.tobytes("F")), FRAMES), after(b"\n\n")),
    "nrrd bzip2": Encoded(_nrrd("bzip2", bz2.compress(DATA)), after(b"\n\n")),
    "nrrd text": Encoded(_nrrd("text", _TEXT)),
    "nrrd hex": Encoded(_nrrd("hex", DATA.hex("\n", 35).encode() + b"\n")),
    "nrrd detached": Encoded(_detached_nrrd("raw", bytes)),
    "nrrd detached gzip": Encoded(_detached_nrrd("gzip", gzip.compress), everywhere),
    "metaimage": Encoded(_metaimage(DATA)),
    "metaimage at the end": Encoded(_metaimage(DATA, "HeaderSize = -1\n", is_detached=True)),
    "metaimage zlib": Encoded(_metaimage(zlib.compress(DATA), _COMPRESSED), after(b"LOCAL\n")),
    "metaimage text": Encoded(_metaimage(_TEXT, "BinaryData = False\n")),
    "metaimage detached zlib": Encoded(_metaimage(zlib.compress(DATA), _COMPRESSED, is_detached=True), everywhere),
    "mrc": Encoded(_mrc("a.mrc")),
    "mrc 4d gzip": Encoded(_mrc("a.mrc.gz", FRAMES, "gzip"), everywhere),
    "npy": Encoded(_saved("a.npy", lambda path: np.save(path, FRAMES))),
    "npz": Encoded(_saved("a.npz", lambda path: np.savez(path, one=VALUES, two=FRAMES)), everywhere),
    "npz deflated": Encoded(_saved("a.npz", lambda path: np.savez_compressed(path, VALUES)), everywhere),
    "raw": Encoded(
        _saved("a.raw", lambda path: path.write_bytes(DATA)), options={"shape": VALUES.shape, "dtype": "u2"}
    ),
    "tiff": Encoded(_tiff()),
    "tiff of plain pages": Encoded(_tiff(metadata=None)),
    "tiff appended": Encoded(_saved("a.tif", _appended_tiff)),
    "tiff by libtiff": Encoded(_saved("a.tif", _libtiff), in_zlib_streams),
    "bigtiff tiles": Encoded(_tiff(bigtiff=True, tile=(16, 16))),
    "tiff deflate": Encoded(_tiff(compression="zlib", predictor=True, rowsperstrip=5), in_zlib_streams),
    **{f"tiff {name}": Encoded(_tiff(compression=name)) for name in ("lzw", "packbits", "zstd", "lzma", "jpeg2000")},
    "tiff jpeg": Encoded(_tiff(VALUES.astype(np.uint8), compression="jpeg")),
    "imagej": Encoded(_imagej()),
    "imagej with one header": Encoded(_imagej(truncate=True)),
    "imagej deflate": Encoded(_imagej(compression="zlib"), in_zlib_streams),
    "ome-tiff": Encoded(_ome()),
    "ome-tiff deflate": Encoded(_ome(compression="zlib", tile=(16, 16)), in_zlib_streams),
    "ome-tiff in two files": Encoded(_ome_set),
    "png slices": Encoded(_pictures(".png"), everywhere),
    "jpeg slices": Encoded(_pictures(".jpg")),
    "bmp slices": Encoded(_pictures(".bmp")),
    "tiff slices": Encoded(_pictures(".tif", compression="tiff_adobe_deflate"), in_zlib_streams),
    "zarr 2": Encoded(_zarr(2, None)),
    **{f"zarr 2 {name}": Encoded(_zarr(2, {"id": name})) for name in ("blosc", "zstd", "lz4")},
    **{f"zarr 2 {name}": Encoded(_zarr(2, {"id": name}), everywhere) for name in ("gzip", "zlib", "bz2", "lzma")},
    "zarr 2 blosc as a filter": Encoded(_zarr(2, None, filters=[numcodecs.Blosc()])),
    "zarr 3": Encoded(_zarr(3, None)),
    "zarr 3 blosc": Encoded(_zarr(3, codecs.BloscCodec())),
    "zarr 3 numcodecs blosc": Encoded(_zarr(3, {"name": "numcodecs.blosc", "configuration": {}})),
    "zarr 3 zstd": Encoded(_zarr(3, codecs.ZstdCodec())),
    "zarr 3 zstd with a checksum": Encoded(_zarr(3, codecs.ZstdCodec(checksum=True)), everywhere),
    "zarr 3 gzip": Encoded(_zarr(3, codecs.GzipCodec()), everywhere),
    "zarr 3 crc32c": Encoded(_zarr(3, [codecs.BloscCodec(), codecs.Crc32cCodec()]), everywhere),
    "zarr 3 shards": Encoded(_shards(None), in_shard_index),
    "zarr 3 shards of gzip": Encoded(_shards(codecs.GzipCodec()), everywhere),
    "zarr 3 shards, index first": Encoded(_shards(None, "start")),
    "zarr 3 shards of blosc, index first": Encoded(_shards(codecs.BloscCodec(), "start")),
    "afni": Encoded(lambda folder: write_afni(folder, FRAMES)),
    "afni gzip": Encoded(lambda folder: write_afni(folder, FRAMES, suffix=".BRIK.gz"), everywhere),
    "par/rec": Encoded(copy_parrec),
    "minc 1": Encoded(_in("a.mnc", write_minc)),
    "minc 1 gzip": Encoded(lambda folder: gzipped(write_minc(folder / "a.mnc", VALUES)), everywhere),
    "minc 2": Encoded(_in("a.mnc", write_minc, version=2), in_zlib_streams),
    "netcdf 3": Encoded(_in("a.nc", write_netcdf, VALUES.astype("i2"), form="NETCDF3_CLASSIC")),
    "netcdf 3 records": Encoded(_in("a.nc", write_netcdf, FRAMES.astype("f4"), form="NETCDF3_64BIT_OFFSET")),
    "netcdf 4": Encoded(_in("a.nc", write_netcdf, FRAMES, compression="zlib"), in_zlib_streams),
    "hdf5": Encoded(_in("a.h5", write_hdf5)),
    "hdf5 gzip": Encoded(_in("a.h5", write_hdf5, compression="gzip", chunks=(3, 7, 9)), in_zlib_streams),
    "vti": Encoded(_vtk("a.vti", EncodeAppendedData=False), in_zlib_streams),
    "vti raw": Encoded(_vtk("a.vti", EncodeAppendedData=False, CompressorType=0)),
    "vti base64": Encoded(_vtk("a.vti")),
    "vti text": Encoded(_vtk("a.vti", DataMode=0)),
    "vtk": Encoded(_vtk("a.vtk", FileType=2)),
    "vtk text": Encoded(_vtk("a.vtk")),
    "cube": Encoded(_in("a.cube", write_cube)),
    "zip": Encoded(_archive("a.zip", mode=zipfile.ZIP_STORED), everywhere),
    "zip deflated": Encoded(_archive("a.zip", mode=zipfile.ZIP_DEFLATED), everywhere),
    "zip of zarr": Encoded(_archive("a.zip", _zarr(2, None), zipfile.ZIP_STORED), everywhere),
    "zip of dicom": Encoded(_archive("a.zip", _dicom(), zipfile.ZIP_DEFLATED), everywhere),
    "tar": Encoded(_archive("a.tar", mode="w"), in_tar_headers),
    **{f"tar {end}": Encoded(_archive(f"a.tar.{end}", mode=f"w:{end}"), everywhere) for end in ("gz", "bz2", "xz")},
    "dicom": Encoded(_dicom()),
    "dicom gzip": Encoded(_gzipped_dicom),
    "dicom implicit": Encoded(_dicom(uid.ImplicitVRLittleEndian)),
    "dicom deflated": Encoded(_dicom(uid.DeflatedExplicitVRLittleEndian)),
    "dicom rle": Encoded(_dicom(uid.RLELossless)),
    "dicom enhanced": Encoded(_dicom(is_enhanced=True)),
    "dicom enhanced deflated": Encoded(_dicom(uid.DeflatedExplicitVRLittleEndian, is_enhanced=True)),
    "dicom enhanced rle": Encoded(_dicom(uid.RLELossless, is_enhanced=True)),
    "dicom mosaic": Encoded(lambda folder: save(folder, [mosaic(VALUES, AXIAL)])[0]),
    **{name: Encoded(_grid(name)) for name in ("blosc.vdb", "half.vdb", "mask_only.vdb", "stream.vdb", "blosc.nvdb")},
    **{name: Encoded(_grid(name), in_zlib_streams) for name in ("zip.vdb", "quantised.nvdb")},
    "vdb sequence": Encoded(_sequence),
}
