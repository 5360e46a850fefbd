from dataclasses import replace

import numpy as np
import pytest

from ml.bundle import Bundle
from ml.burner.evaluation.coal_bands import Bands
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.studies import latent_trials
from ml.burner.fitting import fit, fit_encoder, fit_states
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.states.reasons import Reason
from ml.burner.training_set import Footage, TrainingSet
from ml.burner.watching import OnlineClassifier, classify
from ml.checkpoint import Checkpoint
from ml.errors import InputError
from ml.labels import State
from ml.schedule import Preset
from tests.samples import write_video

QUICK = BurnerRecipe(method=BurnerMethod.GUIDED, preset=Preset.QUICK)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return Checkpoint(tmp_path_factory.mktemp("training"))


@pytest.fixture(scope="module")
def learn(seconds, checkpoint):
    encoder = fit_encoder(TrainingSet([Footage(seconds)]), QUICK, checkpoint)

    def model(truth=None, footage=seconds, **settings):
        recipe = replace(QUICK, **settings)
        data = TrainingSet([Footage(footage, truth or GroundTruth())], recipe.window_s)
        return fit_states(data, encoder, recipe)

    return model


@pytest.fixture(scope="module")
def model(learn, logged):
    return learn(logged)


def accuracy(model, day):
    seconds, truth = day
    return (classify(model, seconds)["state"] == truth).mean()


def test_a_model_guided_by_the_log_finds_its_lag_and_reads_another_day(model, other_day):
    assert model.lag_s == pytest.approx(3, abs=1)
    assert accuracy(model, other_day) > 0.93


@pytest.mark.parametrize("seed", range(3))
def test_with_no_labels_the_states_are_named_by_appearance_whatever_the_seed(
    learn, other_day, seed
):
    model = learn(seed=seed)

    assert model.diagnostics["named_by"] == "looks"
    assert accuracy(model, other_day) > 0.9


@pytest.mark.parametrize("method", [method for method in BurnerMethod if method.is_papers])
def test_each_of_the_papers_methods_learns_the_states_and_survives_saving(
    learn, logged, seconds, tmp_path, method
):
    model = learn(logged, method=method)
    model.to_bundle().save(tmp_path / "model")

    predictions = classify(
        BurnerModel.from_bundle(Bundle.load(tmp_path / "model", kind="burner")), seconds
    )

    assert predictions.tobytes() == classify(model, seconds).tobytes()
    assert (predictions["state"] == logged.labels(130, lag_s=3)).mean() > 0.8


@pytest.mark.parametrize("settings", [{"mixtures": 2}, {"window_s": 2}], ids=str)
def test_mixtures_and_longer_windows_work(learn, logged, other_day, settings):
    assert accuracy(learn(logged, **settings), other_day) > 0.88


def test_a_few_labelled_spans_steer_the_model_even_against_appearance(learn, seconds):
    spans = [Span(State.SEMI_STABLE, 5, 15), Span(State.STABLE, 38, 48)]

    states = classify(learn(GroundTruth(spans=spans)), seconds)["state"]

    assert [states[at] for at in (120, 92, 70)] == [State.SEMI_STABLE, State.STABLE, State.UNSTABLE]


def test_a_flame_lost_while_coal_flows_is_not_learnt_as_stable(learn, seconds):
    model = learn(GroundTruth(spans=[Span(State.STABLE)]))

    predictions = classify(model, seconds)[62:80]

    assert (predictions["state"] == State.UNSTABLE).all()
    assert (predictions["reason"] == Reason.NONE).all()
    assert "the picture shows none" in model.diagnostics["notices"][0]


def test_a_steady_flame_is_one_state_and_its_model_still_reports_a_flame_out(learn, seconds):
    model = learn(footage=np.concatenate([seconds[:28], seconds[108:]]))

    states = classify(model, seconds)["state"]

    assert "only one state: stable" in model.diagnostics["notices"][0]
    assert (states[:28] == State.STABLE).all()
    assert (states[62:80] == State.UNSTABLE).all()


