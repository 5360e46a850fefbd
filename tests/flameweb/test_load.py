"""`flameweb.load`, beside the commands. The models are those of tests/formats/2."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flameweb
from ml.errors import InputError
from tests.samples import encoded, scene, write_video, write_zip

FORMATS = Path(__file__).parents[1] / "formats"
BURNER, FIRE = FORMATS / "2" / "burner.zip", FORMATS / "2" / "fire.zip"


@pytest.fixture(scope="module")
def burner():
    return flameweb.load(BURNER)


def assert_same(table, csv):
    def blank_as_nan(frame):
        return frame.astype(object).where(frame.notna() & (frame != ""), np.nan)

    pd.testing.assert_frame_equal(
        blank_as_nan(pd.DataFrame(table)), blank_as_nan(pd.read_csv(csv)), rtol=0, atol=1e-9
    )


def test_a_burner_model_gives_the_table_of_its_command(
    burner, installation, campaign_files, tmp_path
):
    video, log = campaign_files
    (folder := tmp_path / "day").mkdir()
    for name in (
        "a undated.mp4",
        "b_20250106080500.mp4",
        "c_20250106080000.mp4",
        "d_20250106080000.mp4",
    ):
        shutil.copy(video, folder / name)
    installation.run("model", "import", BURNER)
    options = ("--log", log, "--hindsight", "--window=2", "--lag=4")
    installation.run("burner", "classify", folder, *options, "--model=F3", "--output=out.csv")

    with pytest.warns(UserWarning, match="d_20250106080000.mp4: It is a copy of"):
        table = burner.predict(
            folder, log=log, hindsight=True, window_s=2, lag_s=4, time_zone="UTC"
        )

    assert_same(table, tmp_path / "out.csv")
    assert set(table["log_state"]) == {"stable", "semi_stable", "unstable", None}


def test_a_fire_model_gives_the_table_of_its_command(installation, tmp_path):
    members = {
        f"{'fire' if n % 2 else 'no_fire'}/{n}.jpg": encoded(scene(n, fire=n % 2)) for n in range(4)
    }
    images = write_zip(tmp_path / "yard.zip", members | {"notes.txt": b"\0\1"})
    write_video(video := tmp_path / "clip.mp4", [np.asarray(scene(9, fire=True))] * 20, rate=10)
    installation.run("model", "import", FIRE)
    installation.run("fire", "classify", video, images, "--model=Fire", "--output=out.csv")

    with pytest.warns(UserWarning, match="notes.txt"):
        table = flameweb.load(FIRE).predict([video, images])

    assert_same(table, tmp_path / "out.csv")
    assert list(table["offset_s"][-2:]) == [0, 1]
    assert np.isfinite(table["spot_check"]).sum() == (table["domain"] != "boundary").sum()


def test_times_in_file_names_are_read_in_the_given_zone(burner, campaign_files):
    table = burner.predict(campaign_files[0], time_zone="Asia/Kolkata")

    assert set(table["log_state"]) == {None}
    assert table["time"][1] == "2025-01-06T08:00:01+05:30"


def test_an_export_of_the_first_format_needs_no_django_and_leaves_no_file(campaign_files, tmp_path):
    code = (
        "import sys, flameweb\n"
        f"model = flameweb.load({str(FORMATS / '1' / 'model.zip')!r})\n"
        f"table = model.predict({str(campaign_files[0])!r})\n"
        "print(len(table['state']), 'django' in sys.modules)"
    )
    folders = dict.fromkeys(("HOME", "TMPDIR", "FLAMEWEB_DATA_DIR"), str(tmp_path))

    said = subprocess.check_output(
        [sys.executable, "-c", code], env=folders, cwd=FORMATS.parents[1], text=True
    )

    assert said == "130 False\n"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_what_cannot_be_classified_is_named(burner, campaign_files, tmp_path):
    (junk := tmp_path / "junk.mp4").write_bytes(bytes(range(256)))
    video, log = campaign_files

    with pytest.raises(InputError, match=r"nothing here to classify.*junk\.mp4"):
        burner.predict(junk)
    with pytest.raises(InputError, match="no such file"):
        burner.predict(tmp_path / "absent.mp4")
    with pytest.raises(InputError, match='"dmy" is not a date order'):
        burner.predict(video, log=log, log_options={"date_order": "dmy"})
    with pytest.raises(InputError, match=log.name):
        burner.predict(video, log=log, time_zone="UTC", log_options={"time_zone": "Asia/Tokyo"})


@pytest.mark.parametrize("frozen_weights", [None, b"other weights"])
def test_a_zip_whose_frozen_weights_are_missing_or_changed_is_refused(tmp_path, frozen_weights):
    with zipfile.ZipFile(FIRE) as whole:
        *kept, last = whole.namelist()
        members = {name: whole.read(name) for name in kept}
    assert last.startswith("frozen-")
    damaged = write_zip(
        tmp_path / "fire.zip", members | ({last: frozen_weights} if frozen_weights else {})
    )

    with pytest.raises(InputError, match=r"fire\.zip: This file is damaged"):
        flameweb.load(damaged)
