"""A viewport is redrawn whenever its picture would change, and not for a field that its mode ignores."""

import numpy as np
import pytest
from scene_edits import edits_of, rich_scene

from volview.interaction.pointer import Pixel
from volview.interaction.scheduling.frames import RenderRequest
from volview.interaction.scheduling.quality import Quality
from volview.modes import view_modes

SIZE = (160, 128)  # with room for the annotations


def looks(frame):
    return frame.pixels.tobytes(), [(x, y, rgba.tobytes()) for x, y, rgba in frame.sprites]


def fresh_look(viewport, renderer):
    """What the viewport would show if it rendered its scene now."""
    request = RenderRequest.of(viewport.scene, viewport.pixel_size)
    if request.plan.mode.is_monte_carlo:
        return looks(request.frame([*renderer.refine(request.unannotated, request.plan.size, 1)][-1], 0))
    return looks(request.frame(renderer.render(request.unannotated, request.plan.size, 1), 0))


def count_redraws(user, viewport, renderer, seed):
    """Check each field's edit, and return how many changed the picture and how many kept the frame."""
    start, before, changed, kept = user.document.scene, looks(viewport.frame), 0, 0
    for field, edited in edits_of(start, seed):
        frame = viewport.frame
        user.document.revise(lambda _, edited=edited: edited)
        user.settle()
        assert looks(viewport.frame) == fresh_look(viewport, renderer), field
        changed, kept = changed + (looks(viewport.frame) != before), kept + (viewport.frame is frame)
        user.document.undo()
        user.settle()
        assert looks(viewport.frame) == before, field
    return changed, kept


@pytest.mark.parametrize("mode", view_modes())
def test_the_3d_view_is_redrawn_whenever_its_picture_would_change(drive, renderer, mode, monkeypatch):
    for budget in ("LIVE_SECONDS", "SHARPENING_SECONDS"):  # previews use them up, and only the last frame is compared
        monkeypatch.setattr(f"volview.interaction.scheduling.passes.{budget}", 0.005)
    user = drive(rich_scene(mode), size=(40, 32))
    user.axial.hide()
    user.volume.set_quality(Quality(1, 1))
    user.settle()
    changed, kept = count_redraws(user, user.volume, renderer, seed=view_modes().index(mode))
    assert changed >= 15
    assert kept >= 8


@pytest.mark.parametrize("clips_slices", [False, True])
def test_a_slice_is_redrawn_whenever_its_picture_would_change(drive, renderer, clips_slices):
    user = drive(rich_scene("shaded").replace(clips_slices=clips_slices), size=SIZE)
    user.volume.hide()
    changed, kept = count_redraws(user, user.axial, renderer, seed=int(clips_slices))
    assert changed >= 12
    assert kept >= 15


def test_iso_follows_the_colour_map(user):
    user.document.edit_scene(mode="iso")
    user.document.edit_layer(level=None)  # the colour map decides only the default levels
    user.settle()
    grey = user.volume.frame.pixels
    user.document.edit_layer(colormap="signed")
    user.settle()
    assert not np.array_equal(user.volume.frame.pixels, grey)


def test_windowing_a_slice_keeps_the_refined_3d_frame_and_orbiting_keeps_the_slice(user):
    volume = user.volume.frame
    user.document.edit_layer(window=(0, 100))
    user.settle()
    assert (user.volume.frame is volume, user.axial.frame.scene.layers[0].window) == (True, (0, 100))
    axial = user.axial.frame
    user.drag(user.volume, Pixel(50, 50), Pixel(90, 50))
    user.drag(user.axial, Pixel(50, 50), Pixel(91, 77))  # the crosshair moves within the slice
    assert (user.volume.frame is volume, user.axial.frame is axial) == (False, True)
