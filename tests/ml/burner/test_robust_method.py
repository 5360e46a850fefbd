from dataclasses import replace

import numpy as np
import pytest

from ml.bundle import Bundle
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.fitting import fit
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerRecipe
from ml.burner.robust.stability import StabilityIndex, StabilityScale
from ml.burner.states.causes import Cause
from ml.burner.states.reasons import Reason
from ml.burner.training_set import Footage
from ml.burner.watching import OnlineClassifier, classify
from ml.labels import State
from ml.schedule import Preset
from tests.altered_views import alter
from tests.samples import write_video

QUICK = BurnerRecipe(preset=Preset.QUICK)
STEADY, TURNED_DOWN, OUT = slice(0, 28), slice(38, 54), slice(62, 80)
FOULED = "gblur=sigma=1.5,lutyuv=y=30+(val-16)*0.7"
VIEWS = {
    "knocked": "pad=104:70:8:6,crop=96:64:0:0",
    "darker": "lutyuv=y=16+(val-16)*0.5:u=128+(val-128)*0.5:v=128+(val-128)*0.5",
    "fouled": FOULED,
    "grey": "hue=s=0",
    "noisy and slow": "fps=4,noise=alls=20:allf=t",
}


@pytest.fixture(scope="module")
def model(seconds, logged):
    return fit([Footage(seconds, logged)], QUICK)


@pytest.fixture(scope="module")
def steady_model(seconds):
    return fit([Footage(seconds[STEADY]), Footage(seconds[108:])], QUICK)


@pytest.fixture
def seen_through(campaign_files, seconds_of, tmp_path):
    def altered(filters="", **options):
        return seconds_of(alter(campaign_files[0], tmp_path / "view.mp4", filters, **options))

    return altered


def share(predictions, state):
    return (predictions["state"] == state).mean()


def test_it_reads_another_day_and_shows_a_blow_off_at_once(model, other_day):
    seconds, truth = other_day

    states = classify(model, seconds)["state"]

    assert (states == truth).mean() > 0.9
    assert (states[11:16] == State.UNSTABLE).all()
    assert model.diagnostics["imitated"] == []


def test_it_learns_the_three_states_with_no_labels(seconds, other_day):
    model = fit([Footage(seconds)], QUICK)

    assert (classify(model, other_day[0])["state"] == other_day[1]).mean() > 0.88


@pytest.mark.parametrize("filters", VIEWS.values(), ids=VIEWS)
def test_it_holds_on_another_view(model, logged, seen_through, filters):
    predictions = classify(model, seen_through(filters))

    assert (predictions["state"] == logged.labels(len(predictions), lag_s=3)).mean() > 0.85
    assert share(predictions[OUT], State.UNSTABLE) == 1


@pytest.mark.parametrize("which", ["model", "steady_model"])
def test_a_neighbours_flame_does_not_hide_the_flame_out(
    which, campaign_files, seen_through, request
):
    neighbour = (campaign_files[0], 25, "hflip,scale=60:36,pad=96:64:36:0")

    predictions = classify(request.getfixturevalue(which), seen_through(neighbour=neighbour))

    assert share(predictions[OUT], State.UNSTABLE) > 0.9
    assert share(predictions[STEADY], State.UNSTABLE) == 0


def test_a_fouled_view_is_dirty_and_uncertain_while_a_clean_flame_out_is_ok(
    model, seconds, seen_through
):
    clean, fouled = classify(model, seconds), classify(model, seen_through(FOULED))

    assert set(clean["view"]) == {ViewCondition.OK}
    assert (fouled["view"] == ViewCondition.DIRTY).mean() > 0.9
    assert set(fouled["reason"][STEADY]) == {Reason.UNFAMILIAR}


def test_steady_running_alone_teaches_all_three_states(steady_model, other_day):
    seconds, truth = other_day

    predictions = classify(steady_model, seconds)

    assert share(predictions[truth == State.STABLE], State.STABLE) > 0.8
    assert share(predictions[truth == State.SEMI_STABLE], State.STABLE) < 0.2
    assert share(predictions[truth == State.UNSTABLE], State.UNSTABLE) > 0.85
    assert "never seen this burner go out" in steady_model.diagnostics["notices"][0]


def test_the_index_falls_with_the_coal_rate_and_names_its_causes(steady_model, seconds):
    predictions = classify(steady_model, seconds)

    assert predictions["stability"][STEADY].min() > 70
    assert predictions["stability"][TURNED_DOWN].max() < 60
    assert not predictions["stability"][OUT].any()
    assert np.median(predictions["causes"][STEADY]) == 0
    assert predictions["causes"][TURNED_DOWN].all()
    assert set(predictions["causes"][OUT]) == {Cause.OUT}


