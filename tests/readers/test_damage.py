"""In no format does a truncated file, or a flipped bit under a checksum, change a volume without a word."""

import warnings

import numpy as np
import pytest
from encoded_files import ENCODED, nowhere

import volview as vv
from volview.errors import DamageWarning
from volview.volume import budget

RANDOM_CUTS, FLIPS = 6, 16
HEADERS = (".HEAD", ".nhdr", ".mhd", ".json", ".zarray", ".zattrs", ".zgroup")  # beside the files that hold the voxels


@pytest.fixture(params=["held", "streamed"])
def random(request, monkeypatch):
    """Return the generator of the damage. It differs between volumes that are in memory and those that are streamed."""
    if request.param == "streamed":
        monkeypatch.setattr(budget, "WITH_BRICKS", 1e30)  # so that even these small volumes do not fit
    return np.random.default_rng(list(request.param.encode()))


def read_all(path, options):
    """Return the affine and values of each frame of each volume, and the warnings that reading them gives."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        volumes = [source.load() for source in vv.find_volumes(path, **options)]
        frames = [(each.frame_affine(n), each.to_numpy(n)) for each in volumes for n in range(each.frames)]
    content = [(affine.tobytes(), values.shape, values.astype(float).tobytes()) for affine, values in frames]
    return content, {(each.category, str(each.message)) for each in caught}


def silent_changes(name, folder, damage):
    """Return the names of the copies from `damage(file)` that load as something else with no warning or error."""
    write, _, options = ENCODED[name]
    path = write(folder)
    intact, usual = read_all(path, options)
    assert not any(issubclass(category, DamageWarning) for category, _ in usual)
    # A batch marks a scan as damaged only if it gives a DamageWarning.
    silent, tried = [], 0
    for file, called, data in damage(sorted(each for each in folder.rglob("*") if each.is_file())):
        whole, tried = file.read_bytes(), tried + 1
        file.write_bytes(data)
        try:
            content, told = read_all(path, options)
            if content != intact and not any(issubclass(category, DamageWarning) for category, _ in told - usual):
                silent.append(f"{file.relative_to(folder)} {called}")
        except vv.VolviewError as error:
            assert "\n" not in str(error)  # noqa: PT017
        file.write_bytes(whole)
    assert tried
    return silent


def some_of(files):
    """Return the first and the last file of each kind, such as slices, which is enough to test."""
    kinds = [file.suffix if file.suffix[1:].isalpha() else file.name * file.name.startswith(".") for file in files]
    runs = [[file for file, kind in zip(files, kinds, strict=True) if kind == each] for each in dict.fromkeys(kinds)]
    return [file for run in runs for file in dict.fromkeys([run[0], run[-1]])]


@pytest.mark.parametrize("name", ENCODED)
def test_a_truncated_file_changes_nothing_silently(tmp_path, random, name):
    def cuts(files):
        for file in some_of(files):
            data = file.read_bytes()
            # Transfers stop after whole blocks, and formats keep their checksums and directories at the end.
            blocks = random.permutation(range(512, len(data), 512))[:RANDOM_CUTS]
            for size in {
                0,
                len(data) - 1,
                len(data) - 2,
                len(data) - 8,
                *blocks,
                *random.integers(len(data), size=RANDOM_CUTS),
            }:
                yield file, f"cut to {size} of {len(data)} bytes", data[: max(size, 0)]

    assert silent_changes(name, tmp_path, cuts) == []


@pytest.mark.parametrize("name", [name for name, each in ENCODED.items() if each.checked is not nowhere])
def test_a_flipped_bit_under_a_checksum_changes_nothing_silently(tmp_path, random, name):
    def flips(files):
        for file in some_of([file for file in files if not file.name.endswith(HEADERS)]):
            data = file.read_bytes()
            for place in random.choice(ENCODED[name].checked(data), FLIPS):
                flipped, bit = bytearray(data), random.integers(8)
                flipped[place] ^= 1 << bit
                yield file, f"with bit {bit} of byte {place} flipped", flipped

    assert silent_changes(name, tmp_path, flips) == []
