"""docs/measurements/burner-accuracy.md. All its figures but the spray flame's are simulated."""

import time

import numpy as np
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold

from apps.burner.studies import LATENT_SIZES
from ml.burner.evaluation import studies
from ml.burner.evaluation.doubtful_spans import doubtful_spans
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.scoring import agreement, events, score
from ml.burner.fitting import fit, fit_encoder, fit_states
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.states.predictions import is_uncertain
from ml.burner.training_set import Footage, TrainingSet
from ml.burner.watching import classify_with_each
from ml.labels import UNLABELLED, State
from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.schedule import Preset
from tests.acceptance.campaigns import CHANGES, LAG_S, TAG, changed_days, true_states, two_days
from tests.acceptance.figures import recalls, share
from tests.installation import read_csv

pytestmark = pytest.mark.acceptance

OURS = (BurnerMethod.ROBUST, BurnerMethod.GUIDED, BurnerMethod.UNSUPERVISED)


def fit_ours(data, encoder, checkpoint, seed=0):
    recipes = (BurnerRecipe(method=method, seed=seed) for method in OURS)
    return [fit_states(data, encoder, recipe, checkpoint=checkpoint) for recipe in recipes]


def states_of(models, recordings):
    """For each model, its states for each recording."""
    predictions = [classify_with_each(models, each.seconds) for each in recordings]
    return [[each["state"] for each in own] for own in zip(*predictions, strict=True)]


def scores_of(models, recordings):
    return [
        score(states, [each.truth for each in recordings], LAG_S)
        for states in states_of(models, recordings)
    ]


def line(scores):
    return (
        f"{share(scores['with_lag']['accuracy'])}, recall {recalls(scores['with_lag'])}, "
        + ", ".join(
            f"{name} {scores[name]['accuracy']['value']:.1%}"
            for name in ("without_lag", "papers_way")
        )
    )


def test_the_commands_with_labels_used_only_for_naming(plant, shared_data, record, tmp_path):
    train, test = (shared_data / "burner" / "simulated" / name for name in ("train", "test"))
    began = time.monotonic()
    plant.run(
        "burner",
        "train",
        train,
        "--name",
        "F",
        "--method",
        "unsupervised",
        "--log",
        train / "coal_rate.csv",
        "--tag",
        TAG,
    )
    took_s = time.monotonic() - began

    said = plant.run(
        "burner",
        "classify",
        test,
        "--model",
        "F",
        "--output",
        tmp_path / "out.csv",
        "--log",
        test / "coal_rate.csv",
        "--tag",
        TAG,
        "--lag",
        0,
    )

    rows = read_csv(tmp_path / "out.csv")
    record(
        f"trained in {took_s:.0f} s.",
        said,
        sum(row["quality"] != "good" for row in rows),
        "not good",
    )
    assert np.mean([row["state"] == row["log_state"] for row in rows if row["log_state"]]) >= 0.92


def test_the_spray_clips_run_from_upload_to_timeline(plant, shared_data, record, tmp_path):
    clips = shared_data / "burner" / "spray-flame"

    record(
        plant.run(
            "burner",
            "train",
            clips,
            "--name",
            "spray",
            "--labels",
            clips / "labels.csv",
            "--preset",
            "quick",
        )
    )
    plant.run("burner", "classify", clips, "--model", "spray", "--output", tmp_path / "out.csv")

    rows = read_csv(tmp_path / "out.csv")
    assert len({row["source"] for row in rows}) == 35
    assert {row["state"] for row in rows} == {"stable", "semi_stable", "unstable"}


@pytest.mark.parametrize("seed", [0, 1])
def test_another_day_whatever_the_seed(days, checkpoint, record, seed):
    data = TrainingSet(days[0])
    models = fit_ours(
        data, fit_encoder(data, BurnerRecipe(seed=seed), checkpoint), checkpoint, seed
    )

    results = scores_of(models, days[1])

    for model, scores in zip(models, results, strict=True):
        record(model.recipe.method, model.recipe.seed, f"lag {model.lag_s}", line(scores))
    record(results[0]["events"], "live units", models[1].diagnostics["live_units"])
    for model, scores in zip(models, results, strict=True):
        assert model.lag_s == pytest.approx(LAG_S, abs=3)
        assert scores["with_lag"]["accuracy"]["value"] >= 0.95
        assert scores["with_lag"]["recall"][State.SEMI_STABLE]["value"] >= 0.88


def test_every_method(days, checkpoint, record):
    models = studies.fit_every_method(TrainingSet(days[0]), BurnerRecipe(), checkpoint)

    training, test = (scores_of(models, day) for day in days)

    for model, seen, unseen in zip(models, training, test, strict=True):
        record(
            model.recipe.method,
            "training",
            share(seen["with_lag"]["accuracy"]),
            "test",
            line(unseen),
        )
    record("variance kept", sum(models[1].diagnostics["explained_variance"]))
    accuracies = [scores["with_lag"]["accuracy"]["value"] for scores in test]
    assert accuracies[0] >= max(accuracies) - 0.005


