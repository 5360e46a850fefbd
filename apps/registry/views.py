from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.core.body_limits import max_file_size
from apps.core.errors import cleaned
from apps.plant.models import Burner
from apps.registry import promotion, services
from apps.registry.models import Alias, ModelVersion
from ml import model_zip


class PromotionForm(forms.Form):
    name = forms.CharField()
    replaces = forms.IntegerField(required=False)


class RollBackForm(forms.Form):
    replaces = forms.IntegerField()


class BurnersForm(forms.Form):
    burners = forms.ModelMultipleChoiceField(Burner.objects.all(), required=False)


class ImportForm(forms.Form):
    file = forms.FileField(label="An exported model (.zip)")


def versions(request: SignedInRequest) -> HttpResponse:
    rows = ModelVersion.objects.listed().select_related("dataset")
    context = {
        "page": Paginator(rows, 50).get_page(request.GET.get("page")),
        "aliases": Alias.objects.listed(),
        "form": ImportForm(),
    }
    return render(request, "registry/versions.html", context)


@max_file_size(lambda: model_zip.MAX_BYTES)
@require_POST
def import_version(request: SignedInRequest) -> HttpResponse:
    file = cleaned(ImportForm(request.POST, request.FILES))["file"]
    return redirect(services.start_import(file, user=request.user))


@require_POST
def delete_version(request: SignedInRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    services.delete_version(version, user=request.user)
    messages.success(request, f"{version} is deleted.")
    return redirect("registry:versions")


@require_POST
def promote(request: SignedInRequest, pk: int) -> HttpResponse:
    version, given = get_object_or_404(ModelVersion, pk=pk), cleaned(PromotionForm(request.POST))
    return redirect(promotion.promote(version, **given, user=request.user))


def alias(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Alias, pk=pk)
    if request.method == "POST":
        promotion.assign_burners(found, **cleaned(BurnersForm(request.POST)), user=request.user)
        messages.success(request, "The burners are saved.")
        return redirect(found)
    context = {
        "alias": found,
        "earlier": promotion.previous_version(found),
        "history": found.history.select_related("version", "by"),
        "burners": Burner.objects.select_related("assignment__alias"),
    }
    return render(request, "registry/alias.html", context)


@require_POST
def roll_back(request: SignedInRequest, pk: int) -> HttpResponse:
    found, given = get_object_or_404(Alias, pk=pk), cleaned(RollBackForm(request.POST))
    return redirect(promotion.roll_back(found, **given, user=request.user))


@require_POST
def delete_alias(request: SignedInRequest, pk: int) -> HttpResponse:
    promotion.delete_alias(get_object_or_404(Alias, pk=pk), user=request.user)
    return redirect("registry:versions")
