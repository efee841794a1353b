import numpy as np
import pytest
from phantom_scan import AFFINE, BONE, BONE_RADIUS, IN_BONE, phantom
from viewport_driver import ManualLoop

import volview as vv
from volview.interaction.document import Document
from volview.interaction.removals import removals_in
from volview.interaction.scheduling.worker import Worker
from volview.interaction.selection import Selection
from volview.interaction.tools import Select

OTHER_BONE, VOXEL = (-14, 0, 18), 12
BONES = np.count_nonzero(phantom() == 1000)
FIRST = np.count_nonzero(phantom()[20:] == 1000)


class User:
    def __init__(self, **fields):
        self.document = Document(vv.scene_of(vv.Volume(phantom(), AFFINE), **fields))
        self.worker, self.errors = Worker(ManualLoop()), []
        self.selection = Selection(self.document, self.worker)
        for each in (self.document, self.worker):
            each.failed.connect(self.errors.append)

    def __getattr__(self, name):
        def act(*arguments, **keywords):
            getattr(self.selection, name)(*arguments, **keywords)
            self.worker.loop.run_until(lambda: self.worker.is_idle)

        return act


def test_the_preview_follows_the_range_and_undo_brings_back_its_settings():
    user = User()
    before, selection = user.document.scene, user.selection
    user.click(tuple(BONE))
    assert selection.size == pytest.approx(FIRST * VOXEL)
    found = selection.recipe
    assert 40 < found.low < 1000 <= found.high
    for low, is_final in ((500, False), (100, False), (0, True)):
        user.adjust(is_final, low=low)
    assert selection.size >= np.count_nonzero(phantom() > 0) * VOXEL * 0.999
    user.document.undo()
    assert (selection.recipe, selection.size) == (found, pytest.approx(FIRST * VOXEL))
    user.document.undo()
    assert (user.document.scene, selection.layer, user.errors) == (before, None, [])


def test_a_range_that_misses_the_seed_is_reported_and_keeps_the_preview():
    user = User()
    user.click(tuple(BONE))
    before, recipe = user.document.scene, user.selection.recipe
    user.adjust(high=900)
    assert "value at the seed, 1000, is outside the range" in user.errors.pop()
    assert (user.document.scene, user.selection.recipe, user.selection.is_busy) == (before, recipe, False)
    user.click((0, 0, 900))
    assert "outside the scan" in user.errors.pop()


@pytest.mark.parametrize(("adds", "count"), [(False, BONES - FIRST), (True, BONES)])
def test_a_further_click_starts_anew_or_adds(adds, count):
    user = User()
    user.set_option("adds", adds)
    user.click(tuple(BONE))
    user.click(OTHER_BONE)
    assert (user.selection.size, len(user.document.scene.layers)) == (pytest.approx(count * VOXEL), 2)


def test_a_threshold_takes_every_voxel_in_the_range():
    user = User()
    user.set_option("grows", False)
    user.adjust(low=500)
    assert user.selection.size == pytest.approx(BONES * VOXEL)


def test_labels_of_a_moved_scan_share_one_layer_and_come_back_from_a_file(tmp_path):
    shift = np.eye(4)
    shift[0, 3] = 200
    user = User(transform=shift)
    for point in (BONE, OTHER_BONE):
        user.click(tuple(point + shift[:3, 3]))
        user.use("label")
    user.document.scene.save(tmp_path / "a.json")
    scan, labels = vv.load_scene(tmp_path / "a.json").layers
    found = vv.measure_labels(labels, of=scan)
    assert [(n, each.count, each.mean) for n, each in found.items()] == [(1, FIRST, 1000), (2, BONES - FIRST, 1000)]
    assert [labels.name_of(n) for n in found] == ["Structure 1", "Structure 2"]
    assert min(each.stat().st_size for each in tmp_path.glob("*.npz")) < 4000
    assert user.errors == []


@pytest.mark.parametrize(("use", "text"), [("keep", "Keep Selection"), ("remove", "Hide Selection")])
def test_a_click_in_3d_selects_what_is_seen_and_it_is_kept_or_removed(user, use, text):
    selection, tool = Selection(user.document, user.thread), Select()
    tool.seeded.connect(selection.click)
    user.use(tool)
    user.drag(user.volume, user.volume.project(BONE + np.array([0, BONE_RADIUS, 0])))
    assert selection.size == pytest.approx(FIRST * VOXEL)
    selection.use(use)
    user.settle()
    assert [each.text for each in removals_in(user.document.scene)] == [text]
    assert [user.shade_at(point) > 0 for point in (IN_BONE, (-10, -10, 0))] == [use == "keep", use != "keep"]
    assert np.array_equal(user.document.layer.volume.to_numpy(), phantom())
