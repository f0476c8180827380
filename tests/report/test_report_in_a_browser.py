"""Reports in Chromium. It needs `chromedriver` on the path."""

import os
import shutil

import pytest
from report_cases import LABELS, fifteen_learners, two_learners
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait as Wait

if not (DRIVER := shutil.which("chromedriver")):
    assert "GRAPHBANDITS_TEST_BROWSER" not in os.environ, "there is no chromedriver"
    pytest.skip("there is no chromedriver", allow_module_level=True)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    def open_report(results, width=1200):
        results.report(path := tmp_path / "report.html")
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(path.as_uri())

    yield open_report
    assert browser.get_log("browser") == []


def every(parent, selector):
    return parent.find_elements("css selector", selector)


def place_on(browser, element, across=0.5, down=0.5):
    box = browser.execute_script(
        "arguments[0].scrollIntoView({block: 'center'});"
        "return arguments[0].getBoundingClientRect()",
        element,
    )
    return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}


def hover(browser, place):
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", **place})


def tap(browser, place):
    for kind, points in (("touchStart", [place]), ("touchEnd", [])):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def tip(plot):
    return every(plot, ".tip")[0].text.split("\n")


@pytest.mark.parametrize("width", [320, 1200])
@pytest.mark.parametrize("results", [two_learners, fifteen_learners])
def test_it_fits_the_screen_and_loads_nothing(browser, visit, results, width):
    visit(results(), width)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert all(plot.size["width"] > 130 for plot in every(browser, ".plot"))


@pytest.mark.parametrize("point", [hover, tap])
def test_pointing_reads_a_curve(browser, visit, point):
    visit(results := two_learners())
    plot = every(browser, ".plot")[0]
    point(browser, place_on(browser, plot, 0.5, 0.99))
    name, where, value = tip(plot)
    assert (name, where) == ("Exp3", "Round: 1,000")
    expected = results.curves().query("learner == 'Exp3' and round == 1000").iloc[0]
    shown = [float(each.strip("()")) for each in value.split() if each != "to"]
    assert shown == pytest.approx(expected[["regret", "low", "high"]].tolist(), rel=1e-3)
    point(browser, place_on(browser, every(browser, ".chart + .note")[0]))
    assert tip(plot) == [""]


def test_the_keyboard_reads_curves_and_cells(browser, visit):
    visit(results := two_learners())
    plot, panel = every(browser, ".plot")[0], every(browser, ".heat .plot")[1]
    plot.send_keys(Keys.HOME, Keys.RIGHT, Keys.DOWN)
    assert tip(plot)[:2] == ["Exp3", "Round: 20"]
    plot.send_keys(Keys.ESCAPE)
    assert tip(plot) == [""]
    panel.send_keys(Keys.END)
    share = results.plays().query("learner == 'Exp3' and arm == 'b'")["share"].iloc[-1]
    assert tip(panel) == [f"Share of rounds: {share:.1%}", "Arm: b", "Round: 1,961 to 2,000"]


@pytest.mark.parametrize("press", ["mouse", "key", "finger"])
def test_hiding_a_curve_rescales_the_rest(browser, visit, press):
    visit(two_learners())
    chart = every(browser, ".chart")[0]
    button, (uniform, exp3) = every(chart, "button")[0], every(chart, ".line")
    mark, before = every(exp3, ".marker")[-1], exp3.size["height"]
    if press == "finger":
        tap(browser, place_on(browser, button))
    else:
        button.click() if press == "mouse" else button.send_keys(Keys.SPACE)
    Wait(browser, 5).until_not(lambda _: uniform.is_displayed())
    assert button.get_attribute("aria-pressed") == "false"
    assert every(exp3, ".stroke")[-1].size["height"] > 2 * before
    marked = place_on(browser, mark)
    hover(browser, marked)
    ring = place_on(browser, every(chart, ".cursor circle")[0])
    assert ring == pytest.approx(marked, abs=1.5)


def test_labels_stay_text(browser, visit):
    visit(fifteen_learners())
    plot = every(browser, ".plot")[0]
    for label in LABELS:
        plot.send_keys(Keys.END)
        assert every(plot, ".tip div")[0].get_property("textContent") == label
        plot.send_keys(Keys.DOWN)
    assert browser.title == "A comparison of 15 learners"
    assert (len(every(browser, "script")), every(browser, "img, [onfocus]")) == (1, [])
