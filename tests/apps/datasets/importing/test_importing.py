from datetime import UTC, datetime

import pytest
from PIL import Image

from apps.core.csv_export import csv_lines
from apps.datasets import selectors
from apps.datasets.importing.coal_logs import coal_rate, usable_logs, why_unusable
from apps.datasets.importing.recordings import with_gaps
from apps.datasets.models import Dataset, DatasetKind
from apps.plant.services import set_time_zone
from ml.errors import InputError
from ml.readers.frames import Clock
from tests.samples import encoded, grey_frames, scene, write_video, write_zip

LOG_FORM = {"tag": "Coal", "time_zone": "UTC", "valid_low": 0, "valid_high": 100}


@pytest.fixture
def folder(tmp_path):
    """Holds a recording of 3 s that begins at 14:00 on 3 April 2025."""
    write_video(tmp_path / "ch1_20250403140000.mp4", grey_frames(30))
    return tmp_path


def test_recordings_are_in_the_sites_zone_with_their_gaps_and_overlaps_shown(imported, folder):
    set_time_zone("Asia/Shanghai", user=None)
    for number, time in enumerate(("140003", "140100", "140100_b"), 31):
        write_video(folder / f"ch1_20250403{time}.mp4", grey_frames(number))

    recordings, gaps_s = zip(*with_gaps(imported(folder).recordings.all()), strict=True)

    assert recordings[0].start == datetime(2025, 4, 3, 6, tzinfo=UTC)
    assert gaps_s == pytest.approx([0, 0, 53.9, -3.2])


def test_a_second_copy_of_a_recording_is_not_counted_twice(imported, folder):
    (folder / "ch1_20250403140000 (1).mp4").write_bytes(next(folder.iterdir()).read_bytes())

    dataset = imported(folder)

    assert dataset.recordings.count() == 1
    assert "is a copy of" in dataset.skipped.get().reason


