"""A film has named channels, and outlives the pass that drew on it."""

import numpy as np
from small_scenes import OBLIQUE, lumpy_layer, scene

from volview.rendering.device_scene.uploader import SceneUploader
from volview.rendering.film.buffer_pool import BufferPool
from volview.rendering.film.film import Film
from volview.rendering.plan import plan_scene
from volview.rendering.render_pass import ResidentPass, accumulate
from volview.rendering.stopping import Limits, StopCriterion


def draw(plan, film, samples):
    render_pass = ResidentPass(plan, SceneUploader(film.device).bind(plan))
    *_, _ = accumulate(render_pass, film, StopCriterion(plan, Limits(samples)))


def test_a_later_pass_adds_to_the_samples_of_an_earlier_one(renderer):
    lit = scene(lumpy_layer(), OBLIQUE, "cinematic", denoise=False)
    plan, film = plan_scene(lit, (24, 20)), Film(BufferPool(renderer.device), (24, 20))
    draw(plan, film, 3)
    early = film.copy()
    draw(plan, film, 8)
    assert (early.samples, film.samples) == (3, 8)
    np.testing.assert_allclose(early.read(), renderer.render(lit, plan.size, 3).raw, atol=1e-6)
    np.testing.assert_allclose(film.read(), renderer.render(lit, plan.size, 8).raw, atol=1e-5)
