import json
from dataclasses import asdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.burner import services
from apps.burner.current_scores import update_scores
from apps.burner.forms import BurnerTrainingForm, ClassificationForm, OtherCampaignsForm, StudyForm
from apps.burner.models import Run
from apps.burner.review import queue
from apps.core.errors import cleaned
from apps.datasets.forms import LogForm, RulesForm
from apps.datasets.importing.coal_logs import why_unusable
from apps.datasets.importing.recordings import with_gaps
from apps.datasets.models import Dataset, DatasetKind, Recording, SpanLabel
from apps.datasets.selectors import per_dataset_subquery
from apps.datasets.views import files_context
from apps.plant.models import Burner, Site
from apps.plant.services import set_view
from apps.registry.models import ModelVersion
from apps.registry.services import RESERVED_TO_SPACES
from ml.burner.recipe import BurnerRecipe
from ml.burner.view import View
from ml.errors import InputError
from ml.readers.mapping import ENCODINGS

CAMPAIGNS = Dataset.objects.filter(kind=DatasetKind.CAMPAIGN).select_related("burner")


def index(request: SignedInRequest) -> HttpResponse:
    videos = Recording.objects.all()
    rows = CAMPAIGNS.annotate(
        videos=per_dataset_subquery(videos, Count("pk")),
        length_s=per_dataset_subquery(videos, Sum("duration_s")),
    )
    page = Paginator(rows.order_by("-id"), 50).get_page(request.GET.get("page"))
    context = {"page": page, "burners": Burner.objects.all(), "encodings": ENCODINGS}
    return render(request, "burner/index.html", context)


def usual_version(dataset: Dataset) -> ModelVersion | None:
    """The version in production for a campaign's burner, or else the burner's latest."""
    versions = ModelVersion.objects.listed()
    return (
        versions.filter(aliases__assignments__burner=dataset.burner).first()
        or versions.filter(dataset__burner=dataset.burner).first()
    )


def campaign(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(CAMPAIGNS, pk=pk)
    assert dataset.burner is not None
    logs = [
        {
            "log": log,
            "form": LogForm(log),
            "problem": why_unusable(log),
            "plot_id": f"log-{log.pk}",
        }
        for log in dataset.logs.select_related("table")
    ]
    context = {
        "recordings": Paginator(list(with_gaps(dataset.recordings.all())), 50).get_page(
            request.GET.get("page")
        ),
        "logs": logs,
        "time_zone": Site.current().time_zone,
        "span_labels": SpanLabel.objects.filter(recording__dataset=dataset).count(),
        "view": asdict(dataset.burner.view),
        "suggestion": dataset.region_suggestions.first(),
        "runs": update_scores(Run.objects.listed().filter(dataset=dataset)),
        "waiting": queue.waiting_in(dataset).count(),
        "other_campaigns": OtherCampaignsForm(dataset)["other_datasets"],
        "rules": RulesForm(initial=vars(dataset)),
        "studies": dataset.studies.defer("results"),
        "training": BurnerTrainingForm(
            initial={"name": dataset.burner.name.translate(RESERVED_TO_SPACES)}
        ),
        "classification": ClassificationForm(initial={"version": usual_version(dataset)}),
        "study": StudyForm(auto_id="study_%s"),
    }
    return render(request, "burner/campaign.html", files_context(request, dataset) | context)


@require_POST
def train(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, given = get_object_or_404(CAMPAIGNS, pk=pk), cleaned(BurnerTrainingForm(request.POST))
    job = services.start_training(
        dataset=dataset,
        **cleaned(OtherCampaignsForm(dataset, request.POST)),
        name=given.pop("name"),
        recipe=BurnerRecipe.from_json(given),
        user=request.user,
    )
    return redirect(job)


@require_POST
def classify(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, given = get_object_or_404(CAMPAIGNS, pk=pk), cleaned(ClassificationForm(request.POST))
    return redirect(services.start_classification(dataset=dataset, **given, user=request.user))


@require_POST
def start_study(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, given = get_object_or_404(CAMPAIGNS, pk=pk), cleaned(StudyForm(request.POST))
    recipe = BurnerRecipe.from_json({"preset": given.pop("preset")})
    return redirect(
        services.start_study(dataset=dataset, recipe=recipe, **given, user=request.user)
    )


@require_POST
def suggest_region(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(CAMPAIGNS, pk=pk)
    return redirect(services.start_region_suggestion(dataset, user=request.user))


@require_POST
def save_view(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(CAMPAIGNS, pk=pk)
    assert dataset.burner is not None
    try:
        view = View.from_json(json.loads(request.POST["view"]))
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError("The region could not be read. Draw it again.") from error
    set_view(dataset.burner, view, user=request.user)
    messages.success(
        request, f"The next models of {dataset.burner} will use this region and these masks."
    )
    return redirect(dataset)
