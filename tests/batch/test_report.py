"""The table, and the gallery in Chromium."""

from dataclasses import replace

import pytest
from batch_tasks import report_in
from PIL import Image
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from volview.batch.columns import sort_keys
from volview.batch.journal import Row
from volview.batch.report import write_report

MARKUP = "</script><!--<img src=x onerror=\"document.title='run'\"> &amp; __SCANS__"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    Image.new("RGB", (90, 60)).save(folder / "sheet.png")
    Image.new("RGB", (45, 30)).save(folder / "small.jpg")
    pictures = {"output": "sheet.png", "thumbnail": "small.jpg"}
    rows = [
        Row(f"/data/{n}.nii", f"scan {n}", "ok", shape=[9, 9, n * 7 % 5000 + 1], range=[-n, 1], **pictures)
        for n in range(5000)
    ]
    rows.insert(2, Row(MARKUP, MARKUP, "failed", error=MARKUP, warnings=[MARKUP]))
    rows[-1] = replace(rows[-1], status="damaged")
    write_report(folder, rows)
    return folder


@pytest.fixture
def page(browser, study):
    browser.get((study / "index.html").as_uri())
    yield browser
    assert not browser.get_log("browser")


def titles(page):
    return page.execute_script("return [...document.querySelectorAll('article h2')].map(each => each.textContent)")


def test_only_a_page_of_5000_scans_is_built(page):
    assert titles(page)[:2] == ["scan 0", "scan 1"]
    assert page.execute_script("return document.querySelectorAll('*').length") < 1000
    WebDriverWait(page, 10).until(lambda _: page.find_element(By.CSS_SELECTOR, "main img").get_property("naturalWidth"))
    page.find_element(By.ID, "next").click()
    assert titles(page)[0] == "scan 119"
    assert page.find_element(By.ID, "count").text.endswith("240 of 5001")


def test_filtering_and_sorting(page):
    order = Select(page.find_element(By.ID, "sort"))
    order.select_by_value("voxels")
    assert titles(page)[:2] == ["scan 0", "scan 2143"]  # 7 * 2143 = 15001
    order.select_by_value("lowest")
    assert titles(page)[0] == "scan 4999"
    order.select_by_value("title")
    page.find_element(By.ID, "search").send_keys("SCAN /499")
    assert titles(page) == [f"scan {n}" for n in (499, *range(4990, 5000))]
    page.find_element(By.ID, "reverse").click()
    assert titles(page)[0] == "scan 4999"
    Select(page.find_element(By.ID, "show")).select_by_value("failed")
    assert page.find_element(By.ID, "nothing").is_displayed()


def test_a_damaged_scan_says_so_and_sorts_after_the_failed(page):
    Select(page.find_element(By.ID, "sort")).select_by_value("trouble")
    assert titles(page)[:2] == [MARKUP, "scan 4999"]
    Select(page.find_element(By.ID, "show")).select_by_visible_text("damaged (1)")
    assert page.find_element(By.CLASS_NAME, "facts").text.startswith("Damaged")


def test_markup_stays_text(page):
    Select(page.find_element(By.ID, "show")).select_by_visible_text("failed (1)")
    assert titles(page) == [MARKUP]
    assert page.find_element(By.CLASS_NAME, "error").text == MARKUP
    assert page.title == "volview batch"


def test_arrow_keys_step_through_the_sheets(page):
    page.find_element(By.CSS_SELECTOR, "article a").click()
    page.switch_to.active_element.send_keys(Keys.RIGHT, Keys.RIGHT)
    assert page.find_element(By.ID, "caption").text == "scan 2"
    WebDriverWait(page, 10).until(lambda _: page.find_element(By.ID, "sheet").get_property("naturalWidth") == 90)
    page.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert not page.find_element(By.ID, "viewer").is_displayed()


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), (" @SUM(A1)", "' @SUM(A1)"), ("-2", "'-2"), ("a;+b", "a;'+b"), ('a-b, "c"', 'a-b, "c"')],
)
def test_no_cell_is_a_formula(tmp_path, text, cell):
    write_report(tmp_path, [Row("a\udcff.nii", text, "ok", series=text, warnings=[text], range=[-1024, 3071.5])])
    (row,) = report_in(tmp_path)
    assert (row["title"], row["series"], row["warnings"]) == (cell,) * 3
    assert (row["input"], row["range"]) == ("a\\udcff.nii", "[-1024, 3071.5]")


def test_dice_and_a_lists_columns_are_shown_and_sorted_by(browser, tmp_path):
    def row(title, age, liver, spleen):
        volumes = {"truth": 2000.0, "prediction": 1500.0}
        named = enumerate([(MARKUP, liver), ("Spleen", spleen)], 1)
        labels = [{"label": label, "name": name, "dice": dice, "volumes": volumes} for label, (name, dice) in named]
        scores = {"dice": liver, "volumes": volumes, "volume_unit": "mm3", "labels": labels}
        return Row(title, title, "ok", columns={"age": age, MARKUP: MARKUP}, empty=["truth"] * (not liver), **scores)

    rows = [row("a", "100", 0.9, 0.1), row("b", "NA", 0.0, 0.5), row("c", "9.25", 0.5, 0.9), row("d", "9.5", 0.7, 0.3)]
    write_report(tmp_path, [*rows, row("e", "-3", 0.8, 0.2), Row("f", "f", "failed")])
    browser.get((tmp_path / "index.html").as_uri())
    assert browser.find_element(By.CLASS_NAME, "scores").text.endswith("0.500 · Truth 2 mL · Prediction 1.5 mL")
    assert browser.find_element(By.CLASS_NAME, "columns").text == f"age: 100 · {MARKUP}: {MARKUP}"
    browser.find_element(By.TAG_NAME, "summary").click()
    cells = WebDriverWait(browser, 10).until(lambda _: browser.find_elements(By.TAG_NAME, "td"))
    assert [cell.text for cell in cells[:6]] == ["Spleen", "0.100", "2 mL", "1.5 mL", MARKUP, "0.900"]
    for text, order in {"Dice": "bcdeaf", "Dice of Spleen": "aedbcf", "age": "ecdabf"}.items():
        Select(browser.find_element(By.ID, "sort")).select_by_visible_text(text)
        assert titles(browser) == [*order]
    browser.find_element(By.ID, "reverse").click()
    assert titles(browser) == [*"adcebf"]
    Select(browser.find_element(By.ID, "show")).select_by_visible_text("with an empty overlay (1)")
    assert titles(browser) == ["b"]
    assert browser.title == "volview batch"
    assert not browser.get_log("browser")


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["1e-3", "\N{MINUS SIGN}2", "85 %", "n/a", "", "<5", "1e999"], [0.001, -2, 85, None, None, "<5", "1e999"]),
        (["0,25", "1,125", "3", "1.250,5", "0.5"], [0.25, 1.125, 3, 1250.5, 0.5]),
        (["1,250", "950", "12,000.5"], [1250, 950, 12000.5]),
    ],
)
def test_numbers_sort_as_numbers_however_they_are_written(cells, keys):
    assert sort_keys(cells) == keys
