"""Reading a burner bundle of format 1, which left some settings to the code of its release."""

from ml.bundle import Bundle

SETTINGS = {
    "input": {"side": 128, "flicker_side": 32},
    "preprocessing": {
        "flame_quantile": 0.96,
        "min_frames": 6,
        "frequency_patches": 8,
        "codec_noise": 3,
        "fade_share": 0.85,
    },
    "min_confidence": 0.7,
}
"""Never change these. They keep old models' answers the same when the defaults change."""

NEW_NAMES = {
    "measures": "feature_kinds",
    "levels": "signal_thresholds",
    "portrait": "diagnostics",
    "familiarity": "ood_detector",
}


def upgrade(bundle: Bundle) -> Bundle:
    """The same model in format 2."""
    manifest = {NEW_NAMES.get(name, name): value for name, value in bundle.manifest.items()}
    parts = {NEW_NAMES.get(name, name): arrays for name, arrays in bundle.parts.items()}
    filters = manifest["recipe"]["method"] in ("guided", "unsupervised")
    manifest["live_decoding"] = "filter" if filters else "best_path"
    return Bundle(bundle.kind, SETTINGS | manifest, parts, format=2)
