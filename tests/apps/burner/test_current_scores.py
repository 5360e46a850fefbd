"""Scores follow their inputs with no step by the user, and agree with their downloads."""

import shutil
from datetime import timedelta

import pytest

from apps.burner import current_scores
from apps.burner.models import unpack
from apps.datasets import services
from apps.jobs.models import Job, Status
from apps.plant.models import Burner
from apps.registry.promotion import put_in_production
from ml.labels import FLAME_STATES, State
from tests.apps.downloads import rows_of

JSON = "application/json"


@pytest.fixture
def run(train, classify, imported, other_day_files, api):
    """The production version's timeline of a day that it never saw, with the right lag."""
    version = train().version
    put_in_production(version, user=None)
    found = classify(imported(*other_day_files), version)
    api.post(f"/api/v1/burner/runs/{found.pk}/lag/", {"lag_s": 23}, JSON)
    assert scores(api, found)["with_lag"]["accuracy"]["value"] > 0.9
    return found


def scores(api, run):
    return api.get(f"/api/v1/burner/runs/{run.pk}/").json()["scores"]


def matrix_of(rows, label="label", state="state"):
    return [
        [sum((row[label], row[state]) == (a.slug, b.slug) for row in rows) for b in FLAME_STATES]
        for a in FLAME_STATES
    ]


def change_labels(run, label, engineer):
    label(run.dataset, 0, 30, State.UNSTABLE)


def change_bands(run, label, engineer):
    Burner.objects.update(stable_from=70)


def change_lag(run, label, engineer):
    engineer.post(f"/burner/runs/{run.pk}/lag/", {"lag_s": 0})


def change_start(run, label, engineer):
    recording = run.dataset.recordings.get()
    start = recording.start + timedelta(seconds=25)
    services.correct_recording(recording, start=start, frame_rate=None)


@pytest.mark.parametrize("change", [change_labels, change_bands, change_lag, change_start])
def test_every_page_follows_a_change(run, label, engineer, api, change):
    states = [unpack(block.predictions).tobytes() for block in run.blocks.all()]
    before = scores(api, run)["with_lag"]["accuracy"]["value"]
    change(run, label, engineer)

    pages = [
        engineer.get(url).getvalue().decode()
        for url in ("/", run.version.get_absolute_url(), f"/burner/runs/{run.pk}/report/")
    ]
    now, rows = scores(api, run), rows_of(api.get(f"/api/v1/burner/runs/{run.pk}/csv/"))

    assert (accuracy := now["with_lag"]["accuracy"]["value"]) < before - 0.15
    assert all(f"{accuracy:.1%}" in page for page in pages)
    assert f"{before:.1%}" not in pages[0]
    assert matrix_of(rows) == now["with_lag"]["matrix"]
    assert matrix_of(rows, "label_without_lag") == now["without_lag"]["matrix"]
    assert sum(bool(row["given_state"]) for row in rows) == now["labelled_by_people"]
    cells = [[engineer.get(cell).context["seconds"] for cell in row] for row in run.matrix_links()]
    assert cells == now["with_lag"]["matrix"]
    assert [unpack(block.predictions).tobytes() for block in run.blocks.all()] == states


def test_scores_go_with_the_log_and_come_back_with_it(
    run, other_day_files, engineer, api, work, tmp_path
):
    before = scores(api, run)

    engineer.post(f"/data/logs/{run.dataset.logs.get().pk}/aside/")
    without = scores(api, run)
    log = shutil.copy(other_day_files[1], tmp_path / "coal.csv")
    services.start_import(run.dataset, user=None, paths=[str(log)])
    work()

    assert (without, scores(api, run)) == ({}, before)


def test_a_long_timeline_shows_no_old_figure_while_one_job_scores_it(
    run, engineer, api, work, monkeypatch
):
    monkeypatch.setattr(current_scores, "MAX_INLINE_VIDEO_S", 100)
    before = scores(api, run)["with_lag"]["accuracy"]["value"]
    Burner.objects.update(stable_from=70)

    pages = [engineer.get(url).text for url in (run.get_absolute_url(), "/")]
    waiting = api.get(f"/api/v1/burner/runs/{run.pk}/").json()
    Job.objects.exclude(arguments__run=run.pk).filter(status=Status.QUEUED).delete()

    assert all("Being scored again" in page and f"{before:.1%}" not in page for page in pages)
    assert (waiting["scores"], waiting["scoring_job"]) == ({}, work().pk)
    assert not Job.objects.filter(status=Status.QUEUED).exists()
    assert scores(api, run)["with_lag"]["accuracy"]["value"] < 0.7


def test_a_comparison_is_recomputed_from_its_download(run, train, label, engineer, work):
    other = train(run.version.dataset, window_s=4).version
    label(run.dataset, 0, 12, State.SEMI_STABLE)
    page = f"/burner/models/{other.pk}/compare/"
    engineer.post(page)
    work()

    outcome, rows = engineer.get(page).context["outcome"], rows_of(engineer.get(f"{page}csv/"))

    matrices = [side["scores"]["matrix"] for side in outcome["sides"]]
    assert matrices == [matrix_of(rows, state=name) for name in ("old_state", "new_state")]
    assert matrices[0] != matrices[1]
    assert (len(rows), matrices[0][1][0]) == (outcome["total"], pytest.approx(12, abs=3))


def test_figures_from_a_few_chosen_spans_say_so(
    train, classify, imported, other_day_files, label, engineer
):
    run = classify(imported(other_day_files[0]), train().version)

    label(run.dataset, 0, 12, State.SEMI_STABLE)

    said = "only the 12 seconds that people chose to label, and leave out 118 others"
    assert said in engineer.get(run.get_absolute_url()).text
    assert said in engineer.get(f"/burner/models/{run.version_id}/compare/").text


def test_footage_that_a_campaign_holds_twice_is_scored_once(
    train, imported, campaign_files, excerpt, api, engineer
):
    run = train(imported(*campaign_files, excerpt))

    rows, matrix = (
        rows_of(api.get(f"/api/v1/burner/runs/{run.pk}/csv/")),
        run.scores["with_lag"]["matrix"],
    )

    assert (len(rows), run.scores["with_lag"]["accuracy"]["total"]) == (190, 127)
    assert matrix_of(rows) == matrix
    assert engineer.get(run.matrix_links()[2][2]).context["seconds"] == matrix[2][2]
