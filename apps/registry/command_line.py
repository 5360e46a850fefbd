"""Arguments shared by the `burner` and `fire` commands."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from ml.schedule import Preset


def add_actions(
    parser: ArgumentParser, methods: Iterable[str]
) -> tuple[ArgumentParser, ArgumentParser]:
    """Add `train` and `classify`, and return their parsers."""
    actions = parser.add_subparsers(required=True, dest="action")
    train = actions.add_parser("train", help="train a new version of a model")
    classify = actions.add_parser("classify", help="apply a saved model, and write a CSV file")
    for action in (train, classify):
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
    return train, classify


def format_proportion(share: dict[str, float]) -> str:
    return f"{share['value']:.1%} ({share['hits']:,} of {share['total']:,})"
