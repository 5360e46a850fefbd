from argparse import ArgumentParser
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from apps.burner import second_rows, services
from apps.burner.models import RegionSuggestion, Run
from apps.burner.retraining import plan_retraining
from apps.burner.state_names import naming_advice
from apps.core import command
from apps.datasets import command_line as files
from apps.datasets.models import Dataset, DatasetKind
from apps.jobs.foreground import run_in_foreground
from apps.registry.command_line import add_actions, format_proportion, retrain
from apps.registry.models import ModelKind
from apps.registry.services import checked_name, find_version
from ml.box import Box
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.view import View
from ml.errors import InputError

BOX: dict[str, Any] = {"nargs": 4, "type": float, "metavar": ("LEFT", "TOP", "RIGHT", "BOTTOM")}


class Command(command.Command):
    help = "Learn a burner's states from its video, or classify video with a saved model."
    creating_actions = ("train", "suggest-region")

    def add_arguments(self, parser: ArgumentParser) -> None:
        train, classify, suggest = add_actions(
            parser, BurnerMethod, [("suggest-region", "find the flame, and suggest a --region")]
        )
        suggest.set_defaults(labels=None)
        for action in (train, classify, suggest):
            action.add_argument(
                "--burner", required=action is suggest, help="the burner that the video shows"
            )
            action.add_argument("--log", type=Path, metavar="FILE", help="a coal-rate log")
            action.add_argument(
                "--lag",
                dest="lag_s",
                type=int,
                help="seconds by which the flame follows the log (default: estimated in training)",
            )
            files.add_log_arguments(action)
            files.add_file_arguments(action)
        for action in (train, classify):
            action.add_argument(
                "--labels",
                type=Path,
                metavar="FILE",
                help="a table of labels, for whole files or for spans of time",
            )
            action.add_argument(
                "--window",
                dest="window_s",
                type=int,
                help="seconds to average into one observation (default: 1, or the saved model's)",
            )
        train.add_argument(
            "--mixtures",
            type=int,
            help="the number of Gaussians for each state; not for the robust method (default: 1)",
        )
        train.add_argument(
            "--latent-size",
            type=int,
            help="how many numbers a method's auto-encoder reduces a picture to (default: 1024)",
        )
        train.add_argument(
            "--region",
            **BOX,
            help="the part of the picture to look at, in fractions of its size from 0 to 1",
        )
        train.add_argument(
            "--mask",
            **BOX,
            action="append",
            default=[],
            help="a part of the picture to ignore, given like --region; may be repeated",
        )
        classify.add_argument(
            "--hindsight",
            action="store_true",
            help="decide each second with the help of later seconds too",
        )

    def handle(self, *, action: str, **options: Any) -> str:
        if action == "retrain":
            return retrain(ModelKind.BURNER, plan_retraining, options, self.note)
        if action == "suggest-region":
            return self._suggest_region(options)
        return self._train(options) if action == "train" else self._classify(options)

    def _train(self, options: dict[str, Any]) -> str:
        name = checked_name(options["name"])
        settings = ("method", "preset", "seed", "lag_s", "window_s", "mixtures", "latent_size")
        view = View(Box(*options["region"] or ()), tuple(Box(*mask) for mask in options["mask"]))
        recipe = replace(BurnerRecipe.from_json({key: options[key] for key in settings}), view=view)
        dataset = self._import(options, view, options["burner"] or name, confirmed=True)
        job = run_in_foreground(
            lambda: services.start_training(dataset=dataset, name=name, recipe=recipe, user=None)
        )
        run = Run.objects.get(pk=job.result["run"])
        for notice in run.version.details["notices"]:
            self.note(notice)
        if run.version.details["named_by"] == "looks":
            self.note(f"{naming_advice(run.version)} Check that on the model's page.")
        return f"Saved {name}:{run.version.number}.{_scores(run)}"

    def _classify(self, options: dict[str, Any]) -> str:
        version = find_version(ModelKind.BURNER, options["model"])
        files.require_writable(options["output"])
        # The video may show another burner, so without --burner the campaign is unconfirmed:
        # it uses the bands of the model's burner, but stays out of that burner's tags.
        burner = options["burner"] or str(version.burner or version.name)
        view = BurnerRecipe.from_json(version.settings).view
        dataset = self._import(options, view, burner, confirmed=bool(options["burner"]))
        settings = {key: options[key] for key in ("hindsight", "window_s")}
        job = run_in_foreground(
            lambda: services.start_classification(
                dataset=dataset, version=version, user=None, **settings
            )
        )
        run = Run.objects.get(pk=job.result["run"])
        self.note(
            run.publication_note + " To name the burner, add --burner." * (not options["burner"])
        )
        files.write_lines(options["output"], second_rows.as_csv(run))
        return f"Wrote {sum(run.seconds.values()):,} seconds to {options['output']}.{_scores(run)}"

    def _suggest_region(self, options: dict[str, Any]) -> str:
        dataset = self._import(options, View(), options["burner"], confirmed=True)
        job = run_in_foreground(lambda: services.start_region_suggestion(dataset, user=None))
        suggestion = RegionSuggestion.objects.get(pk=job.result["suggestion"])
        if not suggestion.region:
            raise InputError("No flame was found in this video, so there is no region to suggest.")
        self.note(
            "This is only a suggestion, and no model will use it until you give it to `train`. "
            f"The page {suggestion.get_absolute_url()} shows it on the picture."
        )
        return "--region " + " ".join(f"{edge:.3f}" for edge in astuple(Box(**suggestion.region)))

    def _import(
        self, options: dict[str, Any], view: View, burner: str, *, confirmed: bool
    ) -> Dataset:
        tables = {key: options[key] for key in ("log", "labels") if options[key]}
        for path in tables.values():
            if not path.is_file():
                raise InputError(f"{path}: there is no such file.")
        given = {key: str(path.absolute()) for key, path in tables.items()}
        chosen = {"tag": options["tag"], "options": files.log_settings(options), **given}
        chosen["mapping"] = files.log_mapping(options)
        BurnerRecipe.check_overrides(lag_s=options["lag_s"])
        dataset = files.import_paths(
            options["paths"],
            DatasetKind.CAMPAIGN,
            burner=burner,
            burner_confirmed=confirmed,
            note=self.note,
            tables=chosen,
            view=asdict(view),
            **files.file_settings(options),
        )
        if options["lag_s"] is not None:
            services.set_lag(dataset, options["lag_s"], user=None)
        return dataset


def _scores(run: Run) -> str:
    if not run.scores:
        return ""
    lag = f", with the log delayed by {run.lag_s} s" if run.dataset.logs.exists() else ""
    overlap = " The model was trained on this video." if run.trained_on_s else ""
    agreement = format_proportion(run.scores["with_lag"]["accuracy"])
    return f" Agreement with the labels: {agreement}{lag}.{overlap}"
