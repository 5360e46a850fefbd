import pytest

from ml.errors import InputError
from ml.readers.file_matching import FileId
from ml.readers.image_labels import PictureId, picture_annotations
from ml.readers.label_tables import read_label_table
from ml.readers.log.options import LogOptions
from ml.readers.mapping import TableMapping
from ml.readers.span_labels import state_labels

PICTURES = ("a.jpg", "b.jpg", "c.jpg")


@pytest.fixture
def read(tmp_path):
    def table(text, name="labels.csv", **mapping):
        (path := tmp_path / "table").write_text(text)
        return read_label_table(path, name, TableMapping(**mapping))

    return table


def labels(table, pictures=PICTURES):
    found = picture_annotations([table], [PictureId(FileId(name)) for name in pictures])
    return [found[n].label if n in found else None for n in range(len(pictures))]


def states(table):
    return [span.state.slug for span in state_labels(table, LogOptions())]


@pytest.mark.parametrize(
    "text",
    [
        "file,label,class_name\na.jpg,0,fire\nb.jpg,1,no_fire",
        "file,target,what\na.jpg,0,fire\nb.jpg,1,no_fire",
        "filename, Flame, Normal\na.jpg, 1, 0\nb.jpg, 0, 1\nc.jpg, 0, 0",
        "file,fire,smoke,night\na.jpg,1,1,0\nb.jpg,0,1,1",
        "file,label,smoke\na.jpg,1,0\nb.jpg,0,1",
        "file,label\na.jpg,fire and smoke\nb.jpg,smoke",
        "文件名,标签\na.jpg,有火\nb.jpg,无火",
        "Bild;Klasse\na.jpg;fire\nb.jpg;normal",
        "id,label\na,fire\nb,normal",
        "Labelled from cam1.mp4\n\nfile,label\na.jpg,fire\nb.jpg,0",
    ],
)
def test_tables_of_many_layouts_give_the_same_labels(read, text):
    table = read(text)

    assert labels(table) == ["fire", "non_fire", None]
    assert table.reading.questions == table.skipped() == []


@pytest.mark.parametrize(
    ("text", "smoke"),
    [
        (
            "file,label,smoke\na.jpg,non_fire,true\nb.jpg,non_fire,false\nc.jpg,non_fire,",
            [True, False, None],
        ),
        (
            "file,label,smoke\na.jpg,fire,Smoke\nb.jpg,fire,no_smoke\nc.jpg,fire,",
            [True, False, None],
        ),
        ("file,fire,smoke\na.jpg,1,smoke\nb.jpg,0,no_smoke\nc.jpg,0,", [True, False, None]),
        ("file,label\na.jpg,smoke\nb.jpg,non_fire\nc.jpg,fire", [True, False, None]),
    ],
)
def test_only_a_stated_answer_or_a_class_chosen_instead_of_smoke_means_no_smoke(read, text, smoke):
    found = picture_annotations([read(text)], [PictureId(FileId(name)) for name in PICTURES])

    assert [each.smoke for each in found.values()] == smoke


@pytest.mark.parametrize("cell", ["ture", "unclear", "fire"])
def test_one_bad_cell_under_smoke_is_reported_and_the_other_rows_are_used(read, cell):
    table = read(f"file,label,smoke\na.jpg,fire,true\nb.jpg,fire,false\nc.jpg,,{cell}")

    found = picture_annotations([table], [PictureId(FileId(name)) for name in PICTURES])

    assert [each.smoke for each in found.values()] == [True, False]
    assert f'"{cell}" does not say whether there is smoke' in str(table.skipped())


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("file,label\na.jpg,0\nb.jpg,1\nc.jpg,2", '"0", "1", "2"'),
        ("file,label,class\na.jpg,0,Brand\nb.jpg,1,Wald", '"Brand", "Wald"'),
        ("file,night\na.jpg,0\nb.jpg,1", 'No column is headed "label"'),
        ("file,Brand,Wald\na.jpg,1,0\nb.jpg,0,1", '"Brand"'),
        ("file,label,checked\na.jpg,fire,no fire", '"checked" holds labels too'),
    ],
)
def test_what_could_be_read_in_two_ways_is_asked_and_not_used(read, text, asked):
    table = read(text)

    assert labels(table) == [None] * 3
    assert asked in table.reading.questions[0]
    assert table.skipped()


