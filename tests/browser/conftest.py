import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.installation import lacking

PASSWORD = "kiln-door-91"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

expect.set_options(timeout=20_000)


@pytest.fixture
def page():
    """A page that must end with no console error, and no request to another host."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        page.faults, requests = [], []
        page.on(
            "console", lambda message: message.type == "error" and page.faults.append(message.text)
        )
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()
    assert page.faults == []
    assert [
        url for url in requests if not url.startswith(("http://127.0.0.1:", "data:", "blob:"))
    ] == []


@pytest.fixture
def look(page):
    """With FLAMEWEB_SCREENSHOTS set to a folder, keep a picture of the page."""

    def screenshot(name):
        if folder := os.environ.get("FLAMEWEB_SCREENSHOTS"):
            page.wait_for_timeout(1200)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    return screenshot


@pytest.fixture
def set_up(page, look):
    """Follow a new server's link, and become its administrator."""

    def create_account(server):
        page.goto(server.setup_link())
        page.get_by_label("Username").fill("pat")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        look("setup")
        page.get_by_role("button", name="Create account").click()
        expect(page.get_by_role("button", name="Run the demo")).to_be_visible()

    return create_account
