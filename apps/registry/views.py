from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedIn
from apps.registry.models import ModelVersion


def versions(request: SignedIn) -> HttpResponse:
    rows = ModelVersion.objects.select_related("dataset").defer("data", "details")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    return render(request, "registry/versions.html", {"page": page})
