"""The arguments that both pipelines' commands begin with."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from ml.schedule import Preset


def add_actions(
    parser: ArgumentParser, methods: Iterable[str]
) -> tuple[ArgumentParser, ArgumentParser]:
    """Add `train` and `classify`, and return their parsers."""
    actions = parser.add_subparsers(required=True, dest="action")
    train = actions.add_parser("train", help="make a new model version")
    classify = actions.add_parser("classify", help="apply a saved model, and write CSV")
    for action in (train, classify):
        action.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file, folder or zip"
        )
    train.add_argument("--name", required=True, help="a name that exists gets its next version")
    choices = list(map(str, methods))
    train.add_argument("--method", choices=choices, help=f"default: {choices[0]}")
    train.add_argument("--preset", choices=list(map(str, Preset)), help="default: standard")
    train.add_argument("--seed", type=int)
    classify.add_argument(
        "--model", required=True, help="NAME for its latest version, NAME:3, or NAME@production"
    )
    classify.add_argument("--output", required=True, type=Path, metavar="FILE.csv")
    return train, classify


def format_proportion(share: dict[str, float]) -> str:
    return f"{share['value']:.1%} ({share['hits']:,} of {share['total']:,})"
