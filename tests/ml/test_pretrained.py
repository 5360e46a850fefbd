from ml.pretrained import SIGLIP, VOCABULARY_FILE


def test_a_download_reports_its_progress_and_prints_nothing(
    pretrained, monkeypatch, tmp_path, capfd
):
    monkeypatch.delenv("FLAMEWEB_WEIGHTS_DIR", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    reports = []

    path = SIGLIP.find(VOCABULARY_FILE, reports.append)

    assert path.is_relative_to(tmp_path)
    assert (reports[-1].stage, reports[-1].fraction) == (
        f"Downloading {SIGLIP.repository} (1 MB)",
        1,
    )
    assert "%|" not in capfd.readouterr().err