def test_numbers_that_contradict_the_folders_wait_for_a_meaning(read):
    text, pictures = "file,label\na.jpg,0\nb.jpg,1", ["fire/a.jpg", "no_fire/b.jpg"]
    table, answered = read(text), read(text, meanings={"label": {"0": "non_fire", "1": "fire"}})

    assert labels(table, pictures) == [None, None]
    assert "contradict the folders" in table.reading.questions[0]
    assert labels(answered, pictures) == ["non_fire", "fire"]


def test_a_number_can_still_correct_one_image_in_a_folder(read):
    assert labels(read("file,label\na.jpg,0"), ["fire/a.jpg", "no_fire/b.jpg"]) == [
        "non_fire",
        None,
    ]


def test_any_fire_box_makes_an_image_fire_but_plain_rows_must_agree(read):
    boxes = read("file,class,x1,y1,x2,y2\na.jpg,fire,0,0,9,9\na.jpg,non-fire,0,0,5,5")
    plain = read("file,class\na.jpg,fire\na.jpg,non-fire")

    assert (labels(boxes)[0], labels(plain)[0]) == ("fire", None)


def test_a_table_names_the_images_in_its_own_folder_first(read):
    table = read("filename,fire,smoke\na.jpg,1,0", name="valid/_classes.csv")

    assert labels(table, ["train/a.jpg", "valid/a.jpg"]) == [None, "fire"]


def test_the_reading_lists_every_column_and_the_meaning_of_each_label(read):
    reading = read("Yard\nfile,label,note\na.jpg,Flame,x\nb.jpg,smoke,\nc.jpg,glow,").reading

    assert reading.heading_row == 2
    assert [(column.name, column.role, column.meanings) for column in reading.columns] == [
        ("file", "file", {}),
        ("label", "label", {"Flame": "fire", "smoke": "smoke", "glow": ""}),
        ("note", "ignored", {}),
    ]


def test_a_mapping_overrides_roles_and_meanings(read):
    table = read(
        "file,label,checked\na.jpg,fire,B\nb.jpg,fire,fire\nc.jpg,fire,?",
        roles={"label": "ignored", "checked": "label"},
        meanings={"checked": {"B": "fire", "fire": "unclear", "?": "ignored"}},
    )

    assert labels(table) == ["fire", "unclear", None]
    assert table.reading.questions == table.skipped() == []


@pytest.mark.parametrize(
    ("text", "mapping"),
    [
        ("Note\nWas,Wo\nB,a", {"roles": {"Was": "label", "Wo": "file"}}),
        ("x,y\nWas,Wo\nB,a", {"heading_row": 2, "roles": {"Was": "label", "Wo": "file"}}),
        ("B,a", {"heading_row": 0, "roles": {"Column 1": "label", "Column 2": "file"}}),
    ],
)
def test_a_label_role_makes_any_table_one_of_labels(read, text, mapping):
    meanings = {"Was": {"B": "fire"}, "Column 1": {"B": "fire"}}

    assert read(text) is None
    assert labels(read(text, meanings=meanings, **mapping))[0] == "fire"


def test_a_value_role_makes_it_none(read):
    assert read("file,state\na.mp4,stable", roles={"state": "value"}) is None


@pytest.mark.parametrize(
    "text",
    [
        "start,end,coal\n2025-03-17 14:00,2025-03-17 15:00,55.264",
        "time,name,coal,status\n2025-03-17 14:00,F3,55,normal",
        "time,coal,video\n2025-03-17 14:00,55,a.mp4",
        "File,coal.csv\nTime,Coal\n2025-03-17 14:00,55",
        "Video,cam1.mp4\n\nTime,Coal\n2025-03-17 14:00,55\n2025-03-17 14:01,56",
    ],
)
def test_a_log_is_not_taken_for_labels(read, text):
    assert read(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end,rating\na.mp4,0,30,unstable",
        "视频,开始时间,结束时间,评价\na.mp4,0,30,不稳定",
        "from,to,rating\n2025-03-17 14:00,2025-03-17 14:01,unstable",
    ],
)
def test_states_under_an_unknown_heading_are_found_by_their_values(read, text):
    assert states(read(text)) == ["unstable"]


def test_unknown_states_under_an_unknown_heading_wait_for_a_mapping(read):
    text = "file,start,end,rating\na.mp4,0,30,1\na.mp4,30,60,9"
    mapping = {
        "roles": {"rating": "label"},
        "meanings": {"rating": {"1": "stable", "9": "ignored"}},
    }

    with pytest.raises(InputError, match='No column is headed "state"'):
        read(text).require_a_usable_row()
    assert states(read(text, **mapping)) == ["stable"]
