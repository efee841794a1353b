import asyncio
import threading

import numpy as np
import pytest
from phantom_scan import AFFINE, phantom

import volview as vv
from volview.interaction.document import Document
from volview.interaction.overlay import Text
from volview.interaction.playback import Player
from volview.interaction.pointer import Pixel
from volview.interaction.scheduling.quality import Quality
from volview.interaction.scheduling.schedulers import OVERDUE_SECONDS, REST_SECONDS
from volview.interaction.scheduling.worker import RenderThread
from volview.interaction.viewports.volume import VolumeViewport


@pytest.fixture
def frames(user):
    noted = []
    user.volume.scheduler.frame_changed.connect(noted.append)
    return noted


def samples_of(frames):
    return [frame.samples for frame in frames]


def test_a_final_edit_is_previewed_and_then_refined(user, frames):
    user.document.edit_layer(ambient=0.5)
    user.settle()
    assert (samples_of(frames), user.volume.scheduler.progress) == ([0, 1, 4], None)


def test_a_drag_gets_only_previews_until_it_pauses(user, frames):
    user.hold(user.volume, Pixel(50, 50), Pixel(90, 50))
    user.settle()
    user.loop.advance(REST_SECONDS / 2)
    user.settle()
    assert samples_of(frames) == [0]
    user.loop.advance(REST_SECONDS)
    user.settle()
    user.volume.gestures.release(Pixel(90, 50))
    user.settle()
    assert samples_of(frames) == [0, 1, 4]


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_blank_view_shows_the_scan_alone_while_a_mix_is_compiled(user, frames, monkeypatch, is_cached):
    layer = user.document.scene.layers[0]
    user.document.edit_scene(layers=[layer, layer.replace(ambient=0.9)])
    user.settle()
    if not is_cached:
        monkeypatch.setattr(user.thread.renderer.device, "_kernels", {})
        monkeypatch.setattr(user.thread.renderer.device, "_cached_program", lambda path: None)
    request, scheduler, overdue = frames[-1].request, user.volume.scheduler, []
    scheduler.clear()
    frames.clear()
    scheduler.overdue_changed.connect(lambda: overdue.append(scheduler.is_overdue))
    scheduler.request(request, is_final=True)
    user.settle()
    assert [len(frame.scene.layers) for frame in frames] == [1] * (not is_cached) + [2, 2, 2]
    assert overdue == [True, False] * (not is_cached)


def test_stale_requests_are_dropped(user, frames, monkeypatch):
    begun, released, render = threading.Event(), threading.Event(), user.thread.renderer.render

    def held(*given, **named):
        begun.set()
        released.wait()
        return render(*given, **named)

    monkeypatch.setattr(user.thread.renderer, "render", held)
    user.document.edit_layer(False, ambient=0.1)
    begun.wait()
    for ambient in (0.2, 0.3, 0.4):
        user.document.edit_layer(False, ambient=ambient)
    released.set()
    user.settle()
    assert [frame.scene.layers[0].ambient for frame in frames] == [0.1, 0.4]


def test_cinematic_is_itself_from_the_first_preview_to_the_last_frame(user, frames):
    user.volume.set_quality(Quality(4, 16))
    user.document.edit_scene(mode="cinematic")
    user.settle()
    assert (samples_of(frames), user.volume.caption) == ([0, 0, 1, 2, 3, 4], "4 of 4 samples")
    brightness = [frame.pixels[..., :3].mean() for frame in frames]
    assert brightness == pytest.approx([brightness[-1]] * len(frames), rel=0.04)


def test_without_denoising_it_refines_sample_by_sample(user, frames):
    user.volume.set_quality(Quality(4, 3))
    user.document.edit_scene(mode="cinematic", denoise=False)
    user.settle()
    assert (samples_of(frames), user.volume.caption) == ([0, 1, 2, 3], "3 of 3 samples")


def test_another_quality_refines_without_a_preview(user, frames):
    user.volume.set_quality(Quality(2, 2))
    user.settle()
    assert samples_of(frames) == [1, 2]


def test_a_hidden_viewport_renders_nothing_until_it_is_shown(user, frames):
    user.volume.hide()
    user.document.edit_scene(mode="mip")
    user.settle()
    assert frames == []
    user.volume.show()
    user.settle()
    assert user.volume.frame.scene.mode == "mip"


def test_a_closed_viewport_tells_nobody(user, frames):
    user.document.edit_scene(mode="mip")
    user.volume.close()
    user.document.open(user.document.state)
    user.settle()
    assert (frames, user.volume.frame) == ([], None)


def test_a_frame_that_is_overdue_is_announced(user):
    user.document.edit_scene(mode="mip")
    assert user.volume.overlay() == []
    user.loop.advance(OVERDUE_SECONDS)
    assert user.volume.overlay() == [Text(Pixel(120, 100), "Preparing the picture…", is_centered=True)]
    user.settle()
    assert user.volume.overlay() == []


def test_a_failed_preview_is_reported_once_and_not_refined(user, frames, monkeypatch):
    def fail(*_, **__):
        raise vv.VolviewError("no picture")

    monkeypatch.setattr(user.thread.renderer, "render", fail)
    user.document.edit_layer(ambient=0.5)
    user.settle()
    assert (user.errors.pop(), user.errors, frames) == ("no picture", [], [])


def test_playing_waits_for_each_frame(drive):
    user = drive(vv.Volume(np.stack([phantom() + 100 * n for n in range(3)], axis=-1), AFFINE))
    player, shown = Player([user.volume, user.axial]), []
    player.toggle()
    for _ in range(4):
        user.loop.advance(1)  # in which ten frames would be due
        user.settle()
        shown.append(user.axial.frame.scene.layers[0].frame)
    player.toggle()
    user.document.undo()
    assert (shown, player.is_playing, user.document.layer.frame) == ([1, 2, 0, 1], False, 0)


def test_an_asyncio_loop_drives_a_viewport(phantom_scene):
    async def refined():
        thread, frames = RenderThread(asyncio.get_running_loop()), asyncio.Queue()
        viewport = VolumeViewport(Document(phantom_scene), thread, encode=lambda frame: frame.pixels.shape)
        viewport.scheduler.frame_changed.connect(lambda frame: frames.put_nowait(frame))
        viewport.resize(30, 20, pixel_ratio=2)
        viewport.show()
        while (frame := await frames.get()).samples < viewport.quality.edges:
            pass
        thread.stop()
        return frame

    assert asyncio.run(asyncio.wait_for(refined(), 120)).encoded == (40, 60, 4)
