"""The accuracy of runs by today's labels: counted, or estimated where only a part is labelled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, F, Max

from apps.datasets.models import CLASSES, Dataset, PictureLabel
from apps.fire.models import Decision, Run
from apps.fire.notices import count_of, same_scene_notice
from apps.fire.spot_checks import spot_checks_of
from apps.registry.models import ModelVersion
from ml.fire.evaluation.estimation import MAX_UNKNOWN_SHARE, StratifiedSample, Stratum
from ml.fire.inference.three_way import Domain
from ml.labels import Split


class Answer(NamedTuple):
    """A model's answer beside an image's label."""

    said: str
    given: str

    @property
    def is_right(self) -> bool | None:
        return self.said == self.given if self.given else None


@dataclass
class Accuracy:
    """One version's accuracy on some images, and what a reader must be told about it."""

    run: Run
    """The run that divided the images into domains, and drew the spot checks."""
    sample: StratifiedSample = field(
        default_factory=lambda: StratifiedSample(Stratum(), Stratum(), [])
    )
    trained_on: int = 0
    """How many labelled images were left out, because the version was trained on them."""
    same_scene: int = 0

    def add(self, answer: Answer, domain: str, *, same_scene: bool, count: int = 1) -> None:
        if answer.given != PictureLabel.UNCLEAR:
            stratum = self.sample.boundary if domain == Domain.BOUNDARY else self.sample.confident
            stratum.add(answer.is_right, count)
            self.same_scene += count * same_scene

    def add_spot_check(self, answer: Answer) -> None:
        """Call it in the order of the draw."""
        if answer.given != PictureLabel.UNCLEAR:
            self.sample.spot_checks.append(answer.is_right)

    @property
    def labelled(self) -> dict[str, Any]:
        return self.sample.labelled

    @property
    def is_partial(self) -> bool:
        """Whether the labelled images were picked out of more, and so are no fair sample."""
        return bool(self.sample.unlabelled) or self.run.dataset.kept_live

    @cached_property
    def estimate(self) -> dict[str, Any] | None:
        """The accuracy on all the images, if only some are labelled, and those can tell it."""
        fair = self.is_partial and not self.run.dataset.kept_live
        return self.sample.estimate() if fair else None

    @property
    def whole_set(self) -> dict[str, Any] | None:
        """The accuracy on all the images, whether counted or estimated."""
        return self.estimate if self.is_partial or not self.labelled["total"] else self.labelled

    @property
    def caveat(self) -> str:
        """Why the labelled images do not stand for the rest, and what stands in for them."""
        if not self.is_partial or not self.labelled["total"]:
            return ""
        if self.run.dataset.kept_live:
            return (
                "A live camera keeps mostly the frames that are hard or that raised an alarm. "
                "The scores count those frames, so they do not estimate the accuracy on all that "
                "the camera saw."
            )
        labelled = self.labelled["total"]
        return (
            f"The labelled images are {labelled:,} of {labelled + self.sample.unlabelled:,}. "
            "The review queue asks for the hard images, and labels from the grid are not random, "
            f"so scores on the labelled images do not describe the whole set. {self._basis()}"
        )

    def _basis(self) -> str:
        boundary, confident = self.sample.boundary, self.sample.confident
        if self.estimate:
            checks = self.estimate["spot_checks"]
            sure = confident.size if checks else confident.size - confident.unlabelled
            return (
                f"The estimate counts {count_of(boundary.size - boundary.unlabelled, 'label')} of "
                f"doubtful images, and {count_of(sure, 'confident decision')}"
                + (f" judged by {count_of(checks, 'random spot check')}." if checks else ".")
            )
        if boundary.unlabelled > MAX_UNKNOWN_SHARE * (boundary.size + confident.size):
            lack = f"the doubtful images that have no label ({boundary.unlabelled:,})"
        else:
            lack = "the random spot checks of its confident decisions"
        return f"No fair estimate is possible until {lack} are reviewed."

    @property
    def scene_notice(self) -> str:
        return same_scene_notice(self.same_scene)


def picked_test_images_notice(dataset: Dataset) -> str:
    """A warning for a test split that was drawn from the few images that people picked out."""
    pictures = dataset.pictures.order_by()
    if not (
        dataset.automatic_split
        and not dataset.kept_live
        and pictures.filter(label="").exists()
        and pictures.filter(split=Split.TEST, labelled_by__isnull=False).exists()
    ):
        return ""
    return (
        f"The test images were drawn from the labelled part of {dataset}. Labels from the review "
        "queue are those of the hard images, so this score is no estimate for the whole set."
    )


def on_test_images(versions: Sequence[ModelVersion]) -> dict[int, Accuracy]:
    """By version: its accuracy on the unseen test images of its own set, if it has such a run."""
    return _of_latest(versions, test_only=True, dataset=F("version__dataset"))


def on_latest_set(versions: Sequence[ModelVersion]) -> dict[int, Accuracy]:
    """By version: its accuracy on the unseen images of the last upload that it classified."""
    return _of_latest(versions, test_only=False, dataset__kept_live=False)


def _of_latest(versions: Sequence[ModelVersion], **which: object) -> dict[int, Accuracy]:
    by_version = Run.objects.filter(version__in=versions, **which).values("version")
    latest = Run.objects.listed().filter(pk__in=by_version.annotate(last=Max("pk")).values("last"))
    return {each.run.version_id: each for each in _on_unseen_images(list(latest))}


def _on_unseen_images(runs: Sequence[Run]) -> Iterable[Accuracy]:
    """One for each run, from two queries however many runs there are."""
    found = {run.pk: Accuracy(run) for run in runs}
    # A range of pictures makes SQLite read them in their order, which is three times as fast.
    decisions = Decision.objects.filter(run__in=runs, picture__gt=0).order_by()
    groups = decisions.values_list(
        "run", "label", "picture__label", "domain", "trained_on", "same_scene"
    ).annotate(Count("pk"))
    for run, said, given, domain, trained_on, same_scene, count in groups:
        if not trained_on:
            found[run].add(Answer(said, given), domain, same_scene=same_scene, count=count)
        elif given in CLASSES:
            found[run].trained_on += count
    checks = spot_checks_of(runs).filter(trained_on=False)
    for run, said, given in checks.values_list("run", "label", "picture__label"):
        found[run].add_spot_check(Answer(said, given))
    return found.values()
