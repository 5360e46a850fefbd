"""The stability index, the camera's view and off or firing, on timelines and in their rows."""

import csv

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

from apps.burner.models import pack, unpack
from apps.burner.second_rows import as_csv
from apps.burner.timeline.plot_data import timeline
from apps.monitoring.models import Flag
from apps.registry.models import ModelVersion
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.states.causes import Cause
from tests.apps.burner_runs import add_burner_run, campaign_of

pytestmark = pytest.mark.django_db

DIP_S = 40_015


def steady_run(seconds, odd_second):
    """All is well, but for one second with a dip, a moved camera and no coal."""
    odd, states = np.arange(seconds) == odd_second, np.zeros(seconds)
    return add_burner_run(
        campaign_of(seconds),
        states,
        states,
        stability=np.where(odd, 33.6, 95),
        causes=np.where(odd, Cause.DIMMER | Cause.LIFTED, 0),
        view=np.where(odd, ViewCondition.MOVED, ViewCondition.OK),
        firing=np.where(odd, Firing.OFF, Firing.FIRING),
    )


def new_cells(row):
    return [row[name] for name in ("stability", "causes", "view", "firing")]


def test_the_csv_and_the_api_give_each_seconds_index_causes_view_and_firing(api):
    run = steady_run(20, 7)

    table = list(csv.DictReader("".join(as_csv(run)).splitlines()))
    rows = api.get(f"/api/v1/burner/runs/{run.pk}/seconds/").json()["results"]

    steady = ["95", "", "ok", "true"]
    assert list(map(new_cells, table)) == (
        [steady] * 7 + [["34", "dimmer, lifted", "moved", "false"]] + [steady] * 12
    )
    assert list(table[0])[-1] == "firing"
    assert list(map(new_cells, rows[6:8])) == [
        [95, "", "ok", True],
        [34, "dimmer, lifted", "moved", False],
    ]


def test_no_zoom_hides_a_dip_or_a_fault_of_one_second():
    run = steady_run(100_000, DIP_S)

    for shown in (0, 100_000), (DIP_S, 100_000), (0, DIP_S + 1), (DIP_S - 100, DIP_S + 100):
        drawn = timeline(run, *shown)

        traces = drawn["traces"]
        point = (DIP_S - shown[0]) // traces["bucket_s"]
        assert min(filter(None, traces["stability"])) == 34
        assert (34, "dimmer, lifted") in zip(
            traces["stability"][max(point - 1, 0) : point + 1],
            traces["causes"][max(point - 1, 0) : point + 1],
            strict=True,
        )
        (moved,) = (bar for bar in drawn["lanes"]["view"] if bar[0] == ViewCondition.MOVED)
        assert moved[1] <= DIP_S < moved[2]
        assert drawn["lanes"]["uncertain"] == []


def test_the_report_draws_the_index_and_a_camera_fault(engineer):
    report = engineer.get(f"/burner/runs/{steady_run(20, 7).pk}/report/").getvalue().decode()

    assert "6.5,5 7.5,66 8.5,5" in report
    assert '<rect class="camera-fault" x="7" width="1"' in report
    assert '<rect class="off" x="7" width="1"' in report


def test_the_report_repeats_the_models_warnings(engineer):
    run = steady_run(20, 7)
    warning = "This model has never seen this burner go out."
    ModelVersion.objects.update(details={"notices": [warning]})

    assert warning in engineer.get(f"/burner/runs/{run.pk}/report/").getvalue().decode()


def test_a_timeline_says_when_its_model_has_no_estimate_of_the_lag(engineer):
    page = steady_run(20, 7).get_absolute_url()

    for lag_s in None, 0:
        ModelVersion.objects.update(details={"lag_s": lag_s})
        assert ("no estimate of the lag" in engineer.get(page).text) == (lag_s is None)


def test_a_timeline_that_an_earlier_release_stored_has_none_of_them(api):
    run = steady_run(50_000, 7)
    for block in run.blocks.all():
        predictions, reference = unpack(block.predictions), unpack(block.reference)
        block.predictions = pack(repack_fields(predictions[list(predictions.dtype.names[:5])]))
        block.reference = pack(repack_fields(reference[["coal_rate", "from_log", "without_lag"]]))
        block.minutes = np.frombuffer(block.minutes, "f4").reshape(-1, 4)[:, :3].tobytes()
        block.lanes = bytes([0, 0, 1] * block.length_s)
        block.save()

    rows = api.get(f"/api/v1/burner/runs/{run.pk}/seconds/").json()["results"]

    assert new_cells(rows[7]) == [None, "", None, None]
    assert (rows[7]["flicker"], rows[7]["coal_rate"]) == (10, 60)
    for end_s in (100, 50_000):
        drawn = timeline(run, 0, end_s)
        assert drawn["lanes"]["view"] == drawn["lanes"]["firing"] == []
        assert drawn["lanes"]["uncertain"] == [(0, 0, end_s)]
        assert set(drawn["traces"]["stability"]) == {None}
        assert set(drawn["traces"]["flicker"]) == {10}


def test_a_burner_that_was_out_of_service_is_off_on_its_timeline(train, classify):
    first = train()
    dataset = first.dataset
    start_s = dataset.recordings.get().start.timestamp()
    Flag.objects.create(
        serial=10**6,
        series=dataset.burner.series,
        name="out_of_service",
        value=True,
        start_s=start_s + 65,
        end_s=start_s + 75,
    )
    dataset.simulated = False
    dataset.save()

    lane = timeline(classify(dataset, first.version), 10, 120)["lanes"]["firing"]

    assert lane == [(Firing.FIRING, 10, 65), (Firing.OFF, 65, 75), (Firing.FIRING, 75, 120)]
