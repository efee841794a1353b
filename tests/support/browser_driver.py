"""A user at the viewer in headless Chromium, whose mouse, fingers and keys are the browser's own events."""

import base64
import os
import time
from io import BytesIO

import numpy as np
from PIL import Image
from prerequisites import program
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

PATIENCE = 120  # seconds; a program may have to be compiled


def chromium():
    """Return a browser that can reach nothing but loopback."""
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "window-size=1300,900", "remote-debugging-pipe"]
    for flag in [*flags, *(["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def until(condition):
    """Return the condition's first true value."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "this never happened"
        time.sleep(0.02)
    return value


class User:
    """Places are fractions of a pane's width and height."""

    def __init__(self, browser):
        self.browser = browser

    def set_screen(self, width, height, ratio=1, touch=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": ratio, "mobile": touch}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": touch, "maxTouchPoints": 5})

    def find(self, selector):
        return until(lambda: self.browser.find_elements(By.CSS_SELECTOR, f".volview {selector}"))[0]

    def pane(self, name):
        return self.find(f'[data-pane="{name}"]')

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def press(self, name, within=""):
        self.find(f'{within} [data-name="{name}"] > button').click()

    def choose(self, name, option):
        Select(self.find(f'[data-name="{name}"] > select')).select_by_visible_text(option)

    def type_in(self, name, text):
        field = self.find(f'[data-name="{name}"] > input:is([type=number], [type=text])')
        field.send_keys(webdriver.Keys.CONTROL, "a")
        field.send_keys(f"{text}\n")

    def pixels(self, pane, layer="picture"):
        url = self.browser.execute_script(
            "return arguments[0].toDataURL()", self.find(f'[data-pane="{pane}"] .vv-{layer}')
        )
        return np.asarray(Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA"))

    def await_rest(self, *panes):
        for name in panes or ("3D", "axial", "coronal", "sagittal"):
            self.find(f'[data-pane="{name}"][data-exact="true"]')

    def mouse_at(self, pane, place, actions=None):
        element = self.pane(pane)
        offset = (np.subtract(place, 0.5) * (element.size["width"], element.size["height"])).round().astype(int)
        return (actions or ActionChains(self.browser, 0)).move_to_element_with_offset(element, *offset.tolist())

    def click(self, pane, place):
        self.mouse_at(pane, place).click().perform()

    def drag(self, pane, start, end):
        actions = self.mouse_at(pane, start).click_and_hold()
        for place in np.linspace(start, end, 5)[1:]:
            self.mouse_at(pane, place, actions)
        actions.release().perform()

    def wheel(self, pane, notches):
        origin = webdriver.common.actions.wheel_input.ScrollOrigin.from_element(self.pane(pane))
        ActionChains(self.browser, 0).scroll_from_origin(origin, 0, -100 * notches).perform()

    def touch(self, pane, *paths):
        """Move one finger along each path, which is a start and an end."""
        box = self.browser.execute_script("return arguments[0].getBoundingClientRect()", self.pane(pane))
        for step, places in enumerate(np.linspace(*np.swapaxes(paths, 0, 1), 5)):
            points = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in places.tolist()]
            event = {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)
        self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def errors(self):
        return [entry["message"] for entry in self.browser.get_log("browser")]
