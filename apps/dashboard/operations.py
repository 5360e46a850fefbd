"""The views that operations staff and their tools use."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.accounts.access import SignedIn
from apps.dashboard import status
from apps.datasets.downloads import AnyMediaType
from apps.jobs.models import Service
from apps.jobs.presence import present


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Whether this web server can do its work. The other processes have checks of their own."""
    try:
        Service.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


def status_page(request: SignedIn) -> HttpResponse:
    context = {
        "services": present(),
        "missing": status.missing_roles(),
        "broker": status.broker_answers(),
        "queues": status.queues(),
        "space": status.space_used(),
    }
    return render(request, "dashboard/status.html", context)


class MetricsView(APIView):
    schema = None
    renderer_classes = [JSONRenderer, AnyMediaType]

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(status.Metrics()), content_type=CONTENT_TYPE_LATEST)
