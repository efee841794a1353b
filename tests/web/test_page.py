"""The served page in Chromium, with the browser's own mouse, touch and key events."""

import numpy as np
import pytest
from browser_driver import until
from phantom_scan import AFFINE, BONE, phantom
from selenium.webdriver import ActionChains, Keys

import volview as vv
from volview.interaction.tools.tool import DEGREES_PER_HEIGHT


def shows_exactly(user, served, name, renderer):
    """Wait until a pane has the very pixels that a script would render of the present scene."""
    viewport = served.page.panes[name].viewport
    scene = served.call(lambda: viewport.scene).replace(annotations=None, markups=())
    samples = viewport.quality.samples(scene) if name == "3D" else 1
    wanted = renderer.render(scene, viewport.pixel_size, samples).pixels
    assert wanted[..., :3].any()
    return until(lambda: np.array_equal(user.pixels(name), wanted))


def place_of(served, name, point):
    viewport = served.page.panes[name].viewport
    pixel = served.call(viewport.project, point)
    return pixel.x / viewport.width, pixel.y / viewport.height


def after(served, act):
    """Do something, and return the scene once that has made an undo step."""
    before = served.scene
    act()
    until(lambda: served.call(lambda: served.scene != before and served.document._is_settled))
    return served.scene


def test_a_drag_orbits_and_the_last_picture_is_lossless(user, served, renderer):
    before, viewport = served.scene.camera, served.page.volume
    assert shows_exactly(user, served, "3D", renderer)
    camera = after(served, lambda: user.drag("3D", (0.3, 0.5), (0.6, 0.5))).camera
    degrees = 0.3 * viewport.width / viewport.height * DEGREES_PER_HEIGHT
    assert camera.axes == pytest.approx(before.orbited(-degrees, 0).axes, abs=0.02)
    assert shows_exactly(user, served, "3D", renderer)
    assert after(served, lambda: user.wheel("3D", 2)).camera.distance == pytest.approx(camera.distance / 1.15**2)
    assert after(served, lambda: user.press("Undo")).camera == camera
    keys = ActionChains(user.browser).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL)
    user.browser.execute_script("arguments[0].focus()", user.pane("3D"))
    assert after(served, keys.perform).camera == before


def test_the_slices_are_linked_and_read_out(user, served, renderer):
    user.click("axial", place_of(served, "axial", BONE))
    until(lambda: served.document.state.crosshair == pytest.approx(BONE, abs=1))
    until(lambda: "1000" in user.text(".vv-status"))
    assert shows_exactly(user, served, "sagittal", renderer)
    assert "29/41" in user.text('[data-name="sagittal"] .vv-bar')
    red_and_yellow = user.pixels("coronal", "overlay")  # the crosshair's lines
    row = round(place_of(served, "coronal", BONE)[1] * len(red_and_yellow))
    assert (red_and_yellow[row - 1 : row + 1, :, 3].max(axis=0) > 0).mean() > 0.7
    user.wheel("axial", 2)
    until(lambda: served.document.state.crosshair[2] == pytest.approx(6))
    user.find('[data-name="axial"] [type=range]').send_keys(Keys.HOME)
    until(lambda: served.document.state.crosshair[2] == pytest.approx(-45))


def test_window_mode_and_preset(user, served, renderer):
    user.press("Slices")
    window = after(served, lambda: user.type_in("Level", 500)).layers[0].window
    assert np.mean(window) == pytest.approx(500)
    assert shows_exactly(user, served, "axial", renderer)
    user.press("Contrast")
    assert np.ptp(after(served, lambda: user.drag("axial", (0.2, 0.2), (0.8, 0.2))).layers[0].window) > 2 * np.ptp(
        window
    )
    assert after(served, lambda: user.choose("Mode", "MIP")).mode == "mip"
    assert shows_exactly(user, served, "3D", renderer)
    user.press("Presets")
    user.find('[data-name="ct-skin"] img[src]')
    scene = after(served, lambda: user.press("ct-skin"))
    assert (scene.mode, scene.layers[0].transfer) == (
        "shaded",
        vv.Layer.from_preset(scene.layers[0].volume, "ct-skin").transfer,
    )


def test_a_point_of_the_transfer_function_is_dragged_and_coloured(user, served, renderer):
    user.press("Transfer")
    plot, size = served.page._side.transfer.model.values.plot, user.pane("plot").size
    until(lambda: user.pixels("plot", "overlay")[..., 3].mean() > 100)
    value, (x, y) = plot.tracks[0].rows[-1, 0], plot.handles(0)[-1] / (size["width"], size["height"])
    after(served, lambda: user.drag("plot", (x, y), (x, 0.4)))
    assert plot.tracks[0].rows[-1] == pytest.approx((value, float(plot.axes.fraction(0.4 * size["height"]))), abs=0.02)
    points = np.array(after(served, lambda: user.type_in("Opacity", 0.75)).layers[0].transfer.points)
    assert points[points[:, 0] == value, -1] == pytest.approx(0.75)
    well = user.find('[data-name="Colour"] input')
    paint = (
        "arguments[0].value = '#00ff00'; arguments[0].dispatchEvent(new Event('change'))"  # its dialog is the system's
    )
    points = np.array(after(served, lambda: user.browser.execute_script(paint, well)).layers[0].transfer.points)
    assert points[points[:, 0] == value, 1:4].tolist() == [[0, 1, 0]]
    assert shows_exactly(user, served, "3D", renderer)
    user.choose("Curve", "Gradient opacity")
    until(lambda: served.page._side.transfer.model.gradients.histogram)
    assert after(served, user.find('[data-name^="Fade"] input').click).layers[0].transfer.gradient_opacity


