import re

import pytest

from tests.samples import encoded, scene

pytestmark = pytest.mark.slow


ROW = re.compile(r"^(\w.+?) +([\d.]+) +([\d.]+)  [a-z/ ]+ ([\d.]+) +[\d.]+$", re.MULTILINE)


def test_every_part_runs_with_no_network_and_leaves_the_installation_as_it_was(installation):
    installation.cut_off()

    said = installation.run("benchmark", "--quick")

    rows = ROW.findall(said)
    assert len(rows) == 9
    for _, baseline, product, ratio in rows:
        assert float(ratio) == pytest.approx(float(product) / float(baseline), rel=0.2, abs=0.01)
    assert rows[-1][::2] == ("Live cameras, beside decoding", "1.0")
    assert re.search(r"runs in \w[\w ]+, and sends 2 of 10 images to its second stage", said)
    assert not list((installation.folder / "cache").iterdir())
    assert not list((installation.folder / "files").glob("*"))


def test_a_damaged_image_of_ones_own_is_named(installation, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "half.jpg").write_bytes(encoded(scene(0, fire=True))[:1500])

    result = installation.attempt("benchmark", "--images", tmp_path / "own")

    assert result.stderr == "own/half.jpg: This image is damaged or cut off.\n"
