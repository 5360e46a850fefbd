"""The pages on which a person corrects how a dataset's tables and file names are read."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.core.errors import cleaned
from apps.datasets import name_patterns, table_services
from apps.datasets.forms import LogForm, TimesForm
from apps.datasets.importing.coal_logs import default_settings
from apps.datasets.mapping_form import MappingForm
from apps.datasets.models import CoalLog, Dataset, TableFile
from apps.plant.models import Site
from ml.errors import InputError
from ml.readers.name_pattern import EXAMPLE


def table(request: SignedInRequest, pk: int) -> HttpResponse:
    file, page = get_object_or_404(TableFile, pk=pk), request.GET.get("page")
    if request.method != "POST":
        context = {
            "table": file,
            "dataset": file.dataset,
            "form": MappingForm(file, page),
            "settings_form": _settings_form(file),
        }
        return render(request, "datasets/table.html", context)
    form = MappingForm(file, page, request.POST)
    cleaned(form)
    settings = _settings_form(file, request.POST)
    options = {} if settings is None else cleaned(settings)
    tag = options.pop("tag", None)
    return redirect(
        table_services.start_reading(
            file, mapping=form.mapping(), tag=tag, options=options, user=request.user
        )
    )


def _settings_form(file: TableFile, data: Any = None) -> TimesForm | None:
    if file.log:
        return LogForm(file.log, data)
    if file.holds_labels and file.dataset.burner:
        return TimesForm(data, initial=default_settings() | file.time_settings)
    return None


@require_POST
def reset_table(request: SignedInRequest, pk: int) -> HttpResponse:
    file = get_object_or_404(TableFile, pk=pk)
    return redirect(table_services.start_reading_afresh(file, user=request.user))


@require_POST
def read_log(request: SignedInRequest, pk: int) -> HttpResponse:
    log = get_object_or_404(CoalLog, pk=pk)
    options = cleaned(LogForm(log, request.POST))
    tag = options.pop("tag")
    return redirect(
        table_services.start_reading(log.table, tag=tag, options=options, user=request.user)
    )


def name_pattern(request: SignedInRequest, pk: int) -> HttpResponse:
    """GET previews a pattern, and POST applies it."""
    dataset = get_object_or_404(Dataset, pk=pk)
    if request.method == "POST":
        pattern = request.POST.get("pattern", "").strip()
        moved = name_patterns.set_name_pattern(dataset, pattern, user=request.user)
        messages.success(request, f"The pattern is saved. Start times changed: {moved:,}.")
        return redirect(dataset)
    pattern, problem = request.GET.get("pattern", dataset.name_pattern).strip(), ""
    try:
        starts = name_patterns.starts_under(dataset, pattern)
    except InputError as error:
        problem, starts = str(error), name_patterns.starts_under(dataset, dataset.name_pattern)
    context = {
        "dataset": dataset,
        "pattern": pattern,
        "example": EXAMPLE,
        "problem": problem,
        "fitting": sum(each.fits for each in starts),
        "page": Paginator(starts, 50).get_page(request.GET.get("page")),
        "time_zone": Site.current().time_zone,
    }
    return render(request, "datasets/name_pattern.html", context)
