"""docs/measurements/burner-field.md. All its figures but the spray flame's are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ml.burner.fitting import fit
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.training_set import Footage
from ml.burner.watching import classify
from ml.labels import UNLABELLED, State
from tests.acceptance.campaigns import LAG_S, true_states, two_days
from tests.acceptance.views import OTHER_VIEWS, TEN_VIEWS, UNSEEN_VIEWS, VIEW_S

pytestmark = pytest.mark.acceptance

STABLE, SEMI_STABLE, UNSTABLE, _ = State


def row(name, *shares):
    cells = ("" if share is None else f"{share:.1%}" for share in shares)
    return f"| {name} | {' | '.join(cells)} |"


def accuracy(said, truth):
    return (said["state"] == truth)[truth != UNLABELLED].mean()


def recall(said, truth, state):
    return (said["state"][truth == state] == state).mean()


def steady_only_scores(said, truth):
    """Stable recall, the share of semi-stable seconds warned of, unstable recall, and the AUC."""
    warned = np.isin(said["state"][truth == SEMI_STABLE], (SEMI_STABLE, UNSTABLE)).mean()
    alight = np.isin(truth, (STABLE, SEMI_STABLE)) & (said["state"] != State.NO_SIGNAL)
    auc = roc_auc_score(truth[alight] == STABLE, said["stability"][alight])
    return recall(said, truth, STABLE), warned, recall(said, truth, UNSTABLE), auc


def called_unstable(said, truth):
    share = (said["state"][truth == SEMI_STABLE] == UNSTABLE).mean()
    return f"{share:.0%} of the semi-stable seconds were called unstable"


def without_labels(recordings):
    return [Footage(each.seconds) for each in recordings]


@pytest.fixture(scope="module")
def views(plant, shared_data, footage):
    """The seconds of the test day's flame-out, by the name of the view that they are seen in."""
    steady, flame_out = sorted((shared_data / "burner" / "simulated" / "test").glob("*.mp4"))
    paths = {}
    for name, alteration in (TEN_VIEWS | OTHER_VIEWS | UNSEEN_VIEWS).items():
        paths[name] = plant.folder / "views" / f"{name}.mp4"
        if not paths[name].exists():
            unfinished = paths[name].with_stem("unfinished")
            alteration.apply(flame_out, steady, unfinished).rename(paths[name])
    return {name: footage([path])[0].seconds for name, path in paths.items()}


@pytest.fixture(scope="module")
def truth_of_views(days):
    return days[1][1].truth.labels(VIEW_S, LAG_S)


def test_one_training_holds_on_every_view(days, views, truth_of_views, checkpoint, record):
    truth = truth_of_views
    models = [
        fit(days[0], BurnerRecipe(), checkpoint=checkpoint),
        fit(without_labels(days[0]), BurnerRecipe(), checkpoint=checkpoint),
    ]
    guided = fit(days[0], BurnerRecipe(method=BurnerMethod.GUIDED), checkpoint=checkpoint)

    figures = {}
    for name, alteration in (TEN_VIEWS | OTHER_VIEWS | UNSEEN_VIEWS).items():
        results = [classify(model, views[name])[:VIEW_S] for model in (*models, guided)]
        scores = [(accuracy(said, truth), recall(said, truth, UNSTABLE)) for said in results]
        expected = alteration.condition
        view_right = None if expected is None else (results[0]["view"] == expected).mean()
        figures[name] = (*scores[0], *scores[1], view_right)
        record(row(name, *figures[name], scores[2][0]), np.bincount(results[0]["view"]))

    lowest = np.min([figures[name] for name in TEN_VIEWS], axis=0)
    assert (lowest >= (0.94, 0.9, 0.9, 0.9, 0.9)).all()
    assert all(figures[name][1] >= 0.9 for name in figures), "no view may hide the flame-out"


def test_ten_steady_minutes_are_enough(days, views, truth_of_views, checkpoint, record):
    model = fit(without_labels(days[0][:1]), BurnerRecipe(), checkpoint=checkpoint)

    said = np.concatenate([classify(model, each.seconds) for each in days[1]])
    truth = np.concatenate([each.truth.labels(len(each.seconds), LAG_S) for each in days[1]])
    clean = steady_only_scores(said, truth)
    altered = [
        steady_only_scores(classify(model, views[name])[:VIEW_S], truth_of_views)
        for name in TEN_VIEWS
    ]

    record(row("the other day", *clean), called_unstable(said, truth))
    record(row("the worst of the ten views", *np.min(altered, axis=0)))
    assert (np.array(clean) >= (0.95, 0.8, 0.9, 0.9)).all()
    assert "never seen this burner go out" in model.diagnostics["notices"][0]


@pytest.mark.parametrize("number", range(100, 104))
def test_ten_steady_minutes_of_another_burner(number, footage, checkpoint, record, tmp_path):
    first, other = two_days(number)
    steady = replace(first, feed=((0, 60), (200, 66), (400, 58), (600, 62)))
    learnt, tested = footage(day.render(tmp_path)[0] for day in (steady, other))

    model = fit([learnt], BurnerRecipe(), checkpoint=checkpoint)

    said, truth = classify(model, tested.seconds), true_states(other)
    scores = steady_only_scores(said, truth)
    record(row(f"burner {number}", *scores), called_unstable(said, truth))
    assert (np.array(scores) >= (0.9, 0.8, 0.9, 0.9)).all()


def test_the_index_ranks_real_flames_having_seen_only_stable_ones(spray_clips, checkpoint, record):
    clips, states = spray_clips
    stable, index = states == STABLE, np.zeros(len(clips))
    for learnt, held in StratifiedKFold(5, shuffle=True, random_state=0).split(states, states):
        steady = without_labels(clips[number] for number in learnt if stable[number])
        model = fit(steady, BurnerRecipe(), checkpoint=checkpoint)
        index[held] = [np.nanmean(classify(model, clips[n].seconds)["stability"]) for n in held]

    rng = np.random.default_rng(0)
    resampled = [rng.choice(index[own], (10_000, own.sum())) for own in (stable, ~stable)]
    aucs = (resampled[0][:, :, None] > resampled[1][:, None]).mean(axis=(1, 2))
    auc = roc_auc_score(stable, index)
    record(f"AUC {auc:.3f}", np.quantile(aucs, [0.025, 0.975]).round(2))
    record("median index", [np.median(index[states == state]).round() for state in range(3)])
    assert auc >= 0.9
