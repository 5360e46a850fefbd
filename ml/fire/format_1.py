"""Reading a fire bundle of format 1, which left some settings to the code of its release."""

from typing import Any

import numpy as np

from ml.bundle import Arrays, Bundle

SETTINGS = {
    "decision_rule": {
        "dual_arch_weight": 0.25,
        "dual_arch_weight_out_of_distribution": 0.0,
        "min_confidence": 0.8,
        "min_tile_p_fire": 0.9,
    },
    "tiling": {
        "min_photograph_side": 448,
        "scales": [2, 4],
        "tiles_per_scale": 2,
        "search_side": 640,
        "min_red": 170,
        "min_red_over_blue": 60,
        "min_flame_share": 0.002,
    },
    "ood_neighbour": 5,
}
"""Never change these. They keep old models' answers the same when the defaults change."""

DINOV2_NAMES = {
    "class_token": "cls_token",
    "patches.": "patch_embed.proj.",
    "layers.": "blocks.",
    "self_attn.in_proj_": "attn.qkv.",
    "self_attn.out_proj.": "attn.proj.",
    "linear1.": "mlp.fc1.",
    "linear2.": "mlp.fc2.",
}


def upgrade(bundle: Bundle) -> Bundle:
    """The same model in format 2."""
    old, old_parts = bundle.manifest, bundle.parts
    parts = {
        "first": old_parts["first"],
        "second": old_parts["second"],
        "activation_stats": old_parts.get("surveyed", {}),
    }
    limit = None
    if detector := old_parts.get("novelty"):
        parts["ood_detector"], limit = detector, float(detector["limit"])
    if "opinion" in old_parts:
        parts["probe"], parts["dinov2"] = old_parts["opinion"], _dinov2(old_parts["dino"])
    calibrations = {"float32": old | {"unfamiliar_beyond": limit}} | old.get("faster", {})
    manifest = SETTINGS | {
        "recipe": old["recipe"],
        "classes": old["classes"],
        "preprocessing": old["input"] | {"resampling": "bilinear"},
        "calibrations": {name: _calibration(each) for name, each in calibrations.items()},
        "pretrained": old["pretrained"],
    }
    return Bundle(bundle.kind, manifest, parts, format=2)


def _calibration(old: dict[str, Any]) -> dict[str, Any]:
    temperatures = dict(old["temperatures"])
    temperatures["probe"] = temperatures.pop("opinion")
    return {
        "thresholds": old["thresholds"],
        "temperatures": temperatures,
        "ood_threshold": old["unfamiliar_beyond"],
    }


def _dinov2(old: Arrays) -> Arrays:
    weights = {}
    for name, array in old.items():
        for before, after in DINOV2_NAMES.items():
            name = name.replace(before, after)
        weights[f"vit.{name}"] = array
    # The class token's position was already added to the token.
    weights["vit.pos_embed"] = np.pad(weights.pop("vit.positions"), ((0, 0), (1, 0), (0, 0)))
    return weights