def test_a_start_and_an_assumed_frame_rate_can_be_corrected(imported, engineer, tmp_path):
    set_time_zone("Europe/Berlin", user=None)
    recording = imported(
        write_video(tmp_path / "raw.h264", grey_frames(50), rate=25)
    ).recordings.get()
    assert (recording.start, recording.duration_s) == (None, 2)

    engineer.post(
        f"/data/recordings/{recording.pk}/", {"start": "2025-04-03T14:00", "frame_rate": 10}
    )

    recording.refresh_from_db()
    assert (recording.start, recording.duration_s) == (datetime(2025, 4, 3, 12, tzinfo=UTC), 5)
    assert {frame.second for frame in recording.video.frames()} == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("pattern", "start", "offsets_s"),
    [
        ("frame{}.png", None, range(6)),
        ("cam_20250403_1400{:02d}.jpg", datetime(2025, 4, 3, 14, tzinfo=UTC), range(0, 12, 2)),
    ],
)
def test_a_folder_of_stills_is_a_recording(imported, tmp_path, pattern, start, offsets_s):
    for number, picture in list(enumerate(grey_frames(60)))[::10]:
        Image.fromarray(picture).save(tmp_path / pattern.format(number // 5))

    recording = imported(tmp_path).recordings.get()

    assert recording.start == start
    assert [frame.offset_s for frame in recording.video.frames()] == list(offsets_s)
    assert [f.rgb().mean() for f in recording.video.frames()] == pytest.approx(
        range(0, 180, 30), abs=3
    )


def test_an_ambiguous_log_is_asked_about_and_blocks_training_until_answered(
    imported, folder, engineer, work
):
    (folder / "log.csv").write_text("Time,Load,Coal (kg/s)\n03/04/2025 14:00:00,480,15\n")
    dataset = imported(folder)
    training = {"dataset": dataset.pk, "name": "F3"}

    assert "could be 3 April or 4 March" in engineer.get(dataset.get_absolute_url()).text
    assert "log.csv" in engineer.post("/api/v1/burner/trainings/", training).json()["detail"]
    engineer.post(
        f"/data/logs/{dataset.logs.get().pk}/read/", LOG_FORM | {"date_order": "day_first"}
    )
    work()

    assert engineer.post("/api/v1/burner/trainings/", training).status_code == 202
    assert coal_rate(usable_logs(dataset)[0], dataset.burner.unit).values.tolist() == [54]


def test_a_log_in_another_zone_says_so(imported, folder, api, work):
    (folder / "log.csv").write_text("Time,Coal\n2025-04-03 22:00:00,58\n2025-04-03 22:00:03,58\n")
    dataset = imported(folder)
    assert "about 8 h ahead" in why_unusable(dataset.logs.get())

    api.post(
        f"/api/v1/logs/{dataset.logs.get().pk}/read/",
        {"time_zone": "Asia/Shanghai"},
        "application/json",
    )
    work()

    assert why_unusable(dataset.logs.get()) == ""


def test_labels_by_time_land_in_their_recording(imported, folder):
    rows = [
        "start,end,state",
        "2025-04-03 13:00,2025-04-03 14:00:02,unstable",
        "2025-04-04 13:00,2025-04-04 14:00,stable",
    ]
    (folder / "labels.csv").write_text("\n".join(rows))

    dataset = imported(folder)

    assert dataset.recordings.get().span_labels.values_list("start_s", "end_s", "state").get() == (
        0,
        2,
        2,
    )
    assert "Rows skipped" in dataset.skipped.get().reason


def test_nothing_readable_is_an_error_that_names_the_file_and_keeps_the_upload(imported, tmp_path):
    (path := tmp_path / "export.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(500))

    with pytest.raises(InputError, match=r"export\.mp4: .* cut off"):
        imported(path)

    assert Dataset.objects.get().uploads.get().stored.path.read_bytes() == path.read_bytes()


def test_duplicates_and_their_conflicts_are_shown(imported, tmp_path):
    one, other, third = (scene(seed, fire=True) for seed in range(3))
    members = {
        "fire/a.jpg": encoded(one),
        "fire/a small.png": encoded(one.resize((120, 90)), "PNG"),
        "fire/b.jpg": encoded(other),
        "no_fire/b.jpg": encoded(other),
        "fire/c.jpg": encoded(third),
    }

    dataset = imported(write_zip(tmp_path / "set.zip", members), kind=DatasetKind.IMAGES)

    assert {p.path for p in selectors.duplicates(dataset)} == set(members) - {"fire/c.jpg"}
    assert {p.path for p in selectors.duplicates(dataset, conflicting=True)} == {
        "fire/b.jpg",
        "no_fire/b.jpg",
    }


def test_an_unknown_folder_is_asked_about_and_every_label_keeps_its_history(
    imported, engineer, tmp_path
):
    path = write_zip(tmp_path / "set.zip", {"Brand/a.jpg": encoded(scene(0, fire=True))})
    dataset = imported(path, kind=DatasetKind.IMAGES)
    picture = dataset.pictures.get()
    assert selectors.unlabelled_folders(dataset) == [("Brand", 1)]

    engineer.post(f"/data/{dataset.pk}/label-folder/", {"folder": "Brand", "label": "fire"})
    engineer.post(f"/data/pictures/{picture.pk}/label/", {"label": "unclear"})

    history = picture.label_history.values_list("label", "replaced", "source", "author__username")
    assert list(history) == [
        ("unclear", "fire", "person", "engineer"),
        ("fire", "", "folder", "engineer"),
    ]


def test_a_video_in_an_image_set_gives_a_frame_each_second(imported, folder):
    dataset = imported(folder, kind=DatasetKind.IMAGES)

    assert list(dataset.pictures.values_list("offset_s", flat=True)) == [0, 1, 2]


def test_discarding_frees_a_file_once_no_other_dataset_holds_it(imported, folder, api):
    one, other = imported(folder), imported(folder)
    path = one.recordings.get().stored.path

    assert api.delete(f"/api/v1/datasets/{one.pk}/").status_code == 204
    assert path.exists()
    api.delete(f"/api/v1/datasets/{other.pk}/")

    assert not path.exists()
    assert not Dataset.objects.exists()


def test_a_name_cannot_become_a_formula_in_a_spreadsheet():
    rows = [{"path": '=HYPERLINK("x")', "value": -1.5}]

    assert (
        "".join(csv_lines(["path", "value"], rows))
        == 'path,value\r\n"\'=HYPERLINK(""x"")",-1.5\r\n'
    )


@pytest.fixture
def upload(api, work):
    def send(dataset, *paths):
        for path in paths:
            with path.open("rb") as file:
                api.post(f"/api/v1/datasets/{dataset.pk}/files/", {"file": file})
        api.post(f"/api/v1/datasets/{dataset.pk}/import/")
        work()

    return send


def test_sending_a_set_again_adds_nothing_and_keeps_peoples_labels(
    imported, upload, engineer, tmp_path
):
    members = {"a.jpg": encoded(scene(0, fire=True)), "labels.csv": "file,label\na.jpg,fire\n"}
    dataset = imported(path := write_zip(tmp_path / "set.zip", members), kind=DatasetKind.IMAGES)
    engineer.post(f"/data/pictures/{dataset.pictures.get().pk}/label/", {"label": "non_fire"})

    upload(dataset, path)

    assert dataset.pictures.get().label == "non_fire"
    assert "a person has already labelled" in dataset.skipped.get().reason


def test_sending_a_campaign_again_adds_nothing_even_after_a_correction(
    imported, upload, engineer, campaign_files
):
    dataset = imported(*campaign_files)
    engineer.post(
        f"/data/recordings/{dataset.recordings.get().pk}/", {"start": "2025-01-06T08:00:05"}
    )

    upload(dataset, *campaign_files)

    assert (dataset.recordings.count(), dataset.logs.count()) == (1, 1)


def test_a_zips_name_labels_its_videos_and_keeps_its_paths_apart(imported, folder, tmp_path):
    clip = next(folder.iterdir()).read_bytes()
    zips = [write_zip(tmp_path / f"{name}.zip", {"1.mp4": clip}) for name in ("fire", "no_fire")]

    pictures = imported(*zips, kind=DatasetKind.IMAGES).pictures

    assert set(pictures.values_list("path", "label")) == {
        ("fire/1.mp4", "fire"),
        ("no_fire/1.mp4", "non_fire"),
    }


def test_a_wrong_recording_can_be_set_aside(imported, folder, engineer):
    dataset = imported(folder)

    engineer.post(f"/data/recordings/{dataset.recordings.get().pk}/aside/")

    assert not dataset.recordings.exists()
    assert dataset.uploads.get().stored.path.exists()


def test_a_videos_frames_are_sampled_in_one_pass_and_only_the_first_time(imported, folder, calls):
    decoded = calls(Clock, "offset_of")

    first, again = (
        list(imported(folder, kind=DatasetKind.IMAGES).pictures.values_list("offset_s", "stored"))
        for _ in range(2)
    )

    assert len(decoded) == 30
    assert first == again
    assert sorted(offset_s for offset_s, _ in again) == [0, 1, 2]


def test_a_sampled_frame_that_storage_has_lost_is_sampled_again(imported, folder):
    imported(folder, kind=DatasetKind.IMAGES).pictures.first().stored.path.unlink()

    again = imported(folder, kind=DatasetKind.IMAGES)

    assert [each.stored.path.exists() for each in again.pictures.all()] == [True] * 3


def test_an_import_caches_seconds_only_until_the_cache_is_outgrown(
    imported, folder, settings, tmp_path_factory
):
    settings.CACHE_DIR, settings.CACHE_BYTES = tmp_path_factory.mktemp("cache"), 100_000
    write_video(folder / "ch1_20250403150000.mp4", grey_frames(40))

    assert [each.frames for each in imported(folder).recordings.all()] == [30, 40]
    assert len(list(settings.CACHE_DIR.glob("seconds/*"))) == 1


def test_an_import_needs_no_cache(imported, folder, settings, tmp_path_factory):
    settings.CACHE_DIR = tmp_path_factory.mktemp("cache")
    (settings.CACHE_DIR / "seconds").write_text("in the folder's way")

    assert imported(folder).recordings.get().frames == 30
