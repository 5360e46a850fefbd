from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest
from apps.core.pagination import UncountedPage
from apps.jobs import services
from apps.jobs.heartbeat import why_waiting
from apps.jobs.models import Job


def jobs(request: SignedInRequest) -> HttpResponse:
    rows = Job.objects.defer("losses").select_related("created_by")
    page = UncountedPage(rows, 50, request.GET.get("page"))
    return render(request, "jobs/jobs.html", {"page": page})


def job(request: SignedInRequest, pk: int) -> HttpResponse:
    """The job's page, or its status panel for htmx. When the job ends, htmx opens the result."""
    job = get_object_or_404(Job, pk=pk)
    context = {"job": job, "waiting_because": why_waiting(job)}
    if "HX-Request" not in request.headers:
        return render(request, "jobs/job.html", context)
    if not job.is_active:
        return HttpResponseClientRedirect(job.result_url or job.get_absolute_url())
    return render(request, "jobs/_status.html", context)


@require_POST
def cancel(request: SignedInRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    services.cancel(job)
    return redirect(job)


@require_POST
def retry(request: SignedInRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    services.retry(job, user=request.user)
    return redirect(job)
