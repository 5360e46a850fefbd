import pytest

from apps.fire import selectors
from apps.fire.management.commands.fire import in_words
from apps.fire.models import Decision
from tests.apps.burner_runs import campaign_of
from tests.apps.fire_runs import add_fire_run, image_set
from tests.detections import box, decided, plume


def run_on_video(frames):
    """Each frame is given as its boxes."""
    dataset, recording = image_set(len(frames)), campaign_of(len(frames)).recordings.get()
    recording.dataset = dataset
    recording.save()
    run = add_fire_run(dataset, [0.05] * len(frames))
    run.decisions.all().delete()
    for second, (picture, boxes) in enumerate(zip(dataset.pictures.all(), frames, strict=True)):
        picture.recording, picture.path, picture.offset_s = recording, "clip.mp4", second
        picture.save()
        row = Decision.of(picture, decided(*boxes), trained_on=False)
        row.run = run
        row.save()
    return run


@pytest.mark.parametrize(
    ("boxes", "words"),
    [
        ([], "no event"),
        ([box(5, 5)], "fire from 0 to 3 s"),
        ([plume(5, 5)], "no fire event; smoke from 0 to 3 s"),
        ([box(5, 5), plume(5, 3)], "fire from 0 to 3 s; smoke from 0 to 3 s"),
    ],
)
def test_the_summary_and_the_page_say_whether_a_video_has_fire_and_smoke(engineer, boxes, words):
    run = run_on_video([boxes] * 3)

    page = engineer.get(run.get_absolute_url()).text

    assert in_words(selectors.videos(run)[0]["events"]) == words
    assert ("No fire event was found" in page) == ("fire from" not in words)
    assert ("Smoke</span> from" in page) == ("smoke from" in words)


def test_the_api_gives_smoke_events_only_when_asked(api):
    run = run_on_video([[plume(5, 3)], *[[plume(5, 3), box(5, 5)]] * 3])
    url = f"/api/v1/fire/runs/{run.pk}/events/"

    fire, smoke = (api.get(url + query).json()["results"] for query in ("", "?label=smoke"))

    assert fire == [{"path": "clip.mp4", "start_s": 1, "end_s": 4, "frames": 3, "label": "fire"}]
    assert smoke == [{"path": "clip.mp4", "start_s": 0, "end_s": 4, "frames": 4, "label": "smoke"}]
    assert api.get(f"{url}?label=steam").status_code == 400
