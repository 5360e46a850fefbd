from dataclasses import replace

import numpy as np
import pytest

from ml.burner.camera.region_suggestion import suggest_region
from ml.burner.features.seconds import SECOND
from ml.burner.view import View
from tests.ml.burner.camera.filming import SCENE, STEADY, film, render

OWN = replace(SCENE, nozzle=(0.15, 0.44), angle_deg=0, length=0.5, spread=0.12, auto_exposure=0)
NEIGHBOUR = replace(OWN, nozzle=(0.2, 0.14), length=0.7)
OWN_ROOT, OWN_TIP, NEIGHBOURS_CORE = (0.19, 0.7), (0.55, 0.7), (0.4, 0.22)
WITH_FLAME_OUT = (1.0, 0.9, 0.6, 0.3, None, None, None, 0.3, 0.5, 0.9, 1.0, 0.95)
TURNDOWN = (1.0, 0.9, 0.6, 0.3, 0.2, 0.2, 0.3, 0.3, 0.5, 0.9, 1.0, 0.95)
ON_ITS_OWN = (0.3, 1.0, 0.9, None, 1.0, 0.3, 1.0, 1.0, 0.9, 0.4, 1.0, 0.9)


def coal_rate(strengths):
    return np.array([0 if strength is None else 27 + 39 * strength for strength in strengths])


def holds(box, point):
    return box.left <= point[0] <= box.right and box.top <= point[1] <= box.bottom


@pytest.mark.parametrize("strengths", [WITH_FLAME_OUT, TURNDOWN], ids=["flame-out", "turndown"])
@pytest.mark.parametrize("neighbour", [(1.0,) * 12, ON_ITS_OWN], ids=["steady", "varying"])
def test_the_region_holds_this_flame_and_not_a_larger_neighbour(strengths, neighbour):
    seconds = film(np.maximum(render(strengths, OWN), render(neighbour, NEIGHBOUR, seed=1)))
    rates = coal_rate(strengths)
    rates[1] = np.nan
    region = suggest_region(seconds, rates)
    assert holds(region, OWN_ROOT)
    assert holds(region, OWN_TIP)
    assert not holds(region, NEIGHBOURS_CORE)


@pytest.mark.parametrize(
    "rates",
    [None, np.full(12, np.nan), np.full(12, 60.0), np.zeros(12)],
    ids=["no log", "unknown", "constant", "zero"],
)
def test_without_a_useful_log_the_region_is_the_main_flame_with_a_margin(rates):
    region = suggest_region(film(render(WITH_FLAME_OUT, OWN)), rates)
    assert holds(region, (OWN_ROOT[0] - 0.05, OWN_ROOT[1]))
    assert holds(region, OWN_TIP)
    assert region.top > 0.3


def test_a_tiny_flame_in_a_corner_still_gets_a_region_that_can_be_used():
    seconds = np.zeros(3, SECOND)
    seconds["frames"] = 25
    seconds["deviation"][:, -2:, :3] = 20
    assert holds(View(suggest_region(seconds)).region, (0.04, 0.98))


def test_nothing_is_suggested_for_a_noisy_furnace_with_no_flame():
    noise = np.random.default_rng(0)
    assert suggest_region(film(render((None,) * 4), lambda each: noise.normal(each, 6))) is None


def test_gaps_are_passed_over():
    gaps, seconds = np.zeros(50, SECOND), film(render(STEADY, OWN))
    assert suggest_region(gaps) is None
    assert suggest_region(np.concatenate([gaps, seconds])) == suggest_region(seconds)
