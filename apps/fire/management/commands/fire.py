from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from apps.core import command
from apps.datasets import command_line as files
from apps.datasets.models import DatasetKind
from apps.fire import notices, selectors, services
from apps.fire.models import Run
from apps.fire.retraining import plan_retraining
from apps.jobs.foreground import run_in_foreground
from apps.registry.command_line import add_actions, find_or_prepare, format_proportion, retrain
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.ready_model import READY
from apps.registry.services import checked_name
from ml.fire.recipe import FireMethod, FireRecipe


class Command(command.Command):
    help = "Train a fire model on labelled images, or classify images and video with one."
    creating_actions = ("train",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        train, classify = add_actions(parser, FireMethod)
        for action in (train, classify):
            files.add_file_arguments(action)
        classify.epilog = f"The model {READY} needs no training, and works in a new installation."
        train.add_argument(
            "--alpha",
            type=float,
            help=(
                "how sure the first stage must be to decide alone, by the paper's rule (default: "
                "0.9)"
            ),
        )
        train.add_argument(
            "--missed-fire-rate",
            type=float,
            help="the share of fires that the first stage may miss (default: 0.01)",
        )
        train.add_argument(
            "--false-alarm-rate",
            type=float,
            help=(
                "the share of images without fire that the first stage may call fire (default: "
                "0.01)"
            ),
        )
        train.add_argument(
            "--confidence",
            type=float,
            help="how sure to be that those two rates hold (default: 0.95)",
        )
        train.add_argument(
            "--milestones",
            action="store_true",
            help="lower the learning rate in the paper's steps, instead of along a cosine curve",
        )
        train.add_argument(
            "--random-weights",
            dest="pretrained",
            action="store_false",
            help="start from random weights, instead of pretrained ones",
        )

    def execute(self, *args: Any, **options: Any) -> str | None:
        if options.get("action") == "classify" and options["model"] == READY:
            self.installation = command.Installation.CREATED
        return super().execute(*args, **options)

    def handle(self, *, action: str, **options: Any) -> str:
        if action == "retrain":
            return retrain(ModelKind.FIRE, plan_retraining, options, self.note)
        return self._train(options) if action == "train" else self._classify(options)

    def _train(self, options: dict[str, Any]) -> str:
        name = checked_name(options["name"])
        recipe = FireRecipe.from_json(
            {field.name: options[field.name] for field in fields(FireRecipe)}
        )
        dataset = files.import_paths(
            options["paths"], DatasetKind.IMAGES, note=self.note, **files.file_settings(options)
        )
        if unlabelled := dataset.pictures.filter(label="").count():
            self.note(
                f"Images left out because they have no label: {unlabelled:,}. Run `flameweb "
                "inspect` on the same path to see how it was read."
            )
        job = run_in_foreground(
            lambda: services.start_training(dataset=dataset, name=name, recipe=recipe, user=None)
        )
        version = ModelVersion.objects.get(pk=job.result["version"])
        for notice in filter(
            None,
            [
                *notices.error_bounds(version),
                *notices.leakage_warnings(version),
                notices.time_split_notice(version),
                *notices.precision_checks(version),
            ],
        ):
            self.note(notice)
        accuracy = format_proportion(version.metrics["cascade"]["accuracy"])
        saved = f"Saved {name}:{version.number}. Accuracy on the test images: {accuracy}."
        if smoke := version.metrics.get("smoke"):
            saved += f" On smoke: {format_proportion(smoke['accuracy'])}."
        return saved

    def _classify(self, options: dict[str, Any]) -> str:
        files.require_writable(options["output"])
        version = find_or_prepare(ModelKind.FIRE, options["model"])
        dataset = files.import_paths(
            options["paths"], DatasetKind.IMAGES, note=self.note, **files.file_settings(options)
        )
        job = run_in_foreground(
            lambda: services.start_classification(dataset=dataset, version=version, user=None)
        )
        run = Run.objects.get(pk=job.result["run"])
        files.write_lines(options["output"], selectors.as_csv(run))
        lines = [f"Wrote {run.decisions.count():,} decisions to {options['output']}."]
        lines += [f"{each['path']}: {in_words(each['events'])}." for each in selectors.videos(run)]
        return "\n".join(lines)


def in_words(events: list[dict[str, Any]]) -> str:
    """One video's events, such as "no fire event; smoke from 3 to 9 s"."""
    fire, smoke = (
        ", ".join(
            f"{event['start_s']:.0f} to {event['end_s']:.0f} s"
            for event in events
            if event["label"] == label
        )
        for label in ("fire", "smoke")
    )
    if not smoke:
        return f"fire from {fire}" if fire else "no event"
    on_fire = f"fire from {fire}" if fire else "no fire event"
    return f"{on_fire}; smoke from {smoke}"
