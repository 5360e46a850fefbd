"""Correcting how a table is read, through pages, REST and commands."""

import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from apps.datasets.command_line import import_paths
from apps.datasets.importing.coal_logs import coal_rate, usable_logs
from apps.datasets.mapping_form import MappingForm
from apps.datasets.models import DatasetKind, TableFile
from apps.datasets.table_services import read_outdated_log
from apps.jobs.models import Job
from apps.plant.models import Burner
from tests.samples import encoded, grey_frames, scene, write_video

LOG = (
    "Wann;Quelle;Menge;Kz;Einheit\n"
    "2025-04-03 14:00:00;Z6;50;4;{unit}\n2025-04-03 14:00:01;Z6;0;7;{unit}\n"
    "2025-04-03 14:00:02;Z6;{last};4;{unit}\n2025-04-03 14:00:00;Z5;9;4;{unit}\n"
)
MAPPING = {
    "roles": {"Quelle": "tag", "Menge": "value", "Kz": "quality"},
    "meanings": {"Kz": {"4": "good", "7": "bad"}},
    "unit": "kg/s",
}


@pytest.fixture
def campaign(tmp_path):
    """Imports a recording of 3 s with these tables."""

    def imported(burner="F3", video="ch1_20250403140000.mp4", **tables):
        (folder := tmp_path / f"day{len(list(tmp_path.iterdir()))}").mkdir()
        write_video(folder / video, grey_frames(30))
        for name, text in tables.items():
            (folder / f"{name}.csv").write_text(text)
        return import_paths([folder], DatasetKind.CAMPAIGN, burner=burner, note=lambda _: None)

    return imported


@pytest.fixture
def read_again(api, work):
    def read(table, **given):
        answer = api.post(f"/api/v1/tables/{table.pk}/read/", given, "application/json")
        assert answer.status_code == 202, answer.json()
        work()
        return api.get(f"/api/v1/tables/{table.pk}/").json()

    return read


@pytest.fixture
def submit(engineer, work):
    """Send a table's page as a browser would, with some of its fields changed by their labels."""

    def post(table, changes):
        table.refresh_from_db()
        fields = list(engineer.get(table.get_absolute_url()).context["settings_form"] or ())
        form = MappingForm(table, None)
        named = dict(form.roles) | {str(each.label): each for each in (*form, *fields)}
        data = {each.name: each.value() for each in named.values() if each.value() is not None}
        data |= {named[label].name: value for label, value in changes.items()}
        assert "/jobs/" in engineer.post(table.get_absolute_url(), data).url
        work()
        table.refresh_from_db()

    return post


def rates(dataset):
    [log] = usable_logs(dataset)
    return [None if rate != rate else rate for rate in coal_rate(log, "t/h").values.tolist()]


def log(last=10, unit="Sack/h"):
    return LOG.format(last=last, unit=unit)


def test_a_mapping_is_remembered_for_the_next_file_with_the_same_headings(campaign, read_again):
    first = campaign(log=log())
    assert first.logs.get().problem

    read_again(first.tables.get(), mapping=MAPPING, tag="Z6")
    assert rates(first) == [180, None, 36]
    first.delete()
    second = campaign(later="Report of Friday\n\n" + log(last=20))

    assert rates(second) == [180, None, 72]
    assert second.tables.get().remembered_from.endswith("log.csv")


def test_another_burner_gets_the_roles_but_chooses_its_own_tag(campaign, read_again):
    read_again(campaign(log=log()).tables.get(), mapping=MAPPING, tag="Z6")

    assert "Choose one of: Z6, Z5" in campaign("E1", log=log(last=20)).logs.get().problem


def test_a_remembered_unit_does_not_replace_another_that_a_later_file_states(campaign, read_again):
    read_again(campaign(log=log()).tables.get(), mapping=MAPPING, tag="Z6")

    assert rates(campaign(log=log(unit="t/h"))) == [50, None, 10]


def test_a_remembered_unit_is_checked_after_a_question_too(campaign, read_again):
    read_again(campaign(log=log()).tables.get(), mapping=MAPPING, tag="Z6")
    others = [campaign("E1", log=log(20, "t/h")), campaign("E2", log=log(20))]

    for dataset in others:
        read_again(dataset.tables.get(), tag="Z6")

    assert list(map(rates, others)) == [[50, None, 20], [180, None, 72]]


def test_a_remembered_decimal_mark_settles_only_a_file_that_is_in_doubt(campaign, read_again):
    def text(rate):
        return f"Time;Coal\n2025-04-03 14:00:00;{rate}\n"

    read_again(campaign(log=text("58,125")).tables.get(), decimal_mark=",")

    assert rates(campaign(log=text("41,125"))) == rates(campaign(log=text("41.125"))) == [41.125]


def test_a_remembered_encoding_does_not_garble_utf_8(campaign, read_again):
    text = "Tag,Time,Value\n{},2025-04-03 14:00:00,5\n"
    read_again(campaign(log=text.format("Coal")).tables.get(), mapping={"encoding": "gbk"})

    assert campaign("E1", log=text.format("给煤量")).logs.get().tag == "给煤量"


