"""The status and retention pages, the health check and the Prometheus metrics."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.accounts.access import SignedInRequest, min_role_to_read
from apps.accounts.models import Role
from apps.core.downloads import AnyMediaType
from apps.jobs.heartbeat import running_services
from apps.jobs.models import Service
from apps.operations import status
from apps.operations.disk_forecast import forecast
from apps.operations.forms import RetentionForm
from apps.operations.models import Retention
from apps.operations.retention import set_retention


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Whether this web server can do its work. The other processes have checks of their own."""
    try:
        Service.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


def status_page(request: SignedInRequest) -> HttpResponse:
    context = {
        "services": running_services(),
        "missing": status.missing_roles(),
        "broker": status.broker_answers(),
        "queues": status.queues(),
        "space": status.space_used(),
    }
    return render(request, "operations/status.html", context)


@min_role_to_read(Role.ADMINISTRATOR)
def retention(request: SignedInRequest) -> HttpResponse:
    form = RetentionForm(request.POST or None, instance=Retention.current())
    if form.is_valid() and "preview" not in request.POST:
        set_retention(form.save(commit=False), user=request.user)
        messages.success(request, f"FlameWeb keeps {form.instance}.")
        return redirect("operations:retention")
    context = {"form": form, "forecast": forecast(form.instance)}
    return render(request, "operations/retention.html", context)


class MetricsView(APIView):
    schema = None
    renderer_classes = [JSONRenderer, AnyMediaType]

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(status.Metrics()), content_type=CONTENT_TYPE_LATEST)