def test_the_ruler_and_clipping(user, served):
    user.press("Measure", ".vv-tools")
    ends = [place_of(served, "axial", point) for point in ((-20, 15, 0), (20, -15, 0))]
    (ruler,) = after(served, lambda: user.drag("axial", *ends)).markups
    assert ruler.length == pytest.approx(50, abs=1.5)
    until(lambda: f"{ruler.length:.1f} mm" in user.text(".vv-tab"))
    text = "<img src=x onerror=alert(1)>"
    assert after(served, lambda: user.type_in("Name", text)).markups[0].name == text
    until(lambda: text in user.text(".vv-tab"))
    user.press("Cut")
    (plane,) = after(served, lambda: user.choose("Cut away", "The left side")).clip
    assert plane.normal == pytest.approx((1, 0, 0))
    assert after(served, lambda: user.press("Invert")).clip[0].normal == pytest.approx((-1, 0, 0))
    assert after(served, lambda: user.press("Delete")).clip == ()


def test_layers_labels_and_frames(serve, visit):
    frames = np.stack([phantom(), phantom()[::-1], phantom()[:, ::-1]], axis=-1)
    labels = vv.Volume((phantom() > 500).astype("u1") * 7, AFFINE, vv.About(name="Bones", kind="labels"))
    served = serve(vv.scene_of([vv.Volume(frames, AFFINE), labels]))
    user = visit(served)
    assert not after(served, user.find('[data-name="Bones"] input').click).layers[1].visible
    user.press("Bones")
    user.press("Layer", ".vv-tabs")
    assert after(served, user.find('[title="Label 7"] input').click).layers[1].hidden == (7,)
    assert after(served, lambda: user.find('[data-name="Frame"] input').send_keys(Keys.END)).layers[0].frame == 2
    user.press("Play")
    until(lambda: served.scene.layers[0].frame == 1)
    user.press("Play")
    until(lambda: not served.page.player.is_playing)


def test_a_double_click_fills_the_page_and_hidden_panes_rest(user, served):
    crosshair, width = served.document.state.crosshair, served.page.slices["axial"].width
    user.mouse_at("axial", (0.3, 0.3)).double_click().perform()
    until(lambda: served.page.slices["axial"].width > 2 * width and not served.page.volume.is_visible)
    assert served.document.state.crosshair == crosshair


def test_fingers_on_a_narrow_dense_screen(visit, served, renderer):
    user = visit(served, 380, 640, ratio=2, touch=True)
    assert user.browser.execute_script("return document.documentElement.scrollWidth") == 380
    assert user.pixels("3D").shape[1] == 760
    assert shows_exactly(user, served, "3D", renderer)
    before = served.scene.camera
    turned = after(served, lambda: user.touch("3D", [(0.3, 0.5), (0.6, 0.5)])).camera
    assert turned.distance == pytest.approx(before.distance)
    assert turned.axes[2] @ before.axes[2] < 0.9
    zoomed = after(served, lambda: user.touch("3D", [(0.4, 0.5), (0.3, 0.5)], [(0.6, 0.5), (0.7, 0.5)])).camera
    assert zoomed.axes == pytest.approx(turned.axes)
    assert zoomed.distance == pytest.approx(turned.distance / 2, rel=0.02)


def test_a_lost_connection_says_so_and_resumes(user, served, renderer, monkeypatch):
    user.mouse_at("3D", (0.3, 0.5)).click_and_hold().move_by_offset(40, 0).perform()
    before = served.document._settled.scene
    until(lambda: served.scene != before)
    with monkeypatch.context() as patch:
        patch.setattr("volview.web.server.MOST_PAGES", 0)  # so that it cannot come back yet
        served.wait_for(served.page._send.__self__.close())
        until(user.find(".vv-notice").is_displayed)
        assert served.scene == before  # the drag is taken back
        served.call(served.document.edit_scene, background="navy")
    until(lambda: not user.find(".vv-notice").is_displayed())
    ActionChains(user.browser).release().perform()
    until(lambda: served.page.volume.is_visible)
    assert shows_exactly(user, served, "3D", renderer)


@pytest.mark.parametrize(
    "source", [vv.Spheres(centers=[(0, 0, 0)], radius=5), (phantom() > 500).astype("u1")], ids=["objects", "labels"]
)
def test_every_tab_opens_without_values(serve, visit, source):
    served = serve(vv.scene_of(source, **({} if isinstance(source, vv.Spheres) else {"kind": "labels"})))
    user = visit(served)
    for tab in ("Cut", "Look", "Slices", "Measure", "Layer"):
        user.press(tab, ".vv-tabs")
        user.find(f'.vv-tabs .vv-on[data-name="{tab}"]')
    assert served.page.message is None
    assert user.pixels("3D")[..., :3].any()
