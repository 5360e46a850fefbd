from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.accounts.services import create_administrator, is_valid_setup_key
from apps.burner.current_scores import update_review_queues, update_scores
from apps.burner.models import Run as BurnerRun
from apps.dashboard import overview
from apps.dashboard.forms import SetupForm
from apps.dashboard.services import start_demo
from apps.fire.models import Run as FireRun
from apps.jobs.models import ACTIVE, Job
from apps.plant.models import Site
from apps.plant.services import set_time_zone
from apps.registry.ready_model import ready_version


def home(request: SignedInRequest) -> HttpResponse:
    attention, refreshing = (
        overview.items_needing_attention(request.user),
        "HX-Request" in request.headers,
    )
    burner_runs = BurnerRun.objects.listed()[: overview.RECENT]
    context = {
        "needs_attention": any(attention.values()),
        "jobs": Job.objects.filter(status__in=ACTIVE).select_related("created_by"),
        "production": [] if refreshing else overview.production(),
        "burner_runs": burner_runs if refreshing else update_scores(burner_runs),
        "has_ready_model": ready_version() is not None,
        "fire_runs": FireRun.objects.listed()[: overview.RECENT],
    }
    return render(request, "dashboard/home.html", attention | context)


def review(request: SignedInRequest) -> HttpResponse:
    update_review_queues()
    return render(request, "dashboard/review.html", overview.waiting_for_review(request.user))


@require_POST
def demo(request: SignedInRequest) -> HttpResponse:
    return redirect(start_demo(user=request.user))


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not is_valid_setup_key(key):
        raise Http404
    form = SetupForm(request.POST or None, initial={"time_zone": Site.current().time_zone})
    if not form.is_valid():
        return render(request, "dashboard/setup.html", {"form": form})
    given = form.cleaned_data
    user = create_administrator(username=given["username"], password=given["password1"])
    login(request, user)
    set_time_zone(given["time_zone"], user=user)
    return redirect("dashboard:home")