def test_the_index_is_half_at_its_scale_and_ignores_changes_for_the_better():
    index = StabilityIndex(StabilityScale(half_at=8), window_s=1)

    assert index.step(np.array([5, 0.5, -9, 2.5]), p_out=0) == (50, Cause.DIMMER | Cause.PULSING)


@pytest.mark.parametrize("window_s", [1, 3])
def test_a_file_gives_what_a_live_camera_gives(model, with_gaps, window_s):
    camera, exact = OnlineClassifier(model, window_s=window_s), ["state", "reason", "view"]
    live = np.concatenate([camera.classify_next(second) for second in with_gaps[:][:, None]])

    predictions = classify(model, with_gaps, window_s=window_s)

    assert predictions[exact].tolist() == live[exact].tolist()
    np.testing.assert_allclose(predictions["stability"], live["stability"], atol=0.1)


def test_a_saved_model_gives_the_same_answers(model, seconds, tmp_path):
    model.to_bundle().save(tmp_path / "model")

    loaded = BurnerModel.from_bundle(Bundle.load(tmp_path / "model", kind="burner"))

    assert classify(loaded, seconds).tobytes() == classify(model, seconds).tobytes()


@pytest.mark.parametrize(
    ("still", "state"),
    [
        pytest.param(lambda pictures: pictures[23], State.NO_SIGNAL, id="a flame"),
        pytest.param(lambda pictures: pictures[0] * 0 + 200, State.NO_SIGNAL, id="a blank screen"),
        pytest.param(lambda pictures: pictures[0] * 0, State.UNSTABLE, id="black"),
        pytest.param(lambda pictures: pictures[560], State.UNSTABLE, id="an empty furnace"),
        pytest.param(lambda pictures: pictures[560] + 100, State.UNSTABLE, id="one behind a veil"),
    ],
)
def test_a_still_picture_is_a_frozen_feed_unless_it_may_be_a_flame_out(
    model, pictures, seconds_of, tmp_path, still, state
):
    shown = pictures[:24] + [still(pictures)] * 32

    predictions = classify(model, seconds_of(write_video(tmp_path / "v.mp4", shown, rate=8)))

    assert predictions["state"][4:].tolist() == [state] * 3


def test_labels_from_a_camera_that_has_moved_far_are_learnt_beside_the_old_view(
    campaign, seconds, logged, seconds_of, tmp_path
):
    scene = replace(campaign.scene, nozzle=(0.92, 0.2), angle_deg=168)
    second_day, third_day = (
        seconds_of(replace(campaign, scene=scene, seed=seed).render(tmp_path / str(seed))[0])
        for seed in (2, 3)
    )
    truth = logged.labels(len(seconds), lag_s=3)
    spans = [Span(truth[at], at, at + 10) for at in (10, 42, 66)]

    model = fit(
        [Footage(seconds, logged), Footage(second_day, GroundTruth(spans=spans), campaign=1)], QUICK
    )

    for day in (seconds, third_day):
        assert (classify(model, day)["state"] == truth).mean() > 0.85


def test_a_change_of_exposure_in_steady_video_is_not_learnt_as_a_state(seconds):
    steady = np.concatenate([seconds[STEADY], seconds[108:]])
    darker = steady.copy()
    for name in ("mean", "deviation", "brightness", "flicker"):
        darker[name] = 0.7 * steady[name]

    model = fit([Footage(steady), Footage(darker)], QUICK)

    assert model.diagnostics["imitated"] == [State.SEMI_STABLE, State.UNSTABLE]
    assert share(classify(model, darker), State.STABLE) > 0.95


def test_one_wrong_label_does_not_switch_off_the_warning(seconds):
    spans = [Span(State.STABLE), Span(State.SEMI_STABLE, 10, 12)]
    steady = np.concatenate([seconds[STEADY], seconds[108:]])

    model = fit([Footage(steady, GroundTruth(spans=spans))], QUICK)

    assert share(classify(model, seconds)[TURNED_DOWN], State.STABLE) < 0.1


def test_an_unfamiliar_picture_is_uncertain_although_its_view_is_ok(model, seen_through):
    predictions = classify(model, seen_through(VIEWS["grey"]))[STEADY]

    assert set(predictions[["reason", "view"]].tolist()) == {(Reason.UNFAMILIAR, ViewCondition.OK)}