def test_adding_a_log_again_does_not_give_it_later_choices(campaign, read_again, api, work):
    text = "Time,Coal\n2025-04-03 14:00:00,{}\n"
    first = campaign(log=text.format(50))
    read_again(campaign(log=text.format(10)).tables.get(), mapping={"unit": "kg/s"})

    again = SimpleUploadedFile("log.csv", text.format(50).encode())
    api.post(f"/api/v1/datasets/{first.pk}/files/", {"file": again})
    api.post(f"/api/v1/datasets/{first.pk}/import/")
    work()

    assert rates(first) == [50]


def test_a_tag_that_is_gone_is_not_replaced_by_another(campaign, submit):
    table = campaign(log="Time,Coal,Air\n2025-04-03 14:00:00,50,300\n").tables.get()

    submit(table, {"Coal": "ignored"})

    assert 'no tag "Coal"' in table.problem


def test_choices_can_be_forgotten(campaign, read_again, api, work):
    table = campaign(log=log()).tables.get()
    read_again(table, mapping=MAPPING, tag="Z6")

    api.post(f"/api/v1/tables/{table.pk}/reset/")
    work()

    assert TableFile.objects.get().mapping == {}
    assert campaign(log=log(last=20)).tables.get().mapping == {}


def test_forgetting_choices_keeps_what_a_list_of_classes_said(
    imported, read_again, api, work, tmp_path
):
    (folder := tmp_path / "set").mkdir()
    for n in range(2):
        (folder / f"p{n}.jpg").write_bytes(encoded(scene(n, fire=n == 0)))
    (folder / "classes.txt").write_text("fire\nno_fire\n")
    (folder / "t.csv").write_text("file,class_id\np0.jpg,0\np1.jpg,1\n")
    dataset = imported(folder, kind=DatasetKind.IMAGES)
    table = dataset.tables.get()
    read_again(table, mapping={"meanings": {"class_id": {"0": "non_fire", "1": "non_fire"}}})

    api.post(f"/api/v1/tables/{table.pk}/reset/")
    work()

    assert [each.label for each in dataset.pictures.order_by("path")] == ["fire", "non_fire"]


def test_an_unknown_unit_blocks_training_until_it_is_answered(campaign, api, submit):
    dataset = campaign(log="Time,Coal (ton/h)\n2025-04-03 14:00:00,100\n")
    training = {"dataset": dataset.pk, "name": "F3"}
    assert "ton/h" in api.post("/api/v1/burner/trainings/", training).json()["detail"]

    submit(dataset.tables.get(), {"Unit of the coal rate": "short ton/h"})

    assert rates(dataset) == [pytest.approx(90.718474)]


def test_a_log_is_read_again_when_its_burners_unit_changes(campaign, work):
    dataset = campaign(log="Time,Feeder speed (%)\n2025-04-03 14:00:00,80\n")
    assert "cannot be converted" in dataset.logs.get().problem

    Burner.objects.update(unit="%")
    read_outdated_log()
    work()
    read_outdated_log()

    assert dataset.logs.get().problem == ""
    assert Job.objects.filter(kind="datasets.read_table").count() == 1


def test_sending_the_page_as_it_is_confirms_that_a_doubtful_column_is_ignored(campaign, submit):
    rows = [
        f"2025-04-03 14:00:0{n},{c}" for n, c in enumerate(["5,Auto", "0,Hand", "6,Auto", "7,Auto"])
    ]
    table = campaign(log="\n".join(["Time,Coal,Betrieb", *rows])).tables.get()
    assert '"Betrieb" is not used' in table.problem

    submit(table, {})

    assert rates(table.dataset) == [5, 0, 6, 7]


def test_a_log_that_was_set_aside_can_be_used_again(campaign, engineer, submit):
    dataset = campaign(log="Time,Coal\n2025-04-03 14:00:00,58\n")
    engineer.post(f"/data/logs/{dataset.logs.get().pk}/aside/")

    submit(dataset.tables.get(), {})

    assert rates(dataset) == [58]
    assert not dataset.skipped.exists()


def spans(dataset):
    return list(dataset.recordings.get().span_labels.values_list("start_s", "end_s", "state"))


def test_a_table_of_unknown_headings_becomes_labels_and_can_be_corrected(campaign, submit):
    dataset = campaign(
        notes="Aufnahme;von;bis;Note\nch1_20250403140000;0;1;A\nch1_20250403140000;1;3;C\n"
    )
    table = dataset.tables.get()

    submit(table, {"Aufnahme": "file", "von": "start", "bis": "end", "Note": "label"})
    assert (spans(dataset), '"A", "C"' in table.problem) == ([], True)
    submit(table, {"Note: A": "stable", "Note: C": "unstable"})
    assert spans(dataset) == [(0, 1, 0), (1, 3, 2)]
    submit(table, {"Note: A": "ignored", "Note: C": "semi_stable"})

    assert spans(dataset) == [(1, 3, 1)]
    assert (table.problem, dataset.skipped.count()) == ("", 0)


