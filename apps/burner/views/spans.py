"""The spans behind a cell of a confusion matrix, and stepping from one span to the next."""

from typing import Any

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.access import SignedInRequest
from apps.burner.comparisons import ComparedSeconds
from apps.burner.models import Run, Study, StudyKind
from apps.burner.timeline.axis import as_spans, longest
from apps.burner.timeline.tracks import SpanKind, Tracks
from apps.burner.training_data import TrainingData
from apps.burner.views.runs import current_run
from apps.burner.views.versions import PAGES, present_recordings
from apps.core.errors import cleaned
from ml.labels import FLAME_STATES, State

PER_PAGE = 24


def _state() -> forms.Field:
    choices = [(state.value, state.label) for state in FLAME_STATES]
    return forms.TypedChoiceField(choices=choices, coerce=lambda value: State(int(value)))


class CellForm(forms.Form):
    label, predicted = _state(), _state()
    compared = forms.TypedMultipleChoiceField(coerce=int, required=False)


class StepForm(forms.Form):
    to = forms.TypedChoiceField(choices=[(each, each) for each in SpanKind], coerce=SpanKind)
    at = forms.FloatField()
    back = forms.BooleanField(required=False)


def confusion_cell_spans(request: SignedInRequest, pk: int) -> HttpResponse:
    run, form = current_run(pk), CellForm(request.GET)
    siblings = Run.objects.filter(dataset=run.dataset)
    form.fields["compared"].choices = siblings.values_list("pk", "pk")  # type: ignore[attr-defined]
    given, tracks = cleaned(form), Tracks(run)
    chosen = tracks.model == given["predicted"]
    if given["compared"]:
        compared = ComparedSeconds(list(map(current_run, given["compared"])))
        if len(compared.comparable) != len(chosen):
            raise Http404
        chosen &= compared.comparable & (compared.labels == given["label"])
    else:
        chosen &= tracks.labels == given["label"]
    found = longest(tracks.axis.where(chosen))
    page = Paginator(found, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "source": run,
        "run": run,
        "page": page,
        "seconds": int(chosen.sum()),
        "spans": as_spans(np.asarray(page.object_list), tracks.axis),
    }
    return render(request, "burner/spans.html", given | context)


def study_cell(request: SignedInRequest, pk: int, method: str) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk, kind=StudyKind.METHODS)
    given, trial = (
        cleaned(CellForm(request.GET)),
        study.results.get("test", study.results["training"]),
    )
    row = next((row for row in trial["methods"] if row["method"] == method and row["scores"]), None)
    if row is None:
        raise Http404
    context = {
        "source": study,
        "as_of": study.created_at,
        "seconds": row["scores"]["with_lag"]["matrix"][given["label"]][given["predicted"]],
        "spans": row["spans"][given["label"]][given["predicted"]],
    }
    return render(request, "burner/spans.html", given | context)


def training_cell(request: SignedInRequest, pk: int) -> HttpResponse:
    """The seconds behind a cell of a version's scores at training, with the labels of that time."""
    version, given = PAGES.get_version(pk), cleaned(CellForm(request.GET))
    present = present_recordings(version)
    spans: list[dict[str, Any]] = [
        {
            "length_s": end_s - start_s,
            "recording": recording.id if recording.id in present else None,
            "offset_s": start_s,
            "middle_s": (start_s + end_s) // 2,
            "name": recording.name,
        }
        for recording in TrainingData.of(version).recordings
        for start_s, end_s, *cell in recording.counted or ()
        if cell == [given["label"], given["predicted"]]
    ]
    spans.sort(key=lambda span: -span["length_s"])
    page = Paginator(spans, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "source": version,
        "as_of": version.created_at,
        "page": page,
        "seconds": sum(span["length_s"] for span in spans),
        "spans": page.object_list,
    }
    return render(request, "burner/spans.html", given | context)


def next_span(request: SignedInRequest, pk: int) -> HttpResponse:
    """The nearest span of a kind that starts after a position on the axis, or before it."""
    given = cleaned(StepForm(request.GET))
    found = Tracks(current_run(pk)).spans_of_kind(given["to"])
    ahead = (given["at"] - found["start"]) if given["back"] else (found["start"] - given["at"])
    if not (ahead > 0).any():
        return JsonResponse({"span": None})
    nearest = found[ahead > 0][ahead[ahead > 0].argmin()]
    return JsonResponse({"span": [nearest["start"], nearest["end"]]})
