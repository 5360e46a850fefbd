from typing import Any

from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import SignedInRequest
from apps.accounts.api import caller
from apps.accounts.models import Role, User
from apps.core.api import validated
from apps.datasets import selectors
from apps.datasets.labels.double_review import visible_votes
from apps.datasets.models import Picture, PictureLabel
from apps.datasets.serializers import ids
from apps.fire.models import Run
from apps.fire.review import leases, queue
from apps.fire.review.cards import cards
from apps.fire.review.grid import GridFilter
from apps.fire.views.image_sets import IMAGE_SETS

PER_PAGE = 60


def review(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(IMAGE_SETS, pk=pk)
    run = next(iter(queue.current_runs(dataset)), None)
    if not request.user.has_role(Role.REVIEWER):
        return redirect(f"{run.grid_url}&domain=boundary" if run else dataset)
    context = {
        "dataset": dataset,
        "run": run,
        "labels": PictureLabel.choices,
        "everything": "everything" in request.GET,
    }
    return render(request, "fire/review.html", context)


def review_of_run(request: SignedInRequest, pk: int) -> HttpResponse:
    """For bookmarks from 0.1.0, in which each run had a queue."""
    dataset = get_object_or_404(Run, pk=pk).dataset_id
    return redirect(reverse("fire:review", args=[dataset], query=request.GET))


class ClaimSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(min_value=0, max_value=20)
    claimed = ids(max_length=2000, default=list)
    offered = ids(max_length=2000, default=list)
    skipped = ids(max_length=10_000, default=list)
    everything = serializers.BooleanField(default=False)


@extend_schema(exclude=True)
class ClaimView(APIView):
    min_role_to_write = Role.REVIEWER

    def post(self, request: Request, pk: int) -> Response:
        dataset, user = get_object_or_404(IMAGE_SETS, pk=pk), caller(request)
        given = validated(ClaimSerializer, request)
        claims = leases.claim(dataset, user, **given)
        return Response(
            {
                "cards": cards(claims),
                "lost": leases.lost(user, [*given["claimed"], *given["offered"]]),
                "waiting": queue.waiting(dataset, user, everything=given["everything"]),
            }
        )


def grid(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(IMAGE_SETS, pk=pk)
    form = GridFilter(dataset, request.GET)
    pictures = _with_labels(form.pictures(), request.user)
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
    pictures = _with_labels(Picture.objects.filter(dataset=pk, pk__in=shown), request.user)
    return render(request, "fire/labels.html", {"pictures": pictures})


def _with_labels(pictures: QuerySet[Picture], user: User) -> QuerySet[Picture]:
    """With the open votes that the user may see, where no label has come of them."""
    votes = visible_votes(user).open().filter(picture__agreed=False)
    return pictures.prefetch_related("labelled_by", "boxes", Prefetch("votes", votes))
