"""What may reach a burner's tags, and what may change them. The models are real."""

import io
import time
from datetime import timedelta

import pytest
from django.core.management import call_command

from apps.accounts.models import Role
from apps.burner.models import Run
from apps.burner.services import name_states
from apps.core.models import AuditEntry
from apps.dashboard.services import start_demo
from apps.datasets.models import Dataset, Recording
from apps.historian.publishing import publish_uploads
from apps.jobs.models import Job, Status
from apps.monitoring.capture import readings
from apps.monitoring.history import blocks
from apps.monitoring.history.values import Origin, no_signal
from apps.monitoring.models import Alarm, Block, Camera, utc_datetime
from apps.monitoring.services import save_camera
from apps.registry.services import delete_version, find_version
from ml.readers.video import Video
from tests.apps.historian.reading import at
from tests.apps.scripted_cameras import ScriptedCamera, live_values
from tests.samples import write_video

FIRST = 1_736_150_400
"""The campaign's start, 2025-01-06T08:00:00Z. It lasts 130 s."""
WHOLE = {"start": at(FIRST), "end": at(FIRST + 130)}


def flameweb(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=out)
    return out.getvalue()


@pytest.fixture
def video(campaign_files, work):
    """With F3:1 trained on it, and F3:2, which calls stable what F3:1 calls unstable."""
    video, log = campaign_files
    flameweb("burner", "train", video, "--log", log, "--name=F3", "--method=handcrafted")
    first = find_version("burner", "F3")
    name_states(first, [2 - name for name in first.details["names"]], user=None)
    work()
    return video


@pytest.fixture
def classify(video, tmp_path):
    def run(model, *options, path=video):
        output = ("--output", tmp_path / "out.csv")
        printed = flameweb("burner", "classify", path, f"--model={model}", *output, *options)
        publish_uploads()
        return printed

    return run


@pytest.fixture
def models(read):
    """The model of each second of the campaign."""
    return lambda: [name for (name,) in read("interpolated", "model", interval="1s", **WHOLE)]


def promote(model):
    flameweb("model", "promote", "burner", model)


def test_a_long_gap_in_a_recording_ends_its_states_and_is_not_stored(classify, video, tmp_path):
    pictures = [frame.rgb() for frame in Video(video).frames()][:48]
    times_s = [n / 8 + 20_000 * (n >= 24) for n in range(48)]
    path = write_video(tmp_path / "F3_20250106080000.mkv", pictures, times_s=times_s)

    classify("F3:1", "--burner=F3", path=path)

    series = Block.objects.first().series
    values = blocks.read([series], FIRST, FIRST + 20_006)[series]
    assert values["state"][[2, 3, 10_000, 20_003]].tolist() == [0, 3, 3, 0]
    assert values["serial"][3] > 0
    assert Block.objects.count() == 2


def test_trying_promoting_rolling_back_and_deleting_change_nothing_recorded(
    classify, poll, models, engineer
):
    promote("F3:1")
    classify("F3:1", "--burner=F3")
    recorded = poll()
    assert (recorded[0], recorded[70], recorded[-1]) == (
        (at(FIRST), 0),
        (at(FIRST + 70), 2),
        (at(FIRST + 130), 3),
    )

    assert "F3 v1 was in production" in classify("F3:2", "--burner=F3")
    promote("F3:2")
    classify("F3:2", "--burner=F3")
    flameweb("model", "rollback", "burner", "F3")
    for run in Run.objects.all():
        engineer.post(f"/burner/runs/{run.pk}/delete/")
    publish_uploads()

    assert not Run.objects.exists()
    assert (poll(), set(models())) == ([], {"F3:1"})


def test_training_comparing_and_other_versions_publish_nothing(
    classify, imported, video, poll, engineer, work
):
    second, dataset = find_version("burner", "F3:2"), imported(video)
    engineer.post(f"/burner/models/{second.pk}/compare/?dataset={dataset.pk}")
    work()
    promote("F3:1")
    classify("F3:2", "--burner=F3")
    promote("F3:2")
    publish_uploads()

    assert poll() == []


