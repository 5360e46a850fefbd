"""Comparing two versions, burner or fire: which versions, on which dataset, for which alias."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, OuterRef
from django.http import QueryDict
from django.urls import reverse

from apps.accounts.models import User
from apps.core.errors import cleaned
from apps.datasets.models import Dataset, Recording
from apps.datasets.selectors import has_labels_or_log
from apps.jobs.kinds import JobKind
from apps.jobs.models import Job
from apps.jobs.services import enqueue
from apps.registry.models import Alias, ModelKind, ModelVersion, RunT
from apps.registry.promotion import default_alias_name
from apps.registry.services import DATASET_KINDS, require_dataset
from ml.errors import InputError

LatestRun = Callable[["Comparison", ModelVersion], RunT | None]
"""Finds a version's run that covers the whole of a comparison's test set."""


class ComparisonForm(forms.Form):
    alias = forms.CharField(label="Alias (burner, camera or group)", required=False, max_length=100)
    old = forms.ModelChoiceField(
        ModelVersion.objects.none(),
        label="Compare with",
        required=False,
        empty_label="The version in production",
    )
    dataset = forms.ModelChoiceField(Dataset.objects.none(), label="Test on", required=False)

    def __init__(self, version: ModelVersion, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        others = ModelVersion.objects.listed().filter(kind=version.kind).exclude(pk=version.pk)
        datasets = Dataset.objects.filter(kind=DATASET_KINDS[ModelKind(version.kind)])
        self.fields["old"].queryset = others  # type: ignore[attr-defined]
        self.fields["dataset"].queryset = datasets  # type: ignore[attr-defined]
        self.fields["alias"].widget.attrs["list"] = "aliases"


@dataclass(frozen=True)
class Comparison:
    new: ModelVersion
    old: ModelVersion | None
    dataset: Dataset | None
    alias: str
    production: ModelVersion | None

    @classmethod
    def from_query(cls, new: ModelVersion, query: QueryDict | dict[str, Any]) -> Self:
        given = cleaned(ComparisonForm(new, query))
        name = given["alias"] or default_alias_name(new)
        alias = Alias.objects.filter(kind=new.kind, name=name).first()
        production = alias.version if alias else None
        old = given["old"] or (new.parent if production in (None, new) else production)
        return cls(new, old, given["dataset"] or _default_test_dataset(new, old), name, production)

    @property
    def versions(self) -> list[ModelVersion]:
        return [self.old, self.new] if self.old else [self.new]

    @property
    def query(self) -> dict[str, Any]:
        chosen = {"old": self.old, "dataset": self.dataset}
        return {"alias": self.alias} | {name: row.pk for name, row in chosen.items() if row}

    @property
    def query_string(self) -> str:
        return urlencode(self.query)

    def runs(self, latest_run: LatestRun[RunT]) -> list[RunT]:
        """A run for each version, the old one first. It is empty until every version has one."""
        runs = [run for version in self.versions if (run := latest_run(self, version))]
        return runs if len(runs) == len(self.versions) else []

    def get_absolute_url(self) -> str:
        return f"{reverse(f'{self.new.kind}:compare', args=[self.new.pk])}?{self.query_string}"

    def start(self, kind: JobKind, *, user: User) -> Job:
        """Run each version that has no results on the test set yet."""
        if (dataset := self.dataset) is None:
            raise InputError("Choose a dataset to test on.")
        require_dataset(dataset, ModelKind(self.new.kind))
        title = f"Evaluate {' and '.join(map(str, self.versions))} on {dataset}"
        return enqueue(kind, title=title, user=user, version=self.new.pk, **self.query)

    def context(self) -> dict[str, Any]:
        """For templates/registry/compare.html."""
        shown = self.query | ({"old": None} if self.old == self.production else {})
        return {
            "comparison": self,
            "form": ComparisonForm(self.new, initial=shown),
            "aliases": Alias.objects.filter(kind=self.new.kind),
            "may_promote": self.production in (None, self.old),
        }


def _default_test_dataset(new: ModelVersion, old: ModelVersion | None) -> Dataset | None:
    """A fire model's own image set, or a campaign of the burner that neither was trained on.

    A campaign that is kept for testing comes first, then a labelled one, and then the latest.
    """
    own = new.dataset or (old.dataset if old else None)
    if not (own and own.burner):
        return own
    learnt = {each["sha256"] for v in (new, old) if v for each in v.data["recordings"]}
    recordings = Recording.objects.filter(dataset=OuterRef("pk"))
    unseen = own.burner.campaigns.filter(
        Exists(recordings.exclude(stored__in=learnt)), kept_live=False
    )
    labelled = has_labels_or_log()
    return unseen.alias(labelled=labelled).order_by("-test_only", "-labelled", "-pk").first() or own
