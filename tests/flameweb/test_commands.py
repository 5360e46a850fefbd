import json
import stat

import pytest

from tests.installation import read_csv

BURNER_COLUMNS = "time source offset_s state p_stable p_semi_stable p_unstable quality reason"


def test_a_model_is_trained_and_used_with_no_server(installation, campaign_files, tmp_path):
    video, log = campaign_files
    (undated := tmp_path / "clip.mp4").write_bytes(video.read_bytes())
    options = ("--log", log, "--tag", "coal_rate", "--valid-range", "-1e3", "1e3", "--day-first")

    training = installation.attempt(
        "burner", "train", video.parent, "--name", "F3", "--method", "handcrafted", *options
    )
    installation.run(
        "burner",
        "classify",
        video,
        undated,
        "--model",
        "F3",
        "--output",
        "states.csv",
        "--hindsight",
    )

    rows = read_csv(tmp_path / "states.csv")
    assert training.stdout.startswith("Saved F3:1. Agreement")
    assert "Reading the files" in training.stderr
    assert list(rows[0])[:9] == BURNER_COLUMNS.split()
    assert [(row["time"], row["source"], row["state"]) for row in rows[70::130]] == [
        ("2025-01-06T08:01:10+00:00", video.name, "unstable"),
        ("", "clip.mp4", "unstable"),
    ]
    assert rows[0]["decoding"] == "hindsight"
    assert stat.S_IMODE(installation.folder.stat().st_mode) == 0o700


def test_inspect_prints_what_was_understood(installation, campaign_files, image_zip):
    video, log, images = (
        json.loads(installation.run("inspect", path)) for path in (*campaign_files, image_zip)
    )

    assert (video["kind"], video["frames"], video["start"]) == (
        "video",
        1040,
        "2025-01-06T08:00:00+00:00",
    )
    assert (log["kind"], log["tags"], log["good"], log["min"]) == ("log", ["COAL_RATE"], 131, 0)
    assert (images["labels"], images["skipped"]) == ({"fire": 16, "non_fire": 16}, [])


def test_output_is_utf_8_whatever_the_locale(installation, tmp_path):
    (table := tmp_path / "labels.csv").write_text("文件名,标签\na.jpg,有火", encoding="utf-8")
    installation.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    found = json.loads(installation.run("inspect", table))

    assert found["mapping"]["meanings"] == {"标签": {"有火": "fire"}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect nowhere.mp4", "nowhere.mp4: there is no such file or folder."),
        ("inspect . --timezone Mars", '"Mars" is not a time zone.'),
        ("fire classify . --model Fire --output x.csv", 'There is no fire model "Fire".'),
        ("burner train . --name F3 --window 0", "The averaging window must be from 1 to 60."),
    ],
)
def test_a_failure_is_one_plain_message(installation, arguments, message):
    installation.new_token()

    result = installation.attempt(*arguments.split())

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(message)
    assert result.stderr.count("\n") == 1


def test_a_malformed_setting_is_refused(installation):
    installation.environment["FLAMEWEB_DEBUG"] = "maybe"

    assert installation.attempt("demo").stderr == 'FLAMEWEB_DEBUG must be 0 or 1, not "maybe".\n'
