"""The live page in a real browser, on a simulated daemon."""

import http.client
import json
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import BIN, wait_for

pytestmark = pytest.mark.realtime
expect.set_options(timeout=60_000)

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1400, "height": 850}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def start_view(unused_port):
    views = []

    def start(endpoint):
        command = [BIN / "avheadd", "view", "--endpoint", endpoint, "--port", str(unused_port), "--json"]
        views.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return views[-1], json.loads(views[-1].stdout.readline())["url"]

    yield start
    for view in views:
        view.terminate()
        assert view.communicate()[1] == ""


def test_the_page_shows_the_head_and_labels_stay_text(start_with_talker, start_view, page):
    daemon = start_with_talker(50)
    page.goto(start_view(daemon.endpoint)[1])
    expect(page.locator("#link")).to_have_text("simulator")
    expect(page.locator("#scene .belief")).to_be_visible()
    expect(page.locator("#decisions")).to_contain_text("° left")
    expect(page.locator("#workers")).to_contain_text("fusionrunning")
    expect(page.locator("#map rect").first).to_be_visible()
    for eye in ("left", "right"):
        expect(page.locator(f"#{eye}")).to_contain_text("red, 1.")
        expect(page.locator(f"#{eye} image")).to_have_attribute("href", re.compile("^data:image/jpeg"))

    markup = "<img src=x id=injected>"

    def named():
        t = daemon.client.latest("sound").t
        daemon.client.send_scores("audio", {markup: 1.0}, t - 10**8, t)
        return markup in page.locator("#decisions").inner_text()

    wait_for(named)
    assert page.locator("#injected").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_click_points_the_head_or_says_why_not(start_daemon, start_view, page):
    daemon = start_daemon("--sim", "quiet")
    page.goto(start_view(daemon.endpoint)[1])
    expect(page.locator("#pose")).to_contain_text("pan")
    box = page.locator("#scene").bounding_box()
    front_left = {"x": box["width"] / 2 - 100, "y": box["height"] / 2 - 100}
    page.locator("#scene").click(position=front_left)
    daemon.wait("truth", lambda truth: abs(truth.pan_deg - 45) < 1)
    with daemon.client.controlling():
        expect(page.locator("#mode")).to_have_text("a client has control")
        page.locator("#scene").click(position=front_left)
        expect(page.locator("#notice")).to_contain_text("Another client")


def test_a_click_in_a_picture_goes_by_the_calibrated_lens(start_daemon, start_view, page, tmp_path):
    (tmp_path / "head.toml").write_text("video.fov_deg = 20")  # the simulated cameras are calibrated, at 70
    daemon = start_daemon("--sim", "quiet", "--config", tmp_path / "head.toml")
    page.goto(start_view(daemon.endpoint)[1])
    expect(page.locator("#cameras-note")).to_have_text("click to look there")
    box = page.locator("#left").bounding_box()
    page.locator("#left").click(position={"x": box["width"] / 4, "y": box["height"] / 2})
    assert daemon.wait("gaze", lambda gaze: gaze.pan_deg > 2).pan_deg == pytest.approx(19.3, abs=1)


def test_the_page_outlasts_restarts_and_a_closed_one_asks_nothing(start_daemon, start_view, page, short_dir):
    def connections():
        return psutil.Process(view.pid).net_connections("unix")

    endpoint = f"ipc://{short_dir}/late"
    view, url = start_view(endpoint)
    page.goto(url)
    expect(page.locator("#link")).to_have_text("waiting for the daemon")
    start_daemon("--sim", "quiet", endpoint=endpoint)
    expect(page.locator("#cameras-note")).to_have_text("click to look there")
    view.terminate()
    expect(page.locator("#link")).to_have_text("reconnecting")
    view, _ = start_view(endpoint)
    expect(page.locator("#link")).to_have_text("simulator")
    wait_for(connections)
    page.goto("about:blank")
    wait_for(lambda: not connections())


def test_only_the_token_our_own_host_and_our_own_origin_get_in(start_view, short_dir):
    url = urlsplit(start_view(f"ipc://{short_dir}/none")[1])

    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(url.hostname, url.port)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    assert url.hostname == "127.0.0.1"
    assert status(url.path) == status(url.path + "main.js", Origin=f"http://{url.netloc}") == 200
    assert {status(path) for path in ("/", "/updates", "/wrong/", "/wrong/main.js")} == {403}
    assert status(url.path, Host="elsewhere.example") == 403
    assert status(url.path + "look", '{"pan_deg": 0, "tilt_deg": 0}', Origin="http://elsewhere.example") == 403
    assert status(url.path + "../server.py") == 404
    assert {status(url.path + "look", body) for body in ('{"pan_deg": 1e9, "tilt_deg": 0}', "[", "0" * 2000)} == {400}


def test_run_prints_the_address_of_its_view(start_daemon):
    daemon = start_daemon("--sim", "quiet", "--view")
    wait_for(lambda: "Live view: http://127.0.0.1:" in daemon.log)
    url = urlsplit(daemon.log.partition("Live view: ")[2].split()[0])
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("GET", url.path)
    assert b"<title>avheadd" in connection.getresponse().read()
