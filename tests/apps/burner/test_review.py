import pytest

from apps.accounts.models import Role
from apps.burner import current_scores
from apps.burner.current_scores import update_review_queues
from apps.datasets.labels.spans import spans_by_recording
from apps.registry.promotion import put_in_production, roll_back
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.labels import UNLABELLED
from ml.readers.video import Video

JSON = "application/json"


@pytest.fixture
def day(train, classify, imported, other_day_files):
    """A campaign whose log is 20 s off, so that the model disagrees with it at each change."""
    return classify(imported(*other_day_files), train().version).dataset


@pytest.fixture
def waiting(api, day):
    url = f"/api/v1/burner/review-spans/?recording__dataset={day.pk}"
    return lambda: api.get(url).json()["results"]


def answer(client, span, given):
    seconds = {name: span[name] for name in ("recording", "start_s", "end_s")}
    sent = client.post("/api/v1/burner/review-spans/answer/", seconds | {"answer": given}, JSON)
    assert sent.status_code == 200


def labelled_seconds(day):
    spans = spans_by_recording(day.pk)[day.recordings.get().pk]
    return (GroundTruth(spans=spans).from_people(130) != UNLABELLED).nonzero()[0].tolist()


def test_an_answer_labels_just_what_its_clip_shows_and_can_be_undone(
    day, waiting, engineer, tmp_path
):
    first, *others = waiting()
    assert "unstable" in (first["state"], first["log_state"])
    clip = engineer.get(f"/burner/campaigns/{day.pk}/review/").text.split('data-src="')[1]
    (tmp_path / "clip.mp4").write_bytes(engineer.get(clip.split('"')[0]).content)

    answer(engineer, first, "semi_stable")

    assert labelled_seconds(day) == list(range(first["start_s"], first["end_s"]))
    assert Video(tmp_path / "clip.mp4").describe().frames == 8 * len(labelled_seconds(day))
    assert waiting() == others
    answer(engineer, first, "")
    assert (labelled_seconds(day), waiting()) == ([], [first, *others])


@pytest.mark.parametrize("undoer", [0, 1])
def test_an_undo_leaves_the_other_reviewers_label(day, waiting, engineer, signed_in, undoer):
    first, people = waiting()[0], [engineer, signed_in(Role.REVIEWER)]
    answer(people[0], first, "stable")
    answer(people[1], first, "semi_stable")

    answer(people[undoer], first, "")

    (spans,) = spans_by_recording(day.pk).values()
    assert spans == [(1 - undoer, first["start_s"], first["end_s"])]


def test_the_queue_outlasts_versions_and_asks_nothing_twice(
    day, waiting, train, classify, engineer
):
    old = day.burner_runs.get().version
    put_in_production(old, user=None)
    first, second, *others = waiting()
    answer(engineer, first, "stable")
    answer(engineer, second, "unclear")

    new = train(old.dataset, other_datasets=[day.pk]).version
    roll_back(put_in_production(new, user=None), replaces=new.pk, user=None)
    assert waiting() == others
    assert f"{len(others)} clips of" in engineer.get("/review/").text

    classify(day, old)
    asked = {at for span in waiting() for at in range(span["start_s"], span["end_s"])}
    assert asked
    assert not asked & {at for s in (first, second) for at in range(s["start_s"], s["end_s"])}


def test_the_queue_follows_labels_and_the_lag_with_no_page_open(
    day, waiting, label, engineer, monkeypatch
):
    monkeypatch.setattr(current_scores, "QUEUE_UPDATE_S", 60)
    first, *others = waiting()

    label(day, first["start_s"], first["end_s"], 0)
    update_review_queues()
    assert waiting() == others

    engineer.post(f"/burner/runs/{day.burner_runs.get().pk}/lag/", {"lag_s": 23})
    update_review_queues()
    assert not [span for span in waiting() if span["state"] != span["log_state"]]
