import os
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.installation import PASSWORD, eventually, lacking

JOB_MS = 300_000
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

expect.set_options(timeout=20_000)


@pytest.fixture
def new_page():
    """Pages that must end with no console error, and no request to another host."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("Chromium is not on the PATH")
    pages, requests = [], []

    def opened():
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        page.faults = []
        refreshed = set()  # a page says for itself when a refresh fails, as when its server stops

        def note_refresh(request):
            if request.method == "GET" and request.resource_type == "fetch":
                refreshed.update([request.url] * ("hx-request" in request.headers))

        def note_error(said):
            if said.type == "error" and not (
                "net::ERR_" in said.text and said.location["url"].partition("#")[0] in refreshed
            ):
                page.faults.append(said.text)

        page.on("request", note_refresh)
        page.on("console", note_error)
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        pages.append(page)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield opened
        browser.close()
    assert [fault for page in pages for fault in page.faults] == []
    own = ("http://127.0.0.1:", "data:", "blob:", "file:")
    assert [url for url in requests if not url.startswith(own)] == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def look(page):
    """Check the page with axe-core, in light on a desk and in dark on a tablet.

    With FLAMEWEB_SCREENSHOTS set to a folder, keep a picture of each.
    """

    def check(name):
        for scheme, width in (("dark", 820), ("light", 1280)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 860})
            if folder := os.environ.get("FLAMEWEB_SCREENSHOTS"):
                page.wait_for_timeout(800)
                page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)
            results = Axe().run(page, context={"exclude": [".swagger-ui", ".js-plotly-plot"]})
            if results.violations_count:
                page.faults.append(f"{name}, {scheme}: {results.generate_report()}")
            until(page, "document.documentElement.scrollWidth <= innerWidth")

    return check


@pytest.fixture
def trained_installation(trained_folder, installation, page):
    """A server on a copy of the trained_folder, with `page` signed in as its administrator."""
    shutil.copytree(trained_folder, installation.folder)
    with installation.serving() as server:
        sign_in(page, server, "pat")
        yield server
        page.goto("about:blank")


def sign_in(page, server, name):
    page.goto(server.address)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def until(page, expression):
    """Playwright's own wait_for_function needs eval, which the pages' policy forbids."""
    eventually(lambda: page.evaluate(expression), timeout_s=20)


def follow(link):
    """Wait for the next page's scripts too. Its text shows first, and keys do nothing till then."""
    with link.page.expect_navigation():
        link.click()


def drag(page, start, end):
    """Between two points, each in fractions of the picture as it is zoomed now."""
    image = page.locator("#stage img").bounding_box()
    for (x, y), then in (start, page.mouse.down), (end, page.mouse.up):
        page.mouse.move(image["x"] + x * image["width"], image["y"] + y * image["height"], steps=3)
        then()


def go(page, name):
    follow(page.get_by_role("navigation", name="Main").get_by_role("link", name=name))


def press(page, name, then=None):
    page.get_by_role("button", name=name, exact=True).first.click()
    if then:
        page.wait_for_url(re.compile(then), timeout=JOB_MS)


@pytest.fixture
def set_up(page, look):
    """Follow a new server's link, and become its administrator."""

    def create_account(server, then="Run the demo"):
        page.goto(server.setup_link())
        page.get_by_label("Username").fill("pat")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        look("setup")
        follow(page.get_by_role("button", name="Create account"))
        expect(page.get_by_role("button", name=then)).to_be_visible()

    return create_account