def test_with_nothing_in_production_the_first_run_fills_only_what_is_empty(classify, models, read):
    blocks.write("burner.F3", FIRST, live_values([1, 3]))
    blocks.write("burner.F3", FIRST + 2, no_signal(2))  # nothing was watching

    classify("F3:2", "--burner=F3")
    classify("F3:1", "--burner=F3")

    assert models() == [None] * 2 + ["F3:2"] * 128


def test_only_video_that_is_known_to_be_the_burners_reaches_its_tags(classify, poll, api, work):
    assert "nobody had said that the video shows F3" in classify("F3:1")
    guessed = Dataset.objects.first()
    classify("F3:1", "--burner=G1")
    again = {"dataset": guessed.pk, "version": find_version("burner", "F3:1").pk}
    api.post(f"/api/v1/datasets/{guessed.pk}/confirm-burner/")

    for simulated, seconds in ((True, 0), (False, 131)):
        Dataset.objects.update(simulated=simulated)
        api.post("/api/v1/burner/runs/", again)
        work()
        publish_uploads()
        assert len(poll()) == seconds


def test_a_recording_of_the_future_is_flagged_and_stays_out_until_it_is_corrected(
    classify, video, poll, engineer, api, tmp_path
):
    (clip := tmp_path / "ch1_20990101000000.mp4").write_bytes(video.read_bytes())

    assert "puts it in the future" in classify("F3:1", "--burner=F3", path=clip)
    recording = Recording.objects.latest("pk")
    assert "no recording had a believable start" in Run.objects.latest("pk").publication_note
    page, correct = recording.dataset.get_absolute_url(), f"/data/recordings/{recording.pk}/"
    assert "puts the recording in the future" in engineer.get(page).text
    listed = api.get(f"/api/v1/datasets/{recording.dataset_id}/").json()["recordings"]
    assert listed[0]["start_in_future"] is True
    refused = engineer.post(correct, {"start": at(time.time() - 60)}, follow=True)
    publish_uploads()
    assert ("would end after it was added" in refused.text, poll()) == (True, [])

    engineer.post(correct, {"start": at(FIRST)})
    publish_uploads()

    assert poll()[0] == (at(FIRST), 0)


def test_a_start_that_was_in_the_future_stays_wrong_when_its_time_has_come(classify, poll):
    Recording.objects.update(added_at=utc_datetime(FIRST) - timedelta(hours=2))

    classify("F3:1", "--burner=F3")

    assert poll() == []


def test_with_nothing_in_production_only_what_has_no_video_is_withdrawn(classify, models):
    classify("F3:1", "--burner=F3")
    Recording.objects.update(start=utc_datetime(FIRST + 30))

    flameweb("reprocess", "F3", "--start", WHOLE["start"], "--end", WHOLE["end"], "--withdraw")

    assert models() == [None] * 30 + ["F3:1"] * 100


def test_reprocessing_changes_just_its_range_tells_pollers_and_is_audited(
    classify, poll, models, api, work, signed_in
):
    blocks.write("burner.F3", FIRST + 10, live_values([1, 3]))
    classify("F3:1", "--burner=F3")
    promote("F3:2")
    poll()
    asked = {"burner": "F3", "start": at(FIRST + 5), "end": at(FIRST + 15)}

    assert signed_in(Role.REVIEWER).post("/api/v1/tags/reprocess/", asked).status_code == 403
    assert api.post("/api/v1/tags/reprocess/", asked).status_code == 202
    assert work().result == {"changed": 9}

    assert models() == ["F3:1"] * 5 + ["F3:2"] * 5 + [None] + ["F3:2"] * 4 + ["F3:1"] * 115
    assert poll() == [(at(FIRST + n), 2) for n in range(5, 15) if n != 10]
    title = "Reprocess F3 from 2025-01-06 08:00:05+00:00 to 2025-01-06 08:00:15+00:00"
    assert [(str(each.user), each.text) for each in AuditEntry.objects.filter(topic="record")] == [
        ("t (token)", f"{title}. Seconds changed: 9."),
        ("t (token)", f"{title}: asked for, with F3 v2."),
    ]
    edges = ("--start", asked["start"], "--end", asked["end"])
    flameweb("reprocess", "F3", *edges, "--replace-live")
    assert poll() == [(at(FIRST + 10), 2)]


