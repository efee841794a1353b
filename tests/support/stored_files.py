"""An uneven array, the text-headed files that hold it, and damage to any file."""

import tracemalloc
import warnings

import numpy as np

import volview as vv

RAMP = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6) * 3 - 20  # [i, j, k]


def write_nrrd(path, array=RAMP, header="", encoding="raw", data=None, endian="little"):
    names = {"float32": "float", "float64": "double"}
    text = (
        f"NRRD0005\n# a comment: with a colon\ntype: {names.get(array.dtype.name, array.dtype.name)}\n"
        f"dimension: {array.ndim}\nsizes: {' '.join(map(str, array.shape))}\nendian: {endian}\n"
        f"encoding: {encoding}\n{header}\n"
    )
    path.write_bytes(text.encode() + (array.tobytes("F") if data is None else data))
    return path


def write_metaimage(path, header="", where="LOCAL", data=None, sizes=RAMP.shape, element="MET_SHORT"):
    text = (
        f"ObjectType = Image\nNDims = {len(sizes)}\nDimSize = {' '.join(map(str, sizes))}\n"
        f"ElementType = {element}\n{header}ElementDataFile = {where}\n"
    )
    path.write_bytes(text.encode() + (RAMP.tobytes("F") if data is None else data))
    return path


def damaged_copies(data, count, seed=0):
    """Cut short, or with a few bytes changed: most often near the start, where the header is."""
    random = np.random.default_rng(seed)
    extremes = [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\0\0\0\x80", b"9999", b"-", b"nan", b"\n"]
    used = np.flatnonzero(np.frombuffer(data, np.uint8))  # a VDB file is mostly zeros
    for n in range(count):
        at = int(used[int(len(used) * random.random() ** 2)])
        patch = extremes[random.integers(len(extremes))] if n % 2 else random.bytes(1)
        yield data[:at] if n % 5 == 0 else data[:at] + patch + data[at + len(patch) :]


def refusals_under_damage(path, find, count=150):
    """How many damaged copies are refused. The rest must load; any other exception or large allocation fails."""
    refused = 0
    tracemalloc.start()
    try:
        for data in damaged_copies(path.read_bytes(), count):
            path.write_bytes(data)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", vv.VolviewWarning)
                try:
                    for source in find(path):
                        volume = source.load()
                        volume.voxels(volume.frames - 1)
                except vv.VolviewError:
                    refused += 1
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    return refused
