"""From unlabelled photographs, through 20 labels and a box, to a better version on a camera."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from ml.burner.simulation.scene import FlameRenderer, Scene
from tests.browser.conftest import JOB_MS, drag, follow, go, press
from tests.peers import mjpeg_camera
from tests.samples import encoded, gas_flames, scene

pytestmark = pytest.mark.slow

SIZE = (320, 240)


def write_photographs(folder):
    burner = FlameRenderer(Scene(size=SIZE), np.random.default_rng(0))
    images = {
        f"fire real {n}": Image.fromarray(burner.draw(n, strength=1, alight=1)) for n in (1, 9)
    }
    for n in range(13):
        images[f"fire blue {n}"] = gas_flames(n, SIZE)
        images[f"hills {n}"] = scene(n, fire=False, size=SIZE)
    for name, image in images.items():
        image.save(folder / f"{name}.jpg")
    return sorted(folder.glob("*.jpg"))


@pytest.fixture
def camera():
    """The address of a noisy camera, on blue flames that are not among the photographs."""
    rng, fire = np.random.default_rng(0), np.asarray(gas_flames(101, SIZE))

    def jpeg():
        noisy = (fire + rng.normal(0, 4, fire.shape)).clip(0, 255)
        return encoded(Image.fromarray(noisy.astype(np.uint8)))

    with mjpeg_camera(jpeg) as address:
        yield address


def test_the_first_day(page, installation, pretrained, set_up, look, camera, tmp_path):
    with installation.serving() as server:
        set_up(server, then="Find fire and smoke")
        look("home-empty")
        page.locator("#find-fire [name=files]").set_input_files(write_photographs(tmp_path))
        press(page, "Find fire and smoke", then="/fire/runs/1/")
        expect(
            page.locator("#found .card", has_text="fire real 1").locator(".box.fire").first
        ).to_be_visible()
        look("ready-run")

        page.goto(f"{server.address}/fire/sets/1/review/?everything")
        names = {each["id"]: each["path"] for each in server.api("pictures/")["results"]}
        shown, boxed = 0, False
        for _ in range(20):
            image = page.locator(f"#review:not(.loading) #stage img:not([src*='/{shown}/'])")
            shown = int(re.search(r"/(\d+)/", image.get_attribute("src"))[1])
            burns = names[shown].startswith("fire")
            if burns and not boxed:
                page.keyboard.press("r")
                drag(page, (0.4, 0.5), (0.55, 0.65))
                boxed = shown
            page.keyboard.press("f" if burns else "n")
        expect(page.locator("#tally")).to_contain_text("20 saved")
        assert len(server.api(f"pictures/{boxed}/boxes/")["boxes"]) == 1

        page.goto(f"{server.address}/fire/models/1/")
        look("ready-version")
        follow(page.get_by_role("link", name="Compare and promote"))
        page.get_by_label("Test on").select_option("1")
        press(page, "Compare", then="dataset=1")
        press(page, "Promote ready v1", then="/production/")

        go(page, "Live")
        follow(page.get_by_role("link", name="Add a camera"))
        page.get_by_label("Name").fill("Yard")
        page.get_by_label("Address").fill(camera)
        page.get_by_label("Model").select_option(label="ready@production")
        press(page, "Save", then="/cameras/1/")
        state = page.locator(".tile .state").first
        expect(state).to_have_text("No fire", timeout=JOB_MS)
        assert not server.api("alarms/")["results"]

        page.goto(f"{server.address}/fire/runs/1/")
        follow(page.locator("#new-labels a"))
        look("ready-retrain")
        press(page, "Retrain", then="/compare/")
        expect(page.locator("#conclusion")).to_contain_text(
            re.compile("gets [1-9] right that ready v1 got wrong, and 0 wrong")
        )
        look("ready-compare")
        press(page, "Promote refitted v1", then="/production/")

        page.goto(f"{server.address}/live/cameras/1/")
        seen = re.compile("Possible fire|Fire")
        expect(state).to_have_text(seen, timeout=JOB_MS)
        follow(page.locator("#alarms").get_by_role("link", name=seen).first)
        expect(page.locator("#evidence img")).to_be_visible()
        look("fire-alarm")
        assert all(alarm["box"] for alarm in server.api("alarms/")["results"])
        page.goto("about:blank")
