from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import pytest
from safetensors.numpy import load, save

from ml.box import Box
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.camera.view_monitor import ViewMonitor
from ml.burner.camera.view_reference import ViewReference
from ml.burner.features.seconds import SECOND
from ml.burner.view import View
from ml.errors import InputError
from tests.ml.burner.camera.filming import (
    FLAME_OUT,
    SCENE,
    STEADY,
    film,
    fouled,
    moved,
    render,
    with_clock,
)

OK, DIRTY, MOVED, UNKNOWN = ViewCondition
NOISE = np.random.default_rng(0)
RADIUS = np.hypot(*np.meshgrid(np.linspace(-0.85, 0.85, 128), np.linspace(-0.53, 0.53, 80)))


def another_day(*changes, view=None):
    """A turndown and a flame-out, with other soot and glow."""
    return film(render(FLAME_OUT, replace(SCENE, glow=0.23), seed=1), *changes, view=view)


def watch(monitor, seconds, each_s=10):
    """The conditions, with each second held for long enough to change the monitor's mind."""
    return [monitor.update(second) for second in np.repeat(seconds, each_s)]


def changes_in(conditions):
    return [condition for condition, _ in groupby(conditions)]


@pytest.fixture(scope="module")
def reference():
    return ViewReference.fit(film(render(STEADY), with_clock))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda picture: picture, id="unchanged"),
        pytest.param(lambda picture: 0.5 * picture, id="darker"),
        pytest.param(lambda picture: 1.4 * picture, id="brighter"),
        pytest.param(lambda picture: picture + 20, id="black lifted but sharp"),
        pytest.param(lambda picture: picture @ np.tile([[0.3], [0.59], [0.11]], 3), id="grey"),
        pytest.param(lambda picture: 255 * (picture / 255) ** 0.7, id="gamma 0.7"),
        pytest.param(lambda picture: 255 * (picture / 255) ** 1.4, id="gamma 1.4"),
        pytest.param(lambda picture: picture * np.cos(0.7 * RADIUS)[..., None] ** 4, id="vignette"),
        pytest.param(lambda picture: NOISE.normal(picture, 8), id="noise"),
        pytest.param(moved(right=0.01), id="vibration"),
    ],
)
def test_the_view_stays_ok_through_a_flame_out_in_other_light(reference, change):
    assert set(watch(ViewMonitor(reference), another_day(change, with_clock))) == {OK}


@pytest.mark.parametrize("nozzle", [(0.5, 0.08), (0.05, 0.55)])
def test_a_neighbours_flame_is_no_fault(reference, nozzle):
    neighbour = render((0.9,) * len(FLAME_OUT), replace(SCENE, nozzle=nozzle, length=0.5), seed=2)
    seconds = film(np.maximum(render(FLAME_OUT, seed=1), neighbour), with_clock)
    assert set(watch(ViewMonitor(reference), seconds)) == {OK}


@pytest.mark.parametrize(
    "movement",
    [
        {"right": 0.05},
        {"right": -0.05},
        {"down": 0.05},
        {"down": -0.05},
        {"right": 0.3, "down": -0.2},
        {"zoom": 1.15},
        {"zoom": 0.8},
        {"right": 0.05, "down": 0.05, "border": cv2.BORDER_CONSTANT},
        {"right": 0.3, "down": -0.25, "border": cv2.BORDER_CONSTANT},
        {"degrees": 8, "border": cv2.BORDER_CONSTANT},
    ],
    ids=str,
)
def test_a_moved_camera_is_found_at_once_although_its_clock_stays_put(reference, movement):
    seconds = another_day(moved(**movement), with_clock)
    assert set(watch(ViewMonitor(reference), seconds)) == {MOVED}


@pytest.mark.parametrize(
    "changes",
    [(fouled(), with_clock), (with_clock, fouled()), (fouled(0.6), with_clock)],
    ids=["sharp clock", "blurred clock", "mild"],
)
def test_a_fouled_lens_is_found_at_once_and_through_a_flame_out(reference, changes):
    assert set(watch(ViewMonitor(reference), another_day(*changes))) == {DIRTY}


def test_gradual_fouling_is_reported_once_and_clears_within_ten_seconds_of_cleaning(reference):
    monitor, frames = ViewMonitor(reference), render(STEADY[:2], seed=1)
    fouling = np.concatenate([film(frames, fouled(step / 10)) for step in range(11)])
    assert changes_in(watch(monitor, fouling)) == [OK, DIRTY]
    assert watch(monitor, film(frames), each_s=5)[-1] is OK


