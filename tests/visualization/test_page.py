"""`vg3d view` as its own process, in headless Chromium."""

import io
import shutil
import subprocess
import sys
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from vg3d_ros import Grounder
from vg3d_ros.cloud.files import SAMPLE_MAP

CHROMIUM_FLAGS = (
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--window-size=1100,900",
)
FOUND_COLOR = (255, 30, 150)
SOFA_NAME = "<b>rest</b> area"
# Records each query, and holds it until `releaseQuery` is called if `isHolding` is set.
FETCH_SPY = """
    const originalFetch = fetch;
    window.queryCount = 0;
    window.fetch = async (...parameters) => {
        window.queryCount++;
        if (window.isHolding) await new Promise((resolve) => { window.releaseQuery = resolve; });
        return originalFetch(...parameters);
    };
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory, room):
    names_path = tmp_path_factory.mktemp("viewer") / "names.yaml"
    grounder = Grounder(names_file=names_path)
    scene = grounder.encode(room.xyz, room.rgb)
    grounder.name_object(scene, SOFA_NAME, grounder.ground(scene, "the green couch").answers[0].id)
    command = [sys.executable, "-m", "vg3d_ros", "view", SAMPLE_MAP, "--names", names_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        yield viewer.stdout.readline().split()[1]
        viewer.terminate()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


@pytest.fixture
def page(browser, url):
    browser.get_log("browser")  # discards the previous test's entries
    open_page(browser, url)
    yield browser
    assert not [entry for entry in browser.get_log("browser") if entry["source"] != "network"]


def open_page(browser, url):
    browser.get(url)
    wait_for_status(browser, "Describe")
    browser.execute_script(FETCH_SPY)


def wait_for_status(page, prefix):
    WebDriverWait(page, 30, 0.05).until(lambda _: page.find_element("id", "status").text.startswith(prefix))


def submit_sentence(page, sentence, expected_status):
    page.find_element("id", "sentence").clear()
    page.find_element("id", "sentence").send_keys(sentence + "\n")
    wait_for_status(page, expected_status)


def get_selected_ids(page):
    return [button.get_attribute("value") for button in page.find_elements("css selector", "[aria-current=true]")]


def capture_scene(page):
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    return np.asarray(Image.open(io.BytesIO(page.find_element("id", "scene").screenshot_as_png)))[..., :3]


def find_box_pixels(page):
    """Returns the (N, 2) x and y of the answer's edges, relative to the centre of the scene."""
    pixels = capture_scene(page)
    return (np.argwhere((pixels == FOUND_COLOR).all(2)) - np.array(pixels.shape[:2]) / 2)[:, ::-1]


def measure_box(page):
    """Returns the (2,) centre and the width of the answer's box, in pixels from the centre of the scene."""
    pixels = find_box_pixels(page)
    return (pixels.min(0) + pixels.max(0)) / 2, np.ptp(pixels[:, 0])


def drag_mouse(page, start, offset):
    actions = webdriver.ActionChains(page, duration=0)
    actions.move_to_element_with_offset(page.find_element("id", "overlay"), *start)
    actions.click_and_hold().move_by_offset(*offset).release().perform()


def test_the_highlight_follows_the_sentence_and_the_viewpoint(page):
    assert not len(find_box_pixels(page))
    submit_sentence(page, "the blue chair closest to me", "ambiguous")
    page.find_element("id", "use-viewpoint").click()  # The viewpoint starts at the centre of the room
    wait_for_status(page, "found")
    initial_center, _ = measure_box(page)
    drag_mouse(page, (0, 25), (-230, 0))
    wait_for_status(page, "found")
    assert measure_box(page)[0][0] < initial_center[0] - 80


def test_follow_up_uses_the_context_of_its_own_page(page, url):
    submit_sentence(page, "the blue chair closest to the trash can", "found")
    first_ids = get_selected_ids(page)
    first_window = page.current_window_handle
    page.switch_to.new_window()
    open_page(page, url)
    submit_sentence(page, "pick it up", ("not found", "uncertain"))
    submit_sentence(page, "the green couch", "found")
    page.close()
    page.switch_to.window(first_window)
    submit_sentence(page, "pick it up", "found")
    assert get_selected_ids(page) == first_ids


