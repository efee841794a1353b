"""PyTorch is not installed for the tests, so a threshold stands in for the model. All around it is tested."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from selecting_phantoms import dice, on_grid_of, phantom

import volview as vv

MR = vv.About(modality="MR")


def brain(x, y, z):
    return (x / 34) ** 2 + (y / 50) ** 2 + (z / 42) ** 2 < 1


def head(grid, about=MR):
    """A brain with a dark tumour, and a marker to its right, front and top. It is twice as large as the grid's own."""

    def formula(*at):
        x, y, z = 2 * at[0], 2 * at[1], 2 * at[2]
        marker, tumour = (np.hypot(np.hypot(x - a, y - b), z - c) < 5 for a, b, c in ((40, 20, 30), (9, 0, 0)))
        return np.select([marker, tumour, brain(x, y, z)], [900, 10, 400], 0)

    volume, at = phantom(formula, grid, side=60)
    return vv.Volume(volume.to_numpy(), np.diag([2, 2, 2, 1]) @ volume.affine, about), 2 * at


@pytest.fixture
def model(monkeypatch):
    model = SimpleNamespace(given=[], chances=lambda values: 1.0 * (values > 200))
    model.run_model = lambda values: model.given.append(values) or model.chances(values)
    monkeypatch.setitem(sys.modules, "deepbet", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "deepbet.bet", SimpleNamespace(BrainExtraction=lambda no_gpu: model))
    return model


@pytest.mark.parametrize("grid", ["oblique", "sheared"])
def test_the_model_sees_an_upright_head_and_its_answer_comes_back_on_the_scans_grid(model, grid):
    volume, at = head(grid)
    found = on_grid_of(volume, vv.brain_of(volume))
    assert dice(found, brain(*at)) > 0.99
    assert found[volume.to_numpy() == 10].all()
    given = model.given[0]
    middle, marker = (np.argwhere(each).mean(axis=0) for each in ((given > 300) & (given < 450), given > 600))
    assert np.linalg.norm(marker - middle) == pytest.approx(np.linalg.norm((40, 20, 30)), abs=1)
    assert (marker - middle) @ (40, 20, 30) > 0.6 * 2900


def test_any_storage_order_gives_the_model_the_same_head(model):
    volume, _ = head("plain")
    turned = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [-1, 0, 0, 59], [0, 0, 0, 1]])
    vv.brain_of(volume)
    vv.brain_of(vv.Volume(volume.to_numpy().transpose(2, 0, 1)[::-1], volume.affine @ turned, MR))
    first, second = model.given
    assert abs(first - second).max() < 0.1
    assert np.argwhere(first > 600).mean(axis=0) - 70.8 == pytest.approx((40, 20, 30), abs=1.5)


@pytest.mark.parametrize("chances", [np.zeros_like, lambda values: 0.6 * (values > 200)], ids=["nothing", "unsure"])
def test_an_answer_that_is_no_brain_is_refused(model, chances):
    model.chances = chances
    with pytest.raises(vv.VolviewError, match="no brain was found"):
        vv.brain_of(head("plain")[0])


@pytest.mark.parametrize(
    ("about", "scale", "message"),
    [
        (vv.About(modality="PT"), 20, "this is PT"),
        (vv.About(modality="CT", units="HU"), 20, "this is a CT"),
        (vv.About(kind="labels"), 20, "this is labels"),
        (vv.About(anatomical=False), 20, "must state its orientation"),
        (MR, 1, "spans 8 x 8 x 8 mm"),
    ],
)
def test_what_is_no_head_mr_is_refused_before_the_model_is_needed(about, scale, message):
    with pytest.raises(vv.VolviewError, match=message):
        vv.brain_of(vv.Volume(np.arange(512).reshape(8, 8, 8), np.diag([scale] * 3 + [1]), about))
