"""The movie that is one page."""

import numpy as np
import pytest
from browser_driver import User, until
from selenium.webdriver import ActionChains, Keys

import volview as vv


def test_the_volume_follows_a_drag(browser, scan, tmp_path, renderer):
    scenes = vv.turntable(vv.scene_of(scan), frames=24)
    (path,) = vv.save_movie(scenes, tmp_path / "spin.html", (96, 96))
    assert "Roe_Jane" not in path.read_text()
    browser.get(path.as_uri())
    canvas = browser.find_element("css selector", "canvas")

    def shown():
        return int(canvas.get_attribute("data-frame") or -1)

    until(lambda: shown() == 0)
    ActionChains(browser, 0).drag_and_drop_by_offset(canvas, round(canvas.size["height"] * 1.5 / 8), 0).perform()
    until(lambda: shown() == 21)
    # What was nearest to the camera has moved to the right, with the mouse.
    near = np.add(scenes[0].camera.target, 30 * scenes[0].camera.axes[2])
    assert scenes[21].camera.project(near, (96, 96))[0] > 55
    read = "return Array.from(arguments[0].getContext('2d').getImageData(0, 0, 96, 96).data)"
    pixels = np.reshape(browser.execute_script(read, canvas), (96, 96, 4))
    errors = [np.abs(pixels - renderer.render(scenes[number], (96, 96)).pixels).mean() for number in (20, 21, 22)]
    assert (np.argmin(errors), errors[1]) == (1, pytest.approx(0, abs=2))
    ActionChains(browser).send_keys(Keys.RIGHT).perform()
    until(lambda: shown() == 22)
    browser.find_element("css selector", "button").click()
    until(lambda: shown() < 20)
    assert User(browser).errors() == []
