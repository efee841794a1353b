"""What is computed from a frame is computed once, belongs to the frame, and goes with it."""

import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest

import volview as vv
from volview.caching import DerivedData
from volview.fitting import windows
from volview.fitting.levels import surfaces_of
from volview.fitting.masking import masks_of
from volview.fitting.thresholds import clear_span
from volview.volume.labels import labels_in
from volview.volume.statistics import statistics_of


def ct(frames=3, **about):
    inside = np.linalg.norm(np.indices((32, 32, 32)) - 16, axis=0) < 12
    array = np.stack([np.where(inside, 40 + frame, -1000).astype("i2") for frame in range(frames)], axis=-1)
    return vv.Volume(array, np.diag([4, 4, 4, 1]), vv.About(units="HU", **about))


def derive_everything(volume, frame):
    layer = vv.Layer(volume=volume, frame=frame, remove_table=True, threshold=10, level=None)
    vv.framed_camera(layer, mode="mip")
    colors = windows.colors_in_window(layer, "xray")
    return colors, masks_of(layer, "minip"), surfaces_of(layer), clear_span(layer), labels_in(volume, frame)


def test_each_frame_that_is_held_keeps_its_statistics():
    volume = ct()
    first = [statistics_of(volume, frame) for frame in range(3)]
    assert [statistics_of(volume, frame) for frame in range(3)] == first
    assert [each.highest for each in first] == [40, 41, 42]


def test_asking_again_computes_nothing():
    volume = ct()
    with mock.patch.object(windows, "_brightest_means", wraps=windows._brightest_means) as slow:
        first, _, again = (derive_everything(volume, frame) for frame in (1, 2, 1))
    assert slow.call_count == 2
    assert again[0] is first[0]
    assert again[1:4] == first[1:4]  # masks are equal only if their volumes are the same objects
    assert again[4] is first[4]


def test_volumes_that_share_voxels_have_statistics_and_masks_of_their_own():
    volume = ct(1)
    plain = vv.Volume(volume.voxels(), volume.affine, vv.About(modality="MR"))
    larger = vv.Volume(volume.voxels(), np.diag([8, 8, 8, 1]), volume.about)
    assert [statistics_of(each).is_ct for each in (volume, plain, larger)] == [True, False, True]
    assert statistics_of(larger).extent == pytest.approx(2 * statistics_of(volume).extent)
    masks = [masks_of(vv.Layer(volume=each, remove_table=True), "mip")[0] for each in (volume, larger)]
    assert [mask.volume.spacing[0] for mask in masks] == [4, 8]


@pytest.mark.parametrize("frame", [0, 2])
def test_memory_is_freed_without_the_garbage_collector(frame):
    volume = ct()
    derive_everything(volume, frame)  # modules that are imported on the way may leave cycles of their own
    gc.disable()
    try:
        volume = ct()
        mask = derive_everything(volume, frame)[1][0].volume
        alive = [weakref.ref(each) for each in (volume, volume.voxels(frame), statistics_of(volume, frame), mask)]
        del volume, mask
        assert [each() for each in alive] == [None] * 4
    finally:
        gc.enable()


def test_derived_data_is_not_pickled():
    volume = ct()
    size = len(pickle.dumps(volume))
    colors = derive_everything(volume, 1)[0]
    assert len(pickle.dumps(volume)) == size
    np.testing.assert_array_equal(derive_everything(pickle.loads(pickle.dumps(volume)), 1)[0], colors)


@dataclass(frozen=True)
class Calling:
    name: object

    def build(self, function):
        return function()


def test_threads_share_one_build_and_wait_for_no_other():
    derived, started, finish = DerivedData(), threading.Event(), threading.Event()

    def slow():
        started.set()
        assert finish.wait(30)
        return object()

    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(derived.get, Calling("slow"), slow) for _ in range(4)]
        assert started.wait(30)
        assert derived.get(Calling("quick"), lambda: 1) == 1
        finish.set()
    assert len({future.result() for future in futures}) == 1


def test_a_failed_build_is_tried_again_and_none_is_a_result():
    derived = DerivedData()
    with pytest.raises(ZeroDivisionError):
        derived.get(Calling(0), lambda: 1 / 0)
    assert derived.get(Calling(0), lambda: None) is None
    assert derived.get(Calling(0), lambda: 1) is None


def test_the_result_that_was_used_longest_ago_goes_first():
    derived = DerivedData()
    for name in (*range(DerivedData.CAPACITY), 0, "more"):
        derived.get(Calling(name), lambda: "old")
    assert [derived.get(Calling(name), lambda: "new") for name in (0, 1)] == ["old", "new"]
