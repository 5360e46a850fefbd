"""Arguments shared by the `burner` and `fire` commands."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from apps.core.command import table
from apps.jobs.foreground import run_in_foreground
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.ready_model import NotPreparedError, enqueue_preparation
from apps.registry.retraining import Planner, RetrainingPlan
from apps.registry.services import find_version
from ml.schedule import Preset


def add_actions(
    parser: ArgumentParser, methods: Iterable[str], more: Iterable[tuple[str, str]] = ()
) -> list[ArgumentParser]:
    """Add `train`, `classify` and `retrain`, and `more` actions on files, as (name, help).

    It returns the parsers of all but `retrain`.
    """
    actions = parser.add_subparsers(required=True, dest="action")
    train = actions.add_parser("train", help="train a new version of a model")
    classify = actions.add_parser("classify", help="apply a saved model, and write a CSV file")
    on_files = [train, classify, *(actions.add_parser(name, help=text) for name, text in more)]
    for action in on_files:
        action.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file, folder or zip"
        )
    train.add_argument(
        "--name", required=True, help="the model's name; an existing model gets a new version"
    )
    choices = list(map(str, methods))
    train.add_argument(
        "--method", choices=choices, help=f"how the model is built (default: {choices[0]})"
    )
    train.add_argument(
        "--preset",
        choices=list(map(str, Preset)),
        help="how long the training runs (default: standard)",
    )
    train.add_argument("--seed", type=int, help="fixes the random choices (default: 0)")
    classify.add_argument(
        "--model", required=True, help="NAME for its latest version, NAME:3, or NAME@production"
    )
    classify.add_argument(
        "--output", required=True, type=Path, metavar="FILE.csv", help="the file to write"
    )
    retrain = actions.add_parser("retrain", help="train the next version, with today's labels")
    retrain.add_argument("model", help="NAME for its latest version, NAME:3, or NAME@production")
    retrain.add_argument(
        "--dataset",
        dest="datasets",
        type=int,
        action="append",
        metavar="ID",
        help="a dataset to learn from; may be repeated (default: those that --list marks)",
    )
    retrain.add_argument("--list", action="store_true", help="only list what it would learn")
    return on_files


def find_or_prepare(kind: ModelKind, reference: str) -> ModelVersion:
    """Like `find_version`, but it prepares the ready model if that is asked for and is missing."""
    try:
        return find_version(kind, reference)
    except NotPreparedError:
        job = run_in_foreground(lambda: enqueue_preparation(user=None))
        return ModelVersion.objects.get(pk=job.result["version"])


def retrain(
    kind: ModelKind, planner: Planner, options: dict[str, Any], note: Callable[[str], None]
) -> str:
    plan = planner(find_version(kind, options["model"]), options["datasets"])
    if options["list"]:
        return _describe(plan)
    note(_describe(plan))
    job = run_in_foreground(lambda: plan.start(user=None))
    version = ModelVersion.objects.get(pk=job.result["version"])
    return f"Saved {version.name}:{version.number}."


def _describe(plan: RetrainingPlan) -> str:
    if not plan.sources:
        return plan.problem
    rows = [["id", "chosen", "dataset", *plan.sources[0].labels, "new", "notes"]]
    for source in plan.sources:
        start = [source.dataset.pk, "yes" if source.chosen else "no", source.dataset]
        rows.append(
            [*map(str, [*start, *source.labels.values(), source.new]), " ".join(source.notes)]
        )
    return "\n".join(filter(None, [table(rows), *plan.notes, plan.problem]))


def format_proportion(share: dict[str, float]) -> str:
    return f"{share['value']:.1%} ({share['hits']:,} of {share['total']:,})"
