"""The ready model and its refits, with the real networks."""

import hashlib
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from ml.box import Box
from ml.bundle import Bundle
from ml.checkpoint import Checkpoint
from ml.fire.data.examples import Example
from ml.fire.inference.decisions import Reason
from ml.fire.inference.zones import WatchedArea
from ml.fire.methods import classify, classify_frame, fit, model_from_bundle
from ml.fire.networks.siglip import ImageTower
from ml.fire.recipe import FireRecipe
from ml.fire.siglip.flicker import RecentFrames
from ml.fire.siglip.model import SiglipModel
from ml.labels import Hazard
from ml.readers.boxes import Edges
from ml.readers.frames import one_a_second
from ml.readers.video import Video
from tests.samples import camera_still, scene


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, pretrained):
    return Checkpoint(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def ready(checkpoint):
    return SiglipModel.ready(checkpoint.feature_cache)


@pytest.fixture
def example(tmp_path):
    def of(image, **fields):
        key = hashlib.sha256(image.tobytes()).hexdigest()
        image.save(path := tmp_path / f"{key}.png")
        return Example(path=path, key=key, **fields)

    return of


@pytest.fixture
def photographs(shared_data, example):
    def first(name, folder, count):
        with zipfile.ZipFile(shared_data / "fire" / f"{name}.zip") as archive:
            members = sorted(m for m in archive.namelist() if folder in m and m.endswith("g"))
            return [example(Image.open(archive.open(m)).convert("RGB")) for m in members[:count]]

    return first


def test_the_ready_model_tells_fires_from_forests_and_boxes_only_the_fires(ready, photographs):
    fires, forests = (
        classify(ready, photographs("deepfire", f"Training/{name}/", 6))
        for name in ("fire", "nofire")
    )

    assert [each.label for each in (*fires, *forests)] == ["fire"] * 6 + ["non_fire"] * 6
    assert {each.domain for each in (*fires, *forests)} >= {"positive", "negative"}
    assert all(Hazard.FIRE in {box.label for box in each.boxes} for each in fires)
    assert not any(each.boxes for each in forests if not each.needs_review)


def test_a_view_from_the_air_needs_a_person_until_its_scene_has_been_learnt(
    ready, example, checkpoint
):
    """Every picture is a view from the air to a model whose limit for that is low enough."""
    settings = replace(ready.settings, aerial=-100, sure_of_fire=0.01, sure_of_smoke=0.01)
    hills = [example(scene(n, fire=False)) for n in range(3)]
    refitted = fit(hills[:2], [], FireRecipe(), checkpoint=checkpoint).model

    (before,), (after,) = (
        classify(replace(m, settings=settings), hills[:1]) for m in (ready, refitted)
    )

    assert (before.domain, before.needs_review, before.reason) == ("boundary", True, Reason.AERIAL)
    assert not after.needs_review


def test_a_camera_and_a_file_give_the_same_answers_and_flicker_finds_a_tiny_flame(
    ready, shared_data, example
):
    images = []
    Video(shared_data / "fire" / "videos" / "distant-flame.avi").describe(
        on_frames=lambda frames: images.extend(each.image() for each in one_a_second(frames))
    )
    recent = RecentFrames()

    live = [classify_frame(ready, image, recent) for image in images]
    filed = classify(ready, [example(each, video="1", offset_s=n) for n, each in enumerate(images)])

    assert [each.p_fire for each in live] == pytest.approx(
        [each.p_fire for each in filed], abs=0.05
    )
    flickering = [each.boxes[0] for each in live if each.reason is Reason.FLICKER]
    assert flickering
    assert all(box.left < 149 / 320 < box.right < box.left + 0.1 for box in flickering)


def test_a_refit_learns_new_flames_and_a_second_one_runs_no_network(
    ready, example, checkpoint, monkeypatch
):
    drawn = [example(scene(n, fire=n % 2), is_fire=bool(n % 2)) for n in range(22)]
    learnt, tested = drawn[:14], drawn[14:]

    refitted = fit(learnt, [], FireRecipe(), checkpoint=checkpoint).model

    def chance_of_truth(model):
        pairs = zip(classify(model, tested), tested, strict=True)
        return np.array([d.p_fire if e.is_fire else 1 - d.p_fire for d, e in pairs])

    before, after = chance_of_truth(ready), chance_of_truth(refitted)
    assert after.min() > 0.5
    assert after.mean() > before.mean()
    monkeypatch.delattr(ImageTower, "tokens")
    assert fit(learnt[2:], [], FireRecipe(), checkpoint=checkpoint).model.heads


def with_plume(number):
    """Hills with a faint grey smudge in the sky, and its box."""
    rng, image = np.random.default_rng(number), scene(number, fire=False, size=(320, 240))
    x, y, mask = rng.uniform(20, 270), rng.uniform(5, 30), Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse((x, y, x + 30, y + 30), fill=255)
    image.paste((110, 110, 110), mask=mask.filter(ImageFilter.GaussianBlur(3)))
    return image, Edges.from_corner(x, y, 30, 30).as_fractions_of(*image.size)


@pytest.mark.slow
def test_smoke_boxes_teach_where_plumes_are_and_survive_the_bundle(example, checkpoint, tmp_path):
    plumes = [
        example(image, smoke=True, boxes=((Hazard.SMOKE, box),))
        for image, box in map(with_plume, range(15))
    ]
    plain = [example(scene(n, fire=False, size=(320, 240)), smoke=False) for n in range(20, 35)]
    tested = [*plumes[12:], *plain[12:]]

    fitted = fit([*plumes[:12], *plain[:12]], [], FireRecipe(), checkpoint=checkpoint)
    model = fitted.model
    model.to_bundle().save(path := tmp_path / "model.safetensors")
    decisions = classify(model_from_bundle(Bundle.load(path, kind="fire")), tested)

    assert decisions == classify(model, tested)
    (learnt,) = classify(model, plumes[:1], feature_cache=checkpoint.feature_cache)
    assert learnt.embedding_hash == fitted.example_stats[plumes[0]].embedding_hash
    assert [each.smoke for each in decisions] == [True] * 3 + [False] * 3
    for decision, plume in zip(decisions, plumes[12:], strict=False):
        found = next(box for box in decision.boxes if box.label is Hazard.SMOKE)
        assert list(found.edges) == pytest.approx(list(plume.boxes[0][1]), abs=3 / 32)


def test_a_frame_is_learnt_as_its_cameras_zone_showed_it(ready, example, checkpoint):
    zone, cache = Box(0.1, 0.2, 0.45, 0.7), checkpoint.feature_cache
    frames = [example(camera_frame(n), camera="yard") for n in range(10)]
    shown = example(Image.fromarray(WatchedArea((zone,)).apply(np.asarray(camera_frame(10)))))

    def p_fire(examples):
        model = fit(examples, [], FireRecipe(), checkpoint=checkpoint).model
        return classify(model, [shown], feature_cache=cache)[0].p_fire

    assert p_fire([replace(each, zones=(zone,)) for each in frames]) < 0.5 < p_fire(frames)


def camera_frame(number):
    """Hills, with a poster of flames on the left."""
    frame = camera_still(number, fire=False, size=(400, 300))
    frame.paste(scene(1, fire=True, size=(140, 150)), (40, 60))
    return frame


def test_smoke_labels_with_no_opposite_do_not_turn_their_scene_into_smoke(example, checkpoint):
    plumes = [example(with_plume(n)[0], smoke=True) for n in range(10)]
    plain = [example(scene(n, fire=False, size=(320, 240))) for n in range(20, 36)]

    def flagged(learnt):
        model = fit(learnt, [], FireRecipe(), checkpoint=checkpoint).model
        return sum(each.smoke for each in classify(model, plain[10:]))

    assert flagged([*plumes, *plain[:10]]) == 0 < flagged(plumes)
