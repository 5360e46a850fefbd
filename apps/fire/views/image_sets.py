from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.core.errors import cleaned
from apps.datasets import selectors
from apps.datasets.forms import RulesForm
from apps.datasets.labels.agreement import reviewers_agreement
from apps.datasets.labels.box_exports import BoxExport
from apps.datasets.models import Box, Dataset, DatasetKind, Picture
from apps.datasets.views import files_context
from apps.fire import services
from apps.fire.forms import ClassificationForm, FireTrainingForm
from apps.fire.models import Run
from ml.fire.recipe import FireRecipe
from ml.readers.mapping import ENCODINGS

IMAGE_SETS = Dataset.objects.filter(kind=DatasetKind.IMAGES)
SHOWN = 10


def index(request: SignedInRequest) -> HttpResponse:
    rows = IMAGE_SETS.annotate(
        size=selectors.per_dataset_subquery(Picture.objects.all(), Count("pk"))
    ).order_by("-id")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    return render(request, "fire/index.html", {"page": page, "encodings": ENCODINGS})


def image_set(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(IMAGE_SETS, pk=pk)
    context = {
        "label_counts": selectors.label_counts(dataset),
        "smoke": dataset.pictures.filter(smoke=True).count(),
        "boxes": Box.objects.filter(picture__dataset=dataset).count(),
        "no_smoke": dataset.pictures.filter(smoke=False).count(),
        "exportable": BoxExport(dataset).pictures().count,
        "folders": selectors.unlabelled_folders(dataset),
        "damaged": dataset.recordings.filter(damaged=True),
        "pictures": dataset.pictures.all()[:SHOWN],
        "duplicates": selectors.duplicates(dataset).count(),
        "conflicts": selectors.duplicates(dataset, conflicting=True).count(),
        "disputed": dataset.pictures.filter(disputed=True).count(),
        "agreement": reviewers_agreement(dataset),
        "rules": RulesForm(initial=vars(dataset)),
        "runs": Run.objects.listed().filter(dataset=dataset),
        "training": FireTrainingForm(initial={"name": "Fire"}),
        "classification": ClassificationForm(),
    }
    return render(request, "fire/image_set.html", files_context(request, dataset) | context)


@require_POST
def train(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, given = get_object_or_404(IMAGE_SETS, pk=pk), cleaned(FireTrainingForm(request.POST))
    name, recipe = given.pop("name"), FireRecipe.from_json(given)
    return redirect(
        services.start_training(dataset=dataset, name=name, recipe=recipe, user=request.user)
    )


@require_POST
def classify(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset, given = get_object_or_404(IMAGE_SETS, pk=pk), cleaned(ClassificationForm(request.POST))
    return redirect(services.start_classification(dataset=dataset, **given, user=request.user))