def test_footage_of_two_states_is_not_cut_into_three(learn, seconds):
    model = learn(footage=np.concatenate([seconds[:28], seconds[62:80], seconds[108:]]))

    assert set(model.states.names) == {State.STABLE, State.UNSTABLE}


def test_a_blow_off_at_full_coal_rate_shows_at_once(model, other_day):
    assert classify(model, other_day[0])["state"][9:12].tolist() == [
        State.STABLE,
        State.UNSTABLE,
        State.UNSTABLE,
    ]


@pytest.mark.parametrize(
    ("cut", "window_s"), [(1, 1), (33, 1), (58, 1), (97, 1), (33, 7), (58, 10)]
)
def test_cutting_a_video_short_never_changes_earlier_seconds(model, seconds, cut, window_s):
    whole, part = (classify(model, each, window_s=window_s) for each in (seconds, seconds[:cut]))

    np.testing.assert_allclose(part["probabilities"], whole["probabilities"][:cut], atol=1e-5)


def test_hindsight_agrees_with_the_live_states_away_from_changes(model, seconds):
    live, later = (classify(model, seconds, hindsight=flag)["state"] for flag in (False, True))

    assert (live == later).mean() > 0.95


def test_missing_and_frozen_video_is_no_signal_even_with_a_ticking_clock(
    model, pictures, seconds_of, tmp_path
):
    frozen = [pictures[39].copy() for _ in range(32)]
    for number, picture in enumerate(frozen):
        picture[:4, :12] = 255 * (number // 4 % 2)
    times_s = [n / 8 for n in (*range(96), *range(120, 144))]
    shown = [*pictures[:40], *frozen, *pictures[72:120]]

    predictions = classify(
        model, seconds_of(write_video(tmp_path / "v.mkv", shown, times_s=times_s))
    )

    assert predictions["state"].tolist() == [0] * 5 + [3] * 4 + [0] * 3 + [3] * 3 + [0] * 3
    assert predictions["reason"][[6, 13]].tolist() == [Reason.FROZEN, Reason.MISSING]
    assert np.isnan(predictions["probabilities"][6]).all()


@pytest.mark.parametrize("window_s", [1, 3])
def test_skipping_the_gaps_gives_the_states_of_a_camera_that_waits_through_them(
    model, with_gaps, window_s
):
    camera = OnlineClassifier(model, window_s=window_s)
    live = np.concatenate([camera.classify_next(second) for second in with_gaps[:][:, None]])

    predictions = classify(model, with_gaps, window_s=window_s)

    assert predictions[["state", "reason"]].tolist() == live[["state", "reason"]].tolist()
    np.testing.assert_allclose(predictions["probabilities"], live["probabilities"], atol=1e-3)


def test_training_takes_each_run_between_gaps_as_a_sequence_at_its_own_seconds(with_gaps):
    truth = GroundTruth(spans=[Span(State.SEMI_STABLE, 16, 17)])

    data = TrainingSet([Footage(with_gaps, truth)])

    assert data.lengths[:4] == [3, 5, 7, 5]
    assert data.indices[:9, 1].tolist() == [0, 1, 2, 4, 5, 6, 7, 8, 16]
    assert np.flatnonzero(data.labels({0: 0}) == State.SEMI_STABLE).tolist() == [8]
    assert (data.frames(np.array([8])) == with_gaps["mean"][16]).all()


def test_darkness_straight_after_flame_is_unstable_and_not_a_frozen_feed(
    model, pictures, seconds_of, tmp_path
):
    shown = pictures[:24] + [np.zeros_like(pictures[0])] * 24

    predictions = classify(model, seconds_of(write_video(tmp_path / "v.mp4", shown, rate=8)))

    assert predictions["state"].tolist() == [State.STABLE] * 3 + [State.UNSTABLE] * 3


@pytest.mark.parametrize(
    "spoil",
    [lambda picture: np.roll(picture, 10, axis=0), lambda picture: picture // 2 + 50],
    ids=["moved camera", "fouled lens"],
)
def test_a_picture_unlike_the_training_video_is_uncertain(
    model, pictures, seconds_of, tmp_path, spoil
):
    shown = pictures[:24] + list(map(spoil, pictures[24:48]))

    predictions = classify(model, seconds_of(write_video(tmp_path / "v.mp4", shown, rate=8)))

    assert [Reason(reason).quality for reason in predictions["reason"]] == ["good"] * 3 + [
        "uncertain"
    ] * 3


def test_too_little_video_is_refused_before_any_training(seconds):
    with pytest.raises(InputError, match="at least 20 seconds"):
        fit([Footage(seconds[:10])], QUICK)


def test_a_collapsed_auto_encoder_is_refused(model, seconds):
    collapsed = BurnerModel.from_bundle(model.to_bundle()).encoder
    collapsed.dense[3].bias.data.fill_(-1e4)

    with pytest.raises(InputError, match="collapsed"):
        fit_states(TrainingSet([Footage(seconds)]), collapsed, QUICK)


def test_a_latent_trial_reconstructs_better_than_a_flat_colour(model, seconds, checkpoint):
    (trial,) = latent_trials(TrainingSet([Footage(seconds)]), QUICK, checkpoint, sizes=[1024])

    assert trial.error < (seconds["mean"] / 255).var(axis=(0, 1, 2)).mean()
    assert trial.reconstructions.shape == (8, 128, 128, 3)


@pytest.fixture(scope="module")
def darker_days(campaign, seconds_of, tmp_path_factory):
    """Two days behind a lens that has darkened, and the true state of each of their seconds."""
    scene = replace(campaign.scene, colour=tuple(level + 0.25 for level in campaign.scene.colour))
    days = (replace(campaign, scene=scene, seed=seed) for seed in (2, 3))
    truth = Bands().label(campaign.coal_rate(np.arange(130) + 0.5 - campaign.lag_s))
    return *(seconds_of(day.render(tmp_path_factory.mktemp("dark"))[0]) for day in days), truth


@pytest.mark.slow
@pytest.mark.parametrize("first_day_has_a_log", [True, False])
def test_a_few_labels_on_a_day_that_looks_different_carry_to_the_next(
    seconds, logged, darker_days, checkpoint, first_day_has_a_log
):
    second_day, third_day, truth = darker_days
    first = Footage(seconds, logged if first_day_has_a_log else GroundTruth())
    spans = [Span(truth[at], at, at + 8) for at in (10, 42, 66)]
    recipe = replace(QUICK, latent_size=64)

    old, new = (
        fit(footage, recipe, checkpoint=checkpoint)
        for footage in ([first], [first, Footage(second_day, GroundTruth(spans=spans), campaign=1)])
    )

    def accuracy(model, day):
        return (classify(model, day)["state"] == truth).mean()

    assert accuracy(old, third_day) < 0.8 < 0.9 < accuracy(new, third_day)
    assert accuracy(new, seconds) > 0.9
    assert new.diagnostics["campaigns"][1]["from_people"] == [8, 8, 8]


@pytest.mark.slow
def test_flames_that_are_labelled_on_a_very_dark_day_are_no_longer_taken_as_out(
    seconds, logged, pictures, other_day, seconds_of, checkpoint, tmp_path
):
    dim = [(picture * 0.35).astype(np.uint8) for picture in pictures]
    dark_day = seconds_of(write_video(tmp_path / "dark.mp4", dim, rate=8))
    spans = [Span(State.STABLE, 5, 15), Span(State.SEMI_STABLE, 40, 50)]
    recipe, first = replace(QUICK, latent_size=64), Footage(seconds, logged)

    old, new = (
        fit(footage, recipe, checkpoint=checkpoint)
        for footage in ([first], [first, Footage(dark_day, GroundTruth(spans=spans), campaign=1)])
    )

    def called_out(model, day):
        return classify(model, day)["state"] == State.UNSTABLE

    assert called_out(old, dark_day)[87:100].mean() > 0.5
    assert not called_out(new, dark_day)[87:].any()
    assert called_out(new, dark_day)[62:78].all()
    assert called_out(new, other_day[0])[11:16].all()  # a blow-off on a bright day
