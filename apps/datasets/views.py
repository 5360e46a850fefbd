"""The actions that a campaign's page and an image set's page share."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, min_role_to_write
from apps.accounts.models import Role
from apps.core.errors import cleaned
from apps.datasets import services
from apps.datasets.forms import FolderForm, LabelForm, RecordingForm, RulesForm
from apps.datasets.labels import editing, voting
from apps.datasets.models import CoalLog, Dataset, DatasetKind, Picture, Recording, Upload
from apps.datasets.uploads import receiving

MAX_TABLES = 100


def files_context(request: SignedInRequest, dataset: Dataset) -> dict[str, Any]:
    """For templates/datasets/_heading.html and _add.html."""
    return {
        "dataset": dataset,
        "unfinished": dataset.uploads.filter(complete=False),
        "unimported": dataset.uploads.filter(complete=True, imported=False).count(),
        "skipped": dataset.skipped.all(),
        "tables": dataset.tables.filter(log=None).order_by("-problem", "pk")[:MAX_TABLES],
        "server_folder": bool(settings.IMPORT_DIR) and request.user.has_role(Role.ADMINISTRATOR),
    }


@require_POST
def start_import(request: SignedInRequest, pk: int) -> HttpResponse:
    return redirect(services.start_import(get_object_or_404(Dataset, pk=pk), user=request.user))


@min_role_to_write(Role.ADMINISTRATOR)
@require_POST
def import_from_server(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, folder = get_object_or_404(Dataset, pk=pk), request.POST.get("folder", "")
    return redirect(services.start_server_import(dataset, folder=folder, user=request.user))


@require_POST
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    services.delete_dataset(dataset, user=request.user)
    messages.success(request, f"{dataset} is discarded.")
    return redirect("burner:index" if dataset.kind == DatasetKind.CAMPAIGN else "fire:index")


@require_POST
def abandon_upload(request: SignedInRequest, pk: str) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk, owner=request.user)
    receiving.abandon(upload)
    return redirect(upload.dataset)


@require_POST
def correct_recording(request: SignedInRequest, pk: int) -> HttpResponse:
    recording = get_object_or_404(Recording, pk=pk)
    services.correct_recording(recording, **cleaned(RecordingForm(request.POST)), user=request.user)
    messages.success(
        request,
        f"{recording.file_name} is corrected. States that were already written to the tags at its "
        "old time "
        "stay there until you reprocess that range.",
    )
    return redirect(recording.dataset)


@require_POST
def confirm_burner(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    services.confirm_burner(dataset, user=request.user)
    messages.success(request, f"Confirmed. Classify it again to fill the tags of {dataset.burner}.")
    return redirect(dataset)


@require_POST
def remove_from_dataset(
    request: SignedInRequest, pk: int, model: type[CoalLog | Recording]
) -> HttpResponse:
    row: Any = get_object_or_404(model, pk=pk)
    services.remove_from_dataset(row, user=request.user)
    return redirect(row.dataset)


@require_POST
def abandon_unimported(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    for upload in dataset.uploads.filter(complete=True, imported=False):
        receiving.abandon(upload)
    return redirect(dataset)


@min_role_to_write(Role.REVIEWER)
@require_POST
def label_folder(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    editing.label_folder(dataset, **cleaned(FolderForm(request.POST)), author=request.user)
    return redirect(dataset)


@min_role_to_write(Role.REVIEWER)
@require_POST
def label_picture(request: SignedInRequest, pk: int) -> HttpResponse:
    """Return the label buttons as the database has them, so an unsaved label never shows."""
    given = cleaned(LabelForm(request.POST))
    if given["undo"]:
        voting.undo(given["undo"], user=request.user)
        return render(
            request, "datasets/_label.html", {"picture": get_object_or_404(Picture, pk=pk)}
        )
    label = given["label"]
    answered = voting.answer([pk], label, user=request.user)
    picture = Picture.objects.get(pk=pk)
    context = {
        "picture": picture,
        "kept": answered.kept,
        "boxes_removed": answered.boxes_removed,
        "batch": answered.batch,
        "voted": picture.dataset.double_review and picture.label != label,
    }
    return render(request, "datasets/_label.html", context)


@require_POST
def set_rules(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    services.set_rules(dataset, **cleaned(RulesForm(request.POST)), user=request.user)
    messages.success(request, "The rules are saved.")
    return redirect(dataset)