def test_dated_labels_keep_their_zone_and_date_order_when_read_again(campaign, submit):
    dataset = campaign(a="start,end,state\n03/04/2025 22:00:00,03/04/2025 22:00:02,unstable\n")
    table = dataset.tables.get()
    assert "3 April or 4 March" in table.problem

    submit(table, {"Dates": "day_first", "Time zone of the file": "Asia/Shanghai"})
    submit(table, {})

    assert spans(dataset) == [(0, 2, 2)]


def test_a_later_table_still_overrides_one_that_is_read_again(campaign, imported, submit, tmp_path):
    row = "file,state\nch1_20250403140000,{}\n"
    dataset = campaign(a=row.format("stable"), b=row.format("unstable"))
    (folder := tmp_path / "images").mkdir()
    (folder / "1.jpg").write_bytes(encoded(scene(1, fire=True)))
    for name, label in (("a", "non_fire"), ("b", "fire")):
        (folder / f"{name}.csv").write_text(f"file,label\n1.jpg,{label}\n")
    images = imported(folder, kind=DatasetKind.IMAGES)

    submit(dataset.tables.first(), {})
    submit(images.tables.first(), {})

    assert [state for *_, state in spans(dataset)] == [0, 2]
    assert images.pictures.get().label == "fire"


def test_minutes_that_a_spreadsheet_saved_as_hours_label_nothing(campaign):
    dataset = campaign(
        labels="file,start,end,state\nch1_20250403140000.mp4,00:00:00,00:02:00,stable\n"
    )

    assert not spans(dataset)
    assert "far past the end" in dataset.skipped.get().reason


def test_the_meaning_of_a_class_name_is_chosen_and_remembered(imported, submit, tmp_path):
    def image_set(name):
        (folder := tmp_path / name).mkdir()
        for number in range(2):
            (folder / f"{name}{number}.jpg").write_bytes(encoded(scene(number, fire=number)))
        (folder / "x.csv").write_text(f"file,label\n{name}0.jpg,kalt\n{name}1.jpg,heiss\n")
        return imported(folder, kind=DatasetKind.IMAGES)

    first = image_set("a")
    submit(first.tables.get(), {"label: kalt": "non_fire", "label: heiss": "fire"})

    for dataset in (first, image_set("b")):
        assert list(dataset.pictures.values_list("label", flat=True)) == ["non_fire", "fire"]


def test_a_class_number_in_one_annotation_set_says_nothing_about_the_next(
    imported, submit, tmp_path
):
    def image_set(name):
        (folder := tmp_path / name).mkdir()
        (folder / f"{name}.jpg").write_bytes(encoded(scene(ord(name), fire=True)))
        (folder / f"{name}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
        return imported(folder, kind=DatasetKind.IMAGES)

    first = image_set("a")
    submit(first.tables.get(), {"class: 0": "fire"})

    assert (first.pictures.get().label, first.pictures.get().boxes.count()) == ("fire", 1)
    assert image_set("b").pictures.get().label == ""


def test_users_text_stays_text_in_the_preview(campaign, engineer):
    table = campaign(log="Time,Coal,<b>x</b>,Status\n2025-04-03 14:00,5,<i>,<u>\n").tables.get()

    page = engineer.get(table.get_absolute_url()).text

    assert "&lt;b&gt;x" in page
    assert not any(tag in page for tag in ("<b>x", "<i>", "<u>"))


def test_inspect_prints_a_mapping_that_it_takes_back(tmp_path):
    (path := tmp_path / "log.csv").write_text(log())

    def inspect(*arguments):
        return json.loads(call_command("inspect", path, *arguments))

    found = inspect("--mapping", json.dumps(MAPPING), "--tag=Z6")
    (saved := tmp_path / "mapping.json").write_text(json.dumps(found["mapping"]))

    assert (found["good"], found["bad"], found["unit"]) == (2, 1, "kg/s")
    assert inspect("--mapping", saved, "--tag=Z6", "--unit=kg/s") == found


def test_a_pattern_is_previewed_then_applied_and_kept_for_later_files(
    campaign, api, tmp_path, work
):
    dataset = campaign(video="k2 03.04.25 1400.mp4")
    address, given = f"/api/v1/datasets/{dataset.pk}/", {"pattern": "k2 {DD.MM.YY} {hhmm}"}

    preview = api.post(f"{address}name-pattern/", given | {"dry_run": True}, "application/json")
    assert (preview.json()[0]["start"][:16], dataset.recordings.get().start) == (
        "2025-04-03T14:00",
        None,
    )
    api.post(f"{address}name-pattern/", given)
    with write_video(tmp_path / "k2 04.04.25 0930.mp4", grey_frames(9)).open("rb") as file:
        api.post(f"{address}files/", {"file": file})
    api.post(f"{address}import/")
    work()
    dataset.refresh_from_db()

    assert [(each.start, each.start_is_trusted) for each in dataset.recordings.all()] == [
        (datetime(2025, 4, 3, 14, tzinfo=UTC), True),
        (datetime(2025, 4, 4, 9, 30, tzinfo=UTC), True),
    ]
