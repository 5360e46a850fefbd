"""Exported labels import to the same labels, through the real download and the real import job."""

import csv
import io
import re
import zipfile
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from apps.accounts.models import Role, User
from apps.datasets import services
from apps.datasets.command_line import import_paths
from apps.datasets.labels import editing, voting
from apps.datasets.labels.spans import spans_by_recording, spans_on_footage
from apps.datasets.models import Dataset, DatasetKind, LabelChange, Picture, SpanLabel
from apps.datasets.services import set_rules
from apps.datasets.uploads import receiving
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.errors import InputError
from tests.samples import encoded, grey_frames, write_video

FORMAT_1 = Path(__file__).parents[3] / "formats" / "1"
IMAGES = [encoded(Image.new("L", (8, 8), 60 * shade), "PNG") for shade in range(3)]
AWKWARD_NAMES = [
    *("a.jpg", "A.jpg", "a.png", "a", " a.jpg", "a.jpg ", "sub/a.jpg", "sub\\a.jpg", "sub/sub/a"),
    *("=a", "'=a", "''=a", "'a", "-a", "+a", "@a", "\ta", "\ra", 'a,"b"', "a;b", "a\nb", "a\r\nb"),
    *("007", "1e5", "2025-03-17", "NA", "file", "label", "火焰", "Küche", "Ku\u0308che"),
    *("fire/a.jpg", "test/non_fire/a.jpg"),
]
NAMES = st.sampled_from(AWKWARD_NAMES) | st.text("aA'=-@ ,;|\t\n\"\\é火", min_size=1, max_size=4)
TOP_FOLDERS = st.sampled_from(["", "monday/", "copy/tuesday/"])


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Two videos that begin with the same frames, and end in a partial second."""
    folder = tmp_path_factory.mktemp("videos")
    times_s = [0, 0.4, 1.001, 1.5, 2.25, 3.1]
    return [
        write_video(folder / f"{n}.mp4", grey_frames(n), times_s=times_s, qp="0").read_bytes()
        for n in (5, 6)
    ]


@pytest.fixture
def ada():
    return User.objects.create(username="ada", role=Role.ENGINEER)


@pytest.fixture
def upload(work):
    """Import (name, content) pairs into a dataset, or into a new one of a kind."""

    def send(target, files):
        if not isinstance(target, Dataset):
            target = services.create_dataset(kind=target, burner="F3", user=None)
        for name, content in files:
            receiving.add_file(target, name=name, content=ContentFile(content), user=None)
        services.start_import(target, user=None)
        work()
        return target

    return send


@pytest.fixture
def export(api):
    return lambda dataset, what="labels": api.get(
        f"/api/v1/datasets/{dataset.pk}/{what}/"
    ).getvalue()


def under(top, files):
    return [(top + name, content) for name, content in files]


def notices(dataset):
    return [each.reason for each in dataset.skipped.all() if "is a copy of" not in each.reason]


def picture_labels(dataset):
    return list(dataset.pictures.values_list("stored", "offset_s", "label", "split"))


def second_labels(dataset):
    spans = spans_by_recording(dataset.pk)
    return [
        GroundTruth(spans=spans[each.pk]).from_people(each.seconds).tolist()
        for each in dataset.recordings.all()
    ]


def labels_in_force(dataset):
    """Where a campaign holds one file twice, a label on either copy applies to both."""
    recordings = list(dataset.recordings.all())
    pairs = zip(recordings, spans_on_footage(recordings), strict=True)
    return [GroundTruth(spans=spans).from_people(each.seconds).tolist() for each, spans in pairs]


def by_name(dataset, top=""):
    rows = dataset.pictures.values_list("path", "recording__stored", "stored", "offset_s")
    keys = ((path.removeprefix(top), *others) for path, *others in rows)
    return dict(zip(keys, dataset.pictures.values_list("label", "split"), strict=True))


def saved_by_a_spreadsheet(table):
    """Sorted, with semicolons, decimal commas and a byte-order mark, and numbers respelt."""
    header, *rows = csv.reader(io.StringIO(table.decode(), newline=""))

    def respelt(cell):
        is_number = re.fullmatch(r"\d+(\.\d+|e\d)?", cell)
        return f"{float(cell):g}".replace(".", ",") if is_number else cell

    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows([header, *(map(respelt, r) for r in sorted(rows))])
    return saved.getvalue().encode("utf-8-sig")


def with_released_columns(table):
    return re.sub(rb",(sha256|[0-9a-f]{64})(,[\w.]*)?\r\n", b"\r\n", table)


PICTURE_ANSWERS = st.tuples(
    st.sampled_from(["fire", "non_fire", "unclear", "", None]),
    st.sampled_from(["", "train", "validation", "test"]),
)
EVERY_ANSWER = [("fire", "test"), ("unclear", ""), ("non_fire", "train"), ("", ""), (None, "")]


@settings(max_examples=10)
@given(
    files=st.lists(st.tuples(NAMES, st.integers(0, 4)), min_size=1, max_size=6, unique=True),
    answers=st.lists(PICTURE_ANSWERS, min_size=1, max_size=7),
    tops=st.tuples(TOP_FOLDERS, TOP_FOLDERS),
    together=st.booleans(),
)
@example([(name, 0) for name in AWKWARD_NAMES], EVERY_ANSWER, ("", ""), True)
@example([(name, 0) for name in AWKWARD_NAMES], EVERY_ANSWER[:3], ("monday/", "tuesday/"), False)
@example([("a", content) for content in range(5)], EVERY_ANSWER, ("monday/", ""), False)
@example([("fire/a.jpg", 0), ("fire/b.mp4", 3)], [("", "")], ("", ""), True)
@example([("a.jpg", 0)], [(None, "")], ("", ""), True)
def test_an_image_sets_labels_come_back(
    upload, export, videos, ada, files, answers, tops, together
):
    files = [(name, [*IMAGES, *videos][content]) for name, content in files]
    original = upload(DatasetKind.IMAGES, under(tops[0], files))
    for number, picture in enumerate(original.pictures.all()):
        label, split = answers[number % len(answers)]
        if label is not None:
            editing.label_pictures([picture.pk], label, author=ada)
        if label and split:
            Picture.objects.filter(pk=picture.pk).update(split=split)
    labels, changes = by_name(original, tops[0]), LabelChange.objects.count()
    table = [("labels.csv", export(original))]

    upload(original, table)
    assert (by_name(original, tops[0]), LabelChange.objects.count()) == (labels, changes)

    copy = upload(DatasetKind.IMAGES, under(tops[1], files) + table * together)
    if not together:
        upload(copy, table)
    assert by_name(copy, tops[1]) == labels
    assert notices(original) == notices(copy) == []


SPANS = st.tuples(st.integers(0, 2), st.sampled_from([0.7, 1, 1.5, 9]), st.integers(-1, 2))
TIMED_NAMES = st.sampled_from(["ch1_20250403140000.mp4", "ch1_20250403150000.mp4"])


@settings(max_examples=8)
@given(
    files=st.dictionaries(
        st.tuples(NAMES | TIMED_NAMES, st.integers(0, 1)),
        st.lists(SPANS, max_size=3),
        min_size=1,
        max_size=3,
    ),
    tops=st.tuples(TOP_FOLDERS, TOP_FOLDERS),
    together=st.booleans(),
)
@example({("-a", 0): [(0, 1, 0), (1, 9, 2)], ("-a", 1): [(0, 9, 1), (1, 1, -1)]}, ("", ""), True)
@example(
    {("ch1_20250403140000.mp4", 0): [(0, 9, 0)], ("ch1_20250403150000.mp4", 0): [(0, 9, 2)]},
    ("monday/", "tuesday/"),
    False,
)
def test_a_campaigns_labels_come_back(upload, export, videos, ada, files, tops, together):
    contents = [(name, videos[number]) for name, number in files]
    SpanLabel.objects.all().delete()  # those of earlier examples are on the same footage
    original = upload(DatasetKind.CAMPAIGN, under(tops[0], contents))
    for recording, spans in zip(original.recordings.all(), files.values(), strict=False):
        for start_s, length_s, state in spans:
            span = {"start_s": start_s, "end_s": start_s + length_s}
            editing.label_span(recording, **span, state=state, author=ada)
    labels, rows = labels_in_force(original), SpanLabel.objects.count()
    table = [("labels.csv", export(original))]

    upload(original, table)
    assert labels_in_force(original) == labels
    assert SpanLabel.objects.count() == rows or len({number for _, number in files}) < len(files)

    copy = upload(DatasetKind.CAMPAIGN, under(tops[1], contents) + table * together)
    if not together:
        upload(copy, table)
    assert second_labels(copy) == labels
    assert notices(original) == notices(copy) == []


@pytest.fixture
def files(videos):
    names = ["a;b.png", "c;d.png", "=1;.png", "'a;.png", "Küche, alt;.png"]
    images = zip(names, IMAGES[1:] * 3, strict=False)
    return [("007", IMAGES[0]), *images, ("-clip;1.mp4", videos[1])]


@pytest.fixture
def labelled(upload, files, ada):
    """An image set whose pictures are fire, not fire and unclear in turn."""
    dataset = upload(DatasetKind.IMAGES, files)
    for number, picture in enumerate(dataset.pictures.all()):
        label = ("fire", "non_fire", "unclear")[number % 3]
        editing.label_pictures([picture.pk], label, author=ada)
    dataset.pictures.filter(label="fire").update(split="test")
    return dataset


@pytest.mark.parametrize("rewritten", [saved_by_a_spreadsheet, with_released_columns])
def test_an_export_may_come_from_a_spreadsheet_or_the_first_release(
    upload, export, files, labelled, rewritten
):
    table = rewritten(export(labelled))

    copy = upload(DatasetKind.IMAGES, [*files, ("labels.csv", table)])

    assert table != export(labelled)
    assert (picture_labels(copy), notices(copy)) == (picture_labels(labelled), [])


def test_an_export_overrides_the_table_that_came_with_the_files(upload, export, files, labelled):
    tables = [("a.csv", export(labelled)), ("z.csv", b"file,label\nc;d.png,fire\n007,fire\n")]

    assert picture_labels(upload(DatasetKind.IMAGES, files + tables)) == picture_labels(labelled)


def test_the_zip_of_images_gives_each_its_class(upload, export, labelled):
    copy = upload(DatasetKind.IMAGES, [("images.zip", export(labelled, "images"))])

    classed = labelled.pictures.exclude(label="unclear").values_list("stored", "label")
    assert sorted(copy.pictures.values_list("stored", "label")) == sorted(classed)
    assert set(copy.pictures.filter(split="test")) == set(copy.pictures.filter(label="fire"))


def test_frames_kept_from_a_camera_are_found_by_their_content(upload, export, ada):
    names = [f"yard/20250403T14000{second}Z.jpg" for second in range(2)]
    live = upload(DatasetKind.IMAGES, zip(names, IMAGES, strict=False))
    first, second = live.pictures.all()
    editing.label_pictures([first.pk], "fire", author=ada)
    editing.label_pictures([second.pk], "non_fire", author=ada)
    first.pk = None
    first.save()  # two alarms in one second keep the same frame twice
    labels, table = picture_labels(live), [("labels.csv", export(live))]
    archive = zipfile.ZipFile(io.BytesIO(export(live, "images")))
    unsorted = [(Path(name).name, archive.read(name)) for name in archive.namelist()]

    assert picture_labels(upload(live, table)) == labels
    assert set(picture_labels(upload(DatasetKind.IMAGES, unsorted + table))) == set(labels[:2])


def test_a_vote_is_not_exported(upload, export, ada):
    dataset = upload(DatasetKind.IMAGES, [("a.png", IMAGES[0])])
    set_rules(dataset, double_review=True, test_only=False, user=ada)
    voting.answer([dataset.pictures.get().pk], "fire", user=ada)

    assert len(export(dataset).splitlines()) == 1


def test_a_label_does_not_go_to_another_image_of_the_same_name(upload, export, ada):
    dataset = upload(DatasetKind.IMAGES, [("a.png", IMAGES[0])])
    editing.label_pictures([dataset.pictures.get().pk], "fire", author=ada)

    other = upload(DatasetKind.IMAGES, [("a.png", IMAGES[1]), ("labels.csv", export(dataset))])

    assert other.pictures.get().label == ""
    assert 'Line 2: the image "a.png" has other content' in other.skipped.get().reason


def test_bad_rows_are_reported_and_the_others_are_used(upload, videos):
    rows = ["file,offset_s,label", "a.png,,Can't tell", "b.png,,maybe", "lost.png,,fire"]
    rows += ["v.mp4,1,fire", "v.mp4,1.6,fire", "c.png,,fire", "c.png,,non_fire"]
    files = [*zip(("a.png", "b.png", "c.png"), IMAGES, strict=True), ("v.mp4", videos[0])]

    dataset = upload(DatasetKind.IMAGES, [*files, ("t.csv", "\n".join(rows).encode())])

    assert list(dataset.pictures.exclude(label="").values_list("path", "offset_s", "label")) == [
        ("a.png", None, "unclear"),
        ("v.mp4", 1.001, "fire"),
    ]
    assert re.findall(r"Line (\d)", dataset.skipped.get().reason) == ["3", "4", "6", "7", "8"]


def test_labels_stay_on_their_frames_when_a_frame_rate_was_corrected(upload, export, ada, tmp_path):
    files = [("raw.h264", write_video(tmp_path / "a.h264", grey_frames(52), rate=25).read_bytes())]

    def correct(dataset):
        services.correct_recording(dataset.recordings.get(), start=None, frame_rate=10)

    correct(original := upload(DatasetKind.CAMPAIGN, files))
    editing.label_span(original.recordings.get(), start_s=3, end_s=6, state=2, author=ada)

    correct(copy := upload(DatasetKind.CAMPAIGN, [*files, ("labels.csv", export(original))]))

    assert second_labels(copy) == [[-1, -1, -1, 2, 2, 2]]


def test_a_folder_of_stills_gets_its_labels_under_another_name(upload, export, ada):
    stills = [(f"{number}.png", IMAGES[number % 3]) for number in range(5)]
    original = upload(DatasetKind.CAMPAIGN, under("monday/", stills))
    editing.label_span(original.recordings.get(), start_s=1, end_s=3, state=1, author=ada)

    copy = upload(DatasetKind.CAMPAIGN, [*under("day/", stills), ("t.csv", export(original))])

    assert second_labels(copy) == [[-1, 1, 1, -1, -1]]


def test_a_command_takes_the_first_releases_export_but_no_table_without_a_usable_row(tmp_path):
    def named(video):
        write_video(path := tmp_path / video, grey_frames(21), rate=1)
        tables = {"labels": str(FORMAT_1 / "spans.csv"), "tag": "", "options": {}}
        return import_paths([path], DatasetKind.CAMPAIGN, burner="F3", note=print, tables=tables)

    assert second_labels(named("simulated_20250106080000.mp4")) == [[-1] * 10 + [1] * 10 + [-1]]
    with pytest.raises(InputError, match=r"spans\.csv: .* there is no video"):
        named("other.mp4")