def test_states_at_a_wrong_time_stay_until_they_are_withdrawn(classify, models, engineer, work):
    promote("F3:1")
    classify("F3:1", "--burner=F3")
    for recording in Recording.objects.all():
        engineer.post(f"/data/recordings/{recording.pk}/", {"start": at(FIRST + 100)})
    publish_uploads()
    page = f"/tags/burners/{recording.dataset.burner_id}/reprocess/"

    assert (
        'value="2025-01-06T08:03:50"'
        in engineer.get(f"{page}?campaign={recording.dataset_id}").text
    )
    engineer.post(page, WHOLE)
    work()
    assert set(models()) == {"F3:1"}
    engineer.post(page, WHOLE | {"withdraw": "on"})
    work()

    assert models() == [None] * 100 + ["F3:1"] * 30


def test_reprocessing_fails_if_production_changed_while_it_waited(video, poll, api, engineer, work):
    assert "Promote a version" in api.post("/api/v1/tags/reprocess/", WHOLE | {"burner": "F3"}).text
    promote("F3:1")
    api.post("/api/v1/tags/reprocess/", WHOLE | {"burner": "F3"})
    promote("F3:2")

    assert "Another version is in production" in work(expect=Status.FAILED).error
    assert poll() == []
    engineer.post(f"/jobs/{Job.objects.first().pk}/retry/")
    entry = AuditEntry.objects.first()
    assert (str(entry.user), entry.text.endswith("asked for again.")) == ("engineer", True)


def test_a_deleted_version_keeps_its_name_in_old_rows_and_its_number(
    classify, models, campaign_files
):
    classify("F3:2", "--burner=F3")
    second = find_version("burner", "F3:2")
    camera = save_camera(Camera(name="Yard", pinned_id=second.parent_id), user=None)
    alarm = {"kind": "fire", "priority": 1, "replay": False, "raised_at": utc_datetime(0)}
    Alarm.objects.create(camera=camera, version_id=second.pk, **alarm)

    delete_version(second, user=None)
    printed = flameweb("burner", "train", campaign_files[0], "--name=F3", "--method=handcrafted")

    assert "Saved F3:3." in printed
    assert (set(models()), str(Alarm.objects.get().version)) == ({"F3:2"}, "F3 v2")


def test_a_replay_has_tags_of_its_own_even_after_it_becomes_a_live_camera(read):
    scripted = ScriptedCamera(ago_s=3)
    camera = scripted.camera
    camera.replay = Recording.objects.get()
    save_camera(camera, user=None)
    scripted.shows("u")
    span = {"start": at(scripted.second - 1), "end": at(scripted.second)}

    assert read("current", "name", "origin", tag="camera.North.state") == [("unstable", "replay")]
    camera.replay = None
    save_camera(camera, user=None)
    (late := live_values([2]))["origin"] = Origin.REPLAY
    with pytest.raises(readings.NotOwnerError):
        readings.record(camera.pk, scripted.second, late, owner="")
    assert read("current", "name") == read("recorded", "name", **span) == [("no_signal",)]


def test_a_camera_replaces_an_upload_of_its_own_time_and_never_rewrites_its_past(read):
    camera = ScriptedCamera()
    (uploaded := live_values([0] * 4))["origin"] = Origin.UPLOAD
    blocks.write("burner.F3", first := camera.second, uploaded)

    camera.shows("-u")
    camera.second = first
    camera.shows("ss")
    readings.switch_off(camera.camera)

    span = {"start": at(first), "end": at(first + 3), "interval": "1s"}
    assert read("interpolated", "value", "origin", **span) == [
        (3, "live"),
        (2, "live"),
        (0, "upload"),
    ]


def test_the_demo_is_not_among_a_plants_burners(api):
    ScriptedCamera()
    start_demo(user=None)

    def owners(query):
        rows = api.get(f"/api/v1/tags/{query}").json()["results"]
        return {row["tag"].rpartition(".")[0] for row in rows}

    assert owners("?tag=burner.*") == {"burner.F3"}
    assert owners("") == {"burner.F3", "camera.North"}
    assert owners("?tag=burner.Demo_burner.state") == {"burner.Demo_burner"}
    ScriptedCamera("South", "Demo burner")  # a real camera makes it a real burner
    assert owners("?tag=burner.*") == {"burner.F3", "burner.Demo_burner"}
