import numpy as np

from apps.accounts.models import User
from apps.datasets.labels.editing import label_span
from tests.apps.burner_runs import add_burner_run, campaign_of

DAY = 86_400


def states(seconds, *spans):
    whole = np.zeros(seconds, np.int8)
    for state, start, end in spans:
        whole[start:end] = state
    return whole


def test_a_cell_opens_its_spans_and_peoples_labels_count_over_the_log(engineer):
    said = states(7200, (2, 10, 15), (2, 3590, 3620), (2, 5000, 5040))
    run = add_burner_run(campaign_of(7200), said, states(7200, (2, 5000, 5040)))
    recording = run.dataset.recordings.first()
    label_span(recording, start_s=10, end_s=12, state=2, author=User.objects.get())

    spans = engineer.get(run.matrix_links()[0][2]).context["spans"]

    assert [(s["start"], s["end"], s["offset_s"]) for s in spans] == [
        (3600, 3620, 0),
        (3590, 3600, 3590),
        (12, 15, 12),
    ]


def test_stepping_finds_the_nearest_span_each_way(engineer):
    run = add_burner_run(
        campaign_of(7200), states(7200, (1, 20, 40), (2, 70, 80)), states(7200, (1, 20, 35))
    )

    def step(query):
        return engineer.get(f"/burner/runs/{run.pk}/step.json?{query}").json()["span"]

    assert step("to=transition&at=20") == [40, 70]
    assert step("to=transition&at=70") == [80, 7200]
    assert step("to=disagreement&at=-1") == [35, 40]
    assert step("to=disagreement&at=99&back=true") == [70, 80]
    assert step("to=uncertain&at=-1") is None


def test_a_two_day_plot_keeps_a_flame_out_and_the_mean_coal_rate(engineer):
    log = states(2 * DAY, (1, DAY, 2 * DAY))
    run = add_burner_run(campaign_of(2 * DAY), states(2 * DAY, (2, 100_000, 100_001)), log)

    data = engineer.get(f"/burner/runs/{run.pk}/timeline.json").json()

    ((_, start, end),) = [bar for bar in data["lanes"]["model"] if bar[0] == 2]
    assert start <= 100_000 < end < start + 200
    assert data["traces"]["coal_rate"] == [60] * 720 + [35] * 720


def test_one_long_span_of_better_seconds_is_not_a_significant_difference(engineer):
    dataset, log = campaign_of(3600), states(3600)
    old = add_burner_run(dataset, states(3600, (1, 0, 120)), log)
    spread = add_burner_run(
        dataset, states(3600, *((1, at, at + 12) for at in range(0, 600, 60))), log
    )
    new = add_burner_run(dataset, log, log)

    def outcome(beside):
        query = f"?old={beside.version_id}&dataset={dataset.pk}"
        return engineer.get(f"/burner/models/{new.version_id}/compare/{query}").context["outcome"]

    spell, many = outcome(old), outcome(spread)
    assert spell["difference"]["fixed"] == many["difference"]["fixed"] == 120
    assert (spell["difference"]["conclusion"], many["difference"]["conclusion"]) == (
        "chance",
        "better",
    )
    assert (spell["difference"]["too_few"], many["difference"]["too_few"]) == (True, False)
    assert spell["sides"][0]["scores"]["accuracy"]["low"] < 0.9
    assert [(span["start"], span["end"]) for span in spell["changes"]["fixed"]] == [(0, 120)]
    assert engineer.get(spell["sides"][0]["cells"][0][1]).context["seconds"] == 120
