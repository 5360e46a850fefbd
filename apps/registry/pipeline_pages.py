"""The pages that both pipelines have: a version, a comparison, retraining and deleting a run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.core.csv_export import csv_download
from apps.core.errors import cleaned
from apps.datasets.models import Dataset
from apps.datasets.storage.staging import discard
from apps.jobs.models import Job
from apps.registry.comparisons import Comparison
from apps.registry.job_requests import Recipe
from apps.registry.models import ModelKind, ModelVersion, Runs
from apps.registry.retraining import Planner
from ml.errors import InputError

Context = dict[str, Any]


class RetrainingForm(forms.Form):
    datasets = forms.ModelMultipleChoiceField(Dataset.objects.all(), required=False)
    digest = forms.CharField(required=False)
    """A form with no digest has not been shown yet, so the usual datasets are chosen."""


@dataclass(frozen=True, kw_only=True)
class PipelinePages:
    """`burner` and `fire` each create one, and include its `urls`.

    The templates are in the folder named after `kind`.
    """

    kind: ModelKind
    recipe_class: type[Recipe]
    class_names: Sequence[str]
    runs: Runs[Any]
    version_context: Callable[[SignedInRequest, ModelVersion], Context]
    comparison_outcome: Callable[[Comparison], Context | None]
    comparison_csv: Callable[[Comparison], Iterable[str]]
    """The lines of a CSV file with a row for each image or second that a comparison counts."""
    plan_retraining: Planner
    start_comparison: Callable[..., Job]

    @property
    def urls(self) -> list[URLPattern]:
        return [
            path("models/<int:pk>/", self.version, name="version"),
            path("models/<int:pk>/compare/", self.compare, name="compare"),
            path("models/<int:pk>/retrain/", self.retrain, name="retrain"),
            path("models/<int:pk>/compare/csv/", self.download_comparison, name="compare-csv"),
            path("models/<int:pk>/new-labels/", self.new_labels, name="new-labels"),
            path("runs/<int:pk>/delete/", require_POST(self.delete_run), name="delete-run"),
        ]

    def get_version(self, pk: int) -> ModelVersion:
        return get_object_or_404(ModelVersion, kind=self.kind, pk=pk)

    def version(self, request: SignedInRequest, pk: int) -> HttpResponse:
        version = self.get_version(pk)
        context = {
            "version": version,
            "recipe": self.recipe_class.from_json(version.settings),
            "classes": self.class_names,
            "runs": self.runs.filter(version=version),
        }
        return render(
            request, f"{self.kind}/version.html", context | self.version_context(request, version)
        )

    def compare(self, request: SignedInRequest, pk: int) -> HttpResponse:
        comparison = Comparison.from_query(self.get_version(pk), request.GET)
        if request.method == "POST":
            return redirect(self.start_comparison(comparison, user=request.user))
        context = {"outcome": self.comparison_outcome(comparison), "classes": self.class_names}
        return render(request, f"{self.kind}/compare.html", comparison.context() | context)

    def download_comparison(self, request: SignedInRequest, pk: int) -> HttpResponseBase:
        comparison = Comparison.from_query(self.get_version(pk), request.GET)
        return csv_download(f"comparison-{pk}.csv", self.comparison_csv(comparison))

    def new_labels(self, request: SignedInRequest, pk: int) -> HttpResponse:
        """The notice on a version's page. It loads apart, since it needs the whole plan."""
        version = self.get_version(pk)
        context = {"version": version, "plan": self.plan_retraining(version, None)}
        return render(request, "registry/_new_labels.html", context)

    def retrain(self, request: SignedInRequest, pk: int) -> HttpResponse:
        version, posted = self.get_version(pk), request.method == "POST"
        given = cleaned(RetrainingForm(request.POST if posted else request.GET))
        chosen = [dataset.pk for dataset in given["datasets"]] if given["digest"] else None
        plan, refusal = self.plan_retraining(version, chosen), ""
        if posted:
            try:
                return redirect(plan.start(digest=given["digest"], user=request.user))
            except InputError as error:
                refusal = str(error)  # shown here, so that the person's choice is kept
        context = {
            "version": version,
            "plan": plan,
            "problem": refusal or plan.problem,
            "classes": self.class_names,
        }
        return render(request, f"{self.kind}/retrain.html", context)

    def delete_run(self, request: SignedInRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.runs, pk=pk)
        discard(run, user=request.user)
        return redirect(run.dataset)
