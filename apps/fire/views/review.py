from typing import Any

from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import SignedInRequest
from apps.accounts.api import caller
from apps.accounts.models import Role
from apps.core.api import validated
from apps.datasets import selectors
from apps.datasets.labels.voting import OPEN_VOTES
from apps.datasets.models import Picture, PictureLabel
from apps.datasets.serializers import ids
from apps.fire.models import Run
from apps.fire.review import queue
from apps.fire.review.cards import cards
from apps.fire.review.grid import GridFilter
from apps.fire.views.image_sets import IMAGE_SETS

PER_PAGE = 60


def review(request: SignedInRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.listed(), pk=pk)
    if not request.user.has_role(Role.REVIEWER):
        return redirect(f"{run.grid_url}&domain=boundary")
    context = {
        "run": run,
        "labels": PictureLabel.choices,
        "everything": "everything" in request.GET,
    }
    return render(request, "fire/review.html", context)


class ClaimSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(min_value=0, max_value=20)
    claimed = ids(max_length=2000)
    skipped = ids(max_length=10_000)
    everything = serializers.BooleanField(default=False)


@extend_schema(exclude=True)
class ClaimView(APIView):
    min_role_to_write = Role.REVIEWER

    def post(self, request: Request, pk: int) -> Response:
        run, given = get_object_or_404(Run, pk=pk), validated(ClaimSerializer, request)
        claims = queue.claim(run, caller(request), **given)
        lost = queue.lost_claims(caller(request), given["claimed"])
        return Response({"cards": cards(run, claims), "lost": lost, "waiting": queue.waiting(run)})


def grid(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(IMAGE_SETS, pk=pk)
    form = GridFilter(dataset, request.GET)
    pictures = _with_labels(form.pictures())
    context = {
        "dataset": dataset,
        "form": form,
        "sources": selectors.sources(dataset.pictures.all(), 200),
        "labels": PictureLabel.choices,
        "page": Paginator(pictures, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "fire/grid.html", context)


def labels(request: SignedInRequest, pk: int) -> HttpResponse:
    """The labels of the grid's cards, as the database has them now."""
    shown = [
        each
        for each in request.GET.getlist("picture")[:PER_PAGE]
        if each.isdecimal() and len(each) < 19
    ]
    pictures = _with_labels(Picture.objects.filter(dataset=pk, pk__in=shown))
    return render(request, "fire/labels.html", {"pictures": pictures})


def _with_labels(pictures: QuerySet[Picture]) -> QuerySet[Picture]:
    """Votes show only once they conflict, so that a second reviewer is not led by the first."""
    votes = OPEN_VOTES.filter(picture__disputed=True).select_related("reviewer")
    return pictures.prefetch_related("labelled_by", Prefetch("votes", votes))
