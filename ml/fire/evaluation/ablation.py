"""The ablation study: DualArchClassNet trained without each of its optional blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ml.checkpoint import Checkpoint
from ml.fire.data.examples import Example
from ml.fire.evaluation.scoring import Evaluation
from ml.fire.inference.cascade import classify
from ml.fire.inference.three_way import Thresholds
from ml.fire.model import Calibration, ResNetModel
from ml.fire.recipe import OptionalBlocks
from ml.fire.training.trainer import Trainer
from ml.progress import Report, silent, split_progress

VARIANTS = {
    "complete": OptionalBlocks(),
    "without CBAM": OptionalBlocks(cbam=False),
    "without ECA": OptionalBlocks(eca=False),
    "without FRS": OptionalBlocks(frs=False),
}


def ablate(
    model: ResNetModel,
    training: Sequence[Example],
    test: Sequence[Example],
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> list[dict[str, Any]]:
    """Score each variant on the model's own ResNet34: alone, and under the paper's rule.

    `says_fire` holds its answer for each test image.
    """
    trainer = Trainer(training, model.recipe, checkpoint, model.preprocessing)
    at_alpha = model.with_precision(model.precision, Calibration(Thresholds.at(model.recipe.alpha)))
    paper_rule = replace(at_alpha, ood_detector=None, probe=None)
    reports = split_progress(progress, [0.1, 1, 1, 1])
    results = []
    for (name, parts), report in zip(VARIANTS.items(), reports, strict=True):
        training_report, test_report = split_progress(report, [8 * len(training), len(test)])
        second = (
            model.second
            if parts == OptionalBlocks()
            else trainer.second_stage(model.first, training_report, parts, stage=f"Training {name}")
        )
        variant = replace(paper_rule, second=second)
        decisions = classify(
            variant,
            test,
            second_stage_on_all=True,
            cache_resized=True,
            feature_cache=trainer.feature_cache,
            progress=test_report,
        )
        scores = Evaluation(decisions, [example.is_fire for example in test]).summary()
        results.append(
            {
                "variant": name,
                "parameters": sum(weights.numel() for weights in second.parameters()),
                "alone": scores["second_stage"]["accuracy"],
                "cascade": scores["cascade"]["accuracy"],
                "says_fire": {
                    "alone": [(each.p_second or 0) > 0.5 for each in decisions],
                    "cascade": [each.p_fire > 0.5 for each in decisions],
                },
            }
        )
    return results
