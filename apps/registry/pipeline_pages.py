"""The pages that both pipelines have: a version, a comparison, retraining and deleting a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.datasets.storage.staging import discard
from apps.jobs.models import Job
from apps.registry.comparisons import Comparison
from apps.registry.job_requests import Recipe, start_retraining
from apps.registry.models import ModelKind, ModelVersion, Runs

Context = dict[str, Any]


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
    start_training: Callable[..., Job]
    start_comparison: Callable[..., Job]

    @property
    def urls(self) -> list[URLPattern]:
        return [
            path("models/<int:pk>/", self.version, name="version"),
            path("models/<int:pk>/compare/", self.compare, name="compare"),
            path("models/<int:pk>/retrain/", require_POST(self.retrain), name="retrain"),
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

    def retrain(self, request: SignedInRequest, pk: int) -> HttpResponse:
        return redirect(
            start_retraining(
                self.get_version(pk), self.recipe_class, self.start_training, user=request.user
            )
        )

    def delete_run(self, request: SignedInRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.runs, pk=pk)
        discard(run, user=request.user)
        return redirect(run.dataset)
