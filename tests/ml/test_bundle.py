from dataclasses import replace

import numpy as np
import pytest

from ml import bundle
from ml.bundle import Bundle
from ml.errors import InputError
from ml.pretrained import RESNET34

MODEL = Bundle(
    "fire", {"alpha": 0.9}, {"head": {"w": np.arange(6.0).reshape(2, 3).T, "n": np.array(3)}}
)


def test_a_bundle_comes_back_as_it_was_saved(tmp_path):
    MODEL.save(path := tmp_path / "model")

    loaded = Bundle.load(path, kind="fire")

    assert loaded.manifest == {"alpha": 0.9}
    np.testing.assert_equal(loaded.parts, MODEL.parts)


def test_a_cut_off_bundle_is_refused(tmp_path):
    MODEL.save(path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[:-8])

    with pytest.raises(InputError, match="damaged"):
        Bundle.load(path, kind="fire")


def test_a_newer_format_is_refused(tmp_path):
    replace(MODEL, format=bundle.FORMAT + 1).save(path := tmp_path / "model")

    with pytest.raises(InputError, match="newer FlameWeb"):
        Bundle.load(path, kind="fire")


def test_missing_pretrained_weights_say_how_to_supply_them(tmp_path, monkeypatch):
    monkeypatch.setenv("FLAMEWEB_WEIGHTS_DIR", str(tmp_path))

    with pytest.raises(InputError, match=r"huggingface\.co/timm/resnet34\.tv_in1k"):
        RESNET34.load()
