"""The numbers that follow a document, with no Qt."""

import threading

import numpy as np
import pytest
from viewport_driver import ManualLoop

import volview as vv
from volview.interaction.document import Document
from volview.interaction.measures import questions
from volview.interaction.measures.live import Measures
from volview.interaction.scheduling.worker import Priority, Worker

RAMP = np.indices((20, 20, 20), "f4")[0]
BALL = vv.Sphere(center=(5, 10, 10), radius=1)


class Measured:
    def __init__(self, *layers, markups=()):
        self.document, self.worker = Document(vv.Scene(layers=layers, markups=markups)), Worker(ManualLoop())
        self.measures = Measures(self.document, self.worker)
        self.measures.set_shown(True)
        self.document.select_markup(0 if markups else None)
        self.settle()

    def settle(self):
        self.worker.loop.run_until(lambda: self.worker.is_idle)

    def cells(self, question):
        self.settle()
        return {name: cells for name, *cells in question.answer.rows}


def scan(values=RAMP, **about):
    return vv.Layer(volume=vv.Volume(values, np.eye(4), vv.About(**about)))


def test_a_regions_numbers_follow_its_drag_in_each_layer():
    user = Measured(scan(modality="CT", units="HU"), scan(RAMP / 2, modality="PT", units="SUV"), markups=[BALL])
    region = user.measures.region
    assert (region.answer.headings, user.cells(region)["Volume, mm³"]) == (["", "CT, HU", "PT, SUV"], ["7", "7"])
    for x in (6, 7, 10):
        user.document.edit_scene(False, markups=[BALL.replace(center=(x, 10, 10))])
    assert user.cells(region)["Mean"] == ["10", "5"]
    assert user.cells(region)["Peak"] == ["", "5.5"]
    assert user.document.markup_overlay.remarks == {0: "max 11, mean 10 HU\nSUVmax 5.5, mean 5"}
    user.document.edit_scene(markups=[BALL.replace(center=(90, 0, 0))])
    assert (user.cells(region), region.answer.notes[0]) == ({}, "The region lies outside the volume.")
    user.document.edit_scene(markups=[])
    assert (region.answer, user.document.markup_overlay.remarks) == (None, {})


def test_a_look_or_a_camera_measures_nothing_again_and_a_hidden_tab_only_remarks():
    user = Measured(scan(), vv.LabelLayer(volume=vv.Volume(RAMP // 10, np.eye(4))), markups=[BALL])
    user.document.edit_layer(window=(0, 3), smooth=2)
    user.document.edit_scene(camera=user.document.camera.orbited(9, 9))
    assert user.worker.is_idle
    user.measures.set_shown(False)
    user.document.edit_layer(transform=np.eye(4) + np.eye(4, k=3))
    user.settle()
    assert (user.measures.labels.answer, user.document.markup_overlay.remarks) == (None, {0: "max 5, mean 4"})


def test_labels_follow_their_names_and_the_frame():
    labels = vv.LabelLayer(volume=vv.Volume(RAMP // 8, np.eye(4)))
    user = Measured(scan(np.stack([RAMP, 2 * RAMP], -1)), labels)
    assert user.cells(user.measures.labels)["Label 2"] == ["1.6", "17.5", "1.118", "16", "19"]
    user.document.revise(lambda scene: scene.with_layer(1, names={1: "Liver"}, hidden=[2]).at_frame(1))
    assert user.cells(user.measures.labels) == {"Liver": ["3.2", "23", "4.583", "16", "30"]}


def test_plots_lead_to_their_places_and_frames():
    user = Measured(scan(np.stack([RAMP, 2 * RAMP], -1)), markups=[BALL, vv.Ruler(points=[(2, 3, 4), (12, 3, 4)])])
    plot = user.measures.plot.answer
    assert plot.series.y.tolist() == [5, 10]
    plot.go_to(user.document, plot.sample_at(0.9), True)
    assert (user.document.layer.frame, user.measures.plot.answer) == (1, plot)
    user.document.select_markup(1)
    assert user.measures.plot.answer is None
    user.settle()
    plot = user.measures.plot.answer
    plot.go_to(user.document, middle := plot.sample_at(0.5), True)
    assert user.document.state.crosshair == pytest.approx((7, 3, 4))
    assert plot.reading(middle) == "distance (mm) 5,  value 14"


def test_slow_work_takes_the_old_answer_away_and_a_stale_one_never_comes(monkeypatch):
    monkeypatch.setattr(questions, "PATIENCE", -1)
    worker, seen, may_end = Worker(loop := ManualLoop()), [], threading.Event()
    question = questions.Question(worker, Priority.URGENT, lambda: seen.append(question.answer or question.note))

    def slow(progress):
        progress(0.5)
        may_end.wait()
        return ["stale"]

    question.ask("region", 1, lambda _: ["first"], True)
    loop.run_until(lambda: question.answer)
    question.ask("region", 2, slow, True)
    loop.run_until(lambda: question.note)
    question.ask("region", 3, lambda _: ["last"], True)
    may_end.set()
    loop.run_until(lambda: worker.is_idle)
    assert seen == [["first"], "Measuring… 50%", ["last"]]
