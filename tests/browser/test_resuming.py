import hashlib
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.samples import grey_frames, write_video

pytestmark = pytest.mark.slow


PIECE = 8 * 2**20


def test_an_upload_resumes_after_a_reload_and_a_server_restart(
    page, installation, set_up, tmp_path, look
):
    path = write_video(tmp_path / "long.mp4", grey_frames(20))
    padding = np.random.default_rng(0).bytes(2 * PIECE)
    path.write_bytes(path.read_bytes() + (len(padding) + 8).to_bytes(4) + b"free" + padding)
    sent, allowed = [], [0]

    def connection(route):
        """Drops every piece but those at the allowed offsets."""
        offset = int(route.request.headers.get("upload-offset", -1))
        if offset < 0 or offset in allowed:
            sent.append(offset)
            return route.continue_()
        return route.abort()

    def choose_and_send():
        page.locator("input[name=files]").set_input_files(path)
        page.get_by_role("button", name="Upload", exact=True).click()

    page.route("**/api/v1/uploads/**", connection)
    with installation.serving() as server:
        set_up(server)
        page.goto(f"{server.address}/burner/")
        page.get_by_label("Burner", exact=True).fill("F3")
        choose_and_send()
        expect(page.get_by_text(re.compile(r"8.4 MB of .* Waiting for the server"))).to_be_visible()

        page.reload()
        expect(page.get_by_text("long.mp4 stopped at 8.0")).to_be_visible()
        look("upload-interrupted")
        allowed.append(PIECE)
        choose_and_send()
        expect(
            page.get_by_text(re.compile(r"16.8 MB of .* Waiting for the server"))
        ).to_be_visible()

    allowed.append(2 * PIECE)
    with installation.serving(port=server.address.rpartition(":")[2]):
        expect(page.get_by_role("heading", name="Recordings")).to_be_visible(timeout=60_000)
        page.goto("about:blank")

    assert [offset for offset in sent if offset >= 0] == [0, PIECE, 2 * PIECE]
    assert (
        next((installation.folder / "files").glob("*/*")).name
        == hashlib.sha256(path.read_bytes()).hexdigest()
    )
    page.faults = [fault for fault in page.faults if "net::ERR" not in fault]