def test_mode_change_repeats_a_follow_up_with_the_same_context(page):
    submit_sentence(page, "the blue chair closest to the trash can", "found")
    first_ids = get_selected_ids(page)
    submit_sentence(page, "no, the other blue chair", "found")
    other_ids = get_selected_ids(page)
    assert other_ids != first_ids
    mode_select = page.find_element("id", "mode")
    assert mode_select.accessible_name == "Mode"
    Select(mode_select).select_by_visible_text("box")
    wait_for_status(page, "found")
    assert get_selected_ids(page) == other_ids


def test_listed_object_shows_its_name_as_text_and_becomes_the_context(page):
    (button,) = [button for button in page.find_elements("css selector", "#objects button") if "rest" in button.text]
    assert SOFA_NAME in button.text
    button.click()
    wait_for_status(page, "found")
    submit_sentence(page, "go to it", "found")
    assert get_selected_ids(page) == [button.get_attribute("value")]


def test_mask_is_tinted_and_cleared_while_waiting_or_by_an_empty_sentence(page):
    plain_pixels = capture_scene(page)
    submit_sentence(page, "the green couch", "found")
    pixels = capture_scene(page)
    tinted_colors = pixels[(pixels != plain_pixels).any(2)]
    assert np.unique(tinted_colors, axis=0, return_counts=True)[1].max() < 0.25 * len(tinted_colors)
    assert len(tinted_colors) > 3 * len(find_box_pixels(page))

    page.execute_script("window.isHolding = true")
    submit_sentence(page, "the red chair", "Searching")
    assert (capture_scene(page) == plain_pixels).all()
    page.execute_script("window.isHolding = false; releaseQuery()")
    wait_for_status(page, "found")
    submit_sentence(page, "", "Describe")
    assert (capture_scene(page) == plain_pixels).all()


def test_zoom_and_orbit_keep_the_answer_in_view_and_send_no_query(page):
    submit_sentence(page, "the red chair", "found")
    initial_center, initial_width = measure_box(page)
    origin = ScrollOrigin.from_element(page.find_element("id", "overlay"), *map(int, initial_center))
    webdriver.ActionChains(page).scroll_from_origin(origin, 0, -240).perform()
    center, width = measure_box(page)
    assert center == pytest.approx(initial_center, abs=4)
    assert width > 1.3 * initial_width

    page.find_element("id", "show-answer").click()
    center, width = measure_box(page)
    assert center == pytest.approx((0, 0), abs=4)
    assert width > 2 * initial_width
    drag_mouse(page, (200, 200), (-230, 0))
    assert measure_box(page)[0] == pytest.approx((0, 0), abs=120)

    page.find_element("id", "reset-view").click()
    assert measure_box(page)[0] == pytest.approx(initial_center, abs=1)
    assert page.execute_script("return queryCount") == 1


def test_two_fingers_pinch_and_pan(page):
    submit_sentence(page, "the coffee table", "found")
    initial_center, initial_width = measure_box(page)
    scene = page.find_element("id", "scene").rect
    x, y = initial_center + (scene["x"] + scene["width"] / 2, scene["y"] + scene["height"] / 2)
    for event_type, offsets in (("touchStart", (-40, 40)), ("touchMove", (-30, 130)), ("touchEnd", ())):
        touch_points = [{"id": index, "x": x + offset, "y": y} for index, offset in enumerate(offsets)]
        page.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})
    center, width = measure_box(page)
    assert center == pytest.approx(initial_center + (50, 0), abs=4)
    assert width == pytest.approx(2 * initial_width, rel=0.06)


def test_toolbar_does_not_cover_the_scene(page):
    scene = page.find_element("id", "scene").rect
    for element_id in ("query", "status"):
        rectangle = page.find_element("id", element_id).rect
        assert rectangle["y"] + rectangle["height"] <= scene["y"] + 1


def test_failed_download_of_the_cloud_is_reported(page):
    page.execute_cdp_cmd("Network.enable", {})
    page.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/cloud"]})
    try:
        page.refresh()
        wait_for_status(page, "The cloud could not be loaded")
    finally:
        page.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    assert not page.find_element("id", "sentence").is_enabled()


@pytest.mark.parametrize("route", ["cloud", "objects"])
def test_the_map_is_not_served_without_the_token(url, route):
    assert len(urllib.request.urlopen(url + route).read()) > 100
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(f"{url.rsplit('/', 2)[0]}/{route}")