def test_a_few_bad_seconds_are_no_fault(reference):
    clean, dirty = another_day()[:1], another_day(fouled())[:1]
    seconds = np.concatenate([clean, dirty, clean, dirty, clean])
    assert set(watch(ViewMonitor(reference), seconds, each_s=4)) == {OK}


@pytest.mark.parametrize(
    ("change", "condition"), [(moved(), OK), (moved(0.1), MOVED), (fouled(), DIRTY)]
)
def test_a_dark_furnace_neither_raises_nor_clears_a_fault(reference, change, condition):
    lit, dark = another_day(change)[:1], another_day(change, lambda picture: picture / 100)
    assert set(watch(ViewMonitor(reference), np.concatenate([lit, dark]))) == {condition}


@pytest.mark.parametrize(
    ("change", "condition"), [(moved(), OK), (moved(-0.06), MOVED), (fouled(), DIRTY)]
)
def test_a_mask_hides_no_fault(change, condition):
    view = View(masks=(Box(0, 0, 0.45, 0.14), Box(0.4, 0.8, 0.6, 0.95)))
    reference = ViewReference.fit(film(render(STEADY), view=view))
    assert set(watch(ViewMonitor(reference), another_day(change, view=view))) == {condition}


@pytest.mark.parametrize(
    ("scene", "view"),
    [(replace(SCENE, glow=0.0), View()), (SCENE, View(Box(0.2, 0.2, 0.8, 0.8)))],
    ids=["black ground", "cropped inside the port"],
)
def test_with_nothing_fixed_in_view_the_flame_raises_no_fault(scene, view):
    reference = ViewReference.fit(film(render(STEADY, scene), view=view))
    assert not reference.has_scenery
    assert set(watch(ViewMonitor(reference), film(render(FLAME_OUT, scene, 1), view=view))) == {OK}


def test_an_accepted_view_is_ok_at_once_and_later_faults_are_found_again(reference):
    knock, monitor = moved(0.1, 0.05), ViewMonitor(reference)
    watch(monitor, another_day()[:1])
    assert watch(monitor, another_day(knock)[:1], each_s=11)[-1] is MOVED
    monitor.reference = monitor.current_view()
    assert set(watch(monitor, another_day(knock))) == {OK}
    assert changes_in(watch(monitor, another_day(knock, fouled()))) == [OK, DIRTY]
    assert watch(monitor, another_day()[:1])[-1] is MOVED


def test_without_a_reference_the_view_is_unknown_but_can_be_accepted_after_nine_seconds():
    monitor, seconds = ViewMonitor(None), another_day()
    assert set(watch(monitor, seconds[:1], each_s=8)) == {UNKNOWN}
    assert monitor.current_view() is None
    monitor.update(seconds[:1])
    monitor.reference = monitor.current_view()
    assert np.array_equal(monitor.reference.picture, seconds["mean"][0])
    assert monitor.update(seconds[0]) is OK
    monitor.reference = None
    assert monitor.update(seconds[0]) is UNKNOWN


def test_pictures_from_before_a_loss_of_signal_are_never_accepted(reference):
    monitor, knocked = ViewMonitor(reference), another_day(moved(0.1))[:1]
    watch(monitor, another_day()[:1])
    monitor.lose_signal()
    watch(monitor, knocked, each_s=2)
    assert monitor.current_view() is None
    watch(monitor, knocked, each_s=8)
    assert np.array_equal(monitor.current_view().picture, knocked["mean"][0])


def test_a_stored_reference_is_small_and_carries_its_own_thresholds(reference):
    lenient = replace(reference.limits, veiled_sharpness=0.0)
    stored = [save(each.arrays()) for each in (reference, replace(reference, limits=lenient))]
    second = another_day(fouled())[0]
    assert len(stored[0]) < 100_000
    assert [ViewReference.from_arrays(load(each)).judge(second) for each in stored] == [DIRTY, OK]


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_reference_raises_no_fault(grey):
    blank = film(render(STEADY[:2]), lambda picture: np.full_like(picture, grey))
    assert set(watch(ViewMonitor(ViewReference.fit(blank)), blank)) == {OK}


def test_gaps_are_left_out_of_a_reference():
    gaps, seconds = np.zeros(9, SECOND), film(render(STEADY))[:1]
    picture = ViewReference.fit(np.concatenate([gaps, seconds])).picture
    assert np.array_equal(picture, seconds["mean"][0])
    with pytest.raises(InputError, match="at least one second"):
        ViewReference.fit(gaps)