def test_other_burners_lags_lighting_and_blow_offs(footage, checkpoint, record, tmp_path):
    delays_s = []
    for number in range(100, 104):
        first, other = two_days(number)
        video, log = first.render(tmp_path / f"{number}")
        data = TrainingSet(footage([video], [Log(log).series("", LogOptions())]))
        encoder = fit_encoder(data, BurnerRecipe(preset=Preset.QUICK), checkpoint)
        models = fit_ours(data, encoder, checkpoint)
        truth = true_states(other)

        results = states_of(models, footage(other.render(tmp_path / f"{number}")[:1]))

        for model, (states,) in zip(models, results, strict=True):
            scores, found = agreement(states, truth), events(states, truth)
            record(
                number,
                model.recipe.method,
                f"lag {model.lag_s} of {first.lag_s}",
                share(scores["accuracy"]),
                recalls(scores),
                found,
            )
            assert model.lag_s == pytest.approx(first.lag_s, abs=3)
            assert scores["accuracy"]["value"] >= 0.95
            assert (found["caught"], found["missed"]) == (6, 0)
            delays_s.append(found["longest_delay_s"])
    # A delay of 2 is an alarm in the third second.
    assert max(delays_s) <= 2


def test_real_flames_in_folds_by_clip(spray_clips, checkpoint, record):
    clips, labels = spray_clips
    repeats = 3
    right = np.zeros((len(OURS), len(clips)))
    for learnt, held in RepeatedStratifiedKFold(
        n_splits=5, n_repeats=repeats, random_state=0
    ).split(labels, labels):
        data = TrainingSet([clips[number] for number in learnt])
        encoder = fit_encoder(data, BurnerRecipe(preset=Preset.QUICK), checkpoint)
        models = fit_ours(data, encoder, checkpoint)
        for row, states in zip(
            right, states_of(models, [clips[number] for number in held]), strict=True
        ):
            row[held] += [
                np.mean(own == label) / repeats
                for own, label in zip(states, labels[held], strict=True)
            ]

    rng, balanced = np.random.default_rng(0), []
    for method, row in zip(OURS, right, strict=True):
        by_state = [row[labels == state] for state in range(3)]
        resampled = np.mean(
            [rng.choice(own, (10_000, len(own))).mean(axis=1) for own in by_state], axis=0
        )
        balanced.append(np.mean([own.mean() for own in by_state]))
        record(
            method,
            f"{balanced[-1]:.1%}",
            np.quantile(resampled, [0.025, 0.975]).round(3),
            [round(own.mean(), 3) for own in by_state],
        )
    assert balanced[0] >= 0.69, "one human rater's agreement with the other ten"


def test_latent_sizes(days, checkpoint, record):
    """On the one recording that holds all three states."""
    trials = list(
        studies.latent_trials(
            TrainingSet(days[0][1:2]),
            BurnerRecipe(preset=Preset.QUICK),
            checkpoint,
            sizes=LATENT_SIZES,
        )
    )

    for trial in trials:
        record(trial.size, f"{trial.error:.5f}", trial.live_units)
    assert trials[0].error > trials[3].error


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("number", [2, 3])
def test_reviewing_a_changed_day_improves_the_next(
    number, change, footage, checkpoint, tmp_path, record
):
    """A simulated reviewer gives the true state of the queue's first 10 clips, where it is one."""
    days, recipe = changed_days(number, change), BurnerRecipe()
    files = [day.render(tmp_path / str(at)) for at, day in enumerate(days)]
    (first,) = footage([files[0][0]], [Log(files[0][1]).series("", LogOptions())])
    unchanged, second, third = footage([video for video, _ in files[1:]])
    _, *truths = map(true_states, days)
    old = fit([first], recipe, checkpoint=checkpoint)
    (said,) = classify_with_each([old], second.seconds)
    no_log = np.full(len(said), UNLABELLED, np.int8)
    queue = sorted(
        doubtful_spans(said["state"], no_log, is_uncertain(said)), key=lambda s: s.priority
    )
    spans = [
        Span(truths[1][start_s], start_s, end_s)
        for start_s, end_s, *_ in queue[:10]
        if len(set(truths[1][start_s:end_s])) == 1
    ]

    labelled = Footage(second.seconds, GroundTruth(spans=spans), campaign=1)
    new = fit([first, labelled], recipe, checkpoint=checkpoint)

    def accuracy(model, day, truth):
        return (states_of([model], [day])[0][0] == truth).mean()

    before, after = (accuracy(model, third, truths[2]) for model in (old, new))
    kept = [accuracy(model, unchanged, truths[0]) for model in (old, new)]
    record(
        f"{sum(span.end_s - span.start_s for span in spans)} s labelled;",
        f"third day of {len(truths[2])} s: {before:.1%} to {after:.1%};",
        "the old view: {:.1%} to {:.1%}".format(*kept),
    )
    assert after > min(before + 0.05, 0.93)
    assert kept[1] > kept[0] - 0.02
