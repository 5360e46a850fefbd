from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.burner import second_rows, serializers, services
from apps.burner.models import Run
from apps.burner.views.versions import PAGES
from apps.core.api import paged, validated
from apps.core.csv_export import csv_download
from apps.core.downloads import downloadable
from apps.jobs.api import ACCEPTED, accepted
from apps.registry.retraining_api import BaseRetrainingViewSet
from ml.burner.recipe import BurnerRecipe


class TrainingViewSet(viewsets.ViewSet):
    @extend_schema(request=serializers.BurnerTrainingSerializer, responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Train a burner model. The job saves a version, and its timeline of the campaign."""
        given = validated(serializers.BurnerTrainingSerializer, request)
        dataset, name = given.pop("dataset"), given.pop("name")
        recipe = BurnerRecipe.from_json(given)
        return accepted(
            services.start_training(dataset=dataset, name=name, recipe=recipe, user=caller(request))
        )


class RetrainingViewSet(BaseRetrainingViewSet):
    pipeline = PAGES


class RunViewSet(viewsets.ReadOnlyModelViewSet[Run]):
    """Timelines of burner states."""

    queryset = Run.objects.all()
    serializer_class = serializers.BurnerRunSerializer
    filterset_fields = ["dataset", "version", "dataset__burner"]

    @extend_schema(request=serializers.BurnerClassificationSerializer, responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Classify a campaign with a saved model."""
        given = validated(serializers.BurnerClassificationSerializer, request)
        return accepted(services.start_classification(**given, user=caller(request)))

    @extend_schema(responses=serializers.SecondSerializer(many=True), filters=False)
    @action(detail=True)
    def seconds(self, request: Request, pk: str) -> Response:
        """A row for each second."""
        return paged(request, second_rows.SecondRows(self.get_object()))

    @extend_schema(responses=serializers.EpisodeSerializer(many=True), filters=False)
    @action(detail=True)
    def episodes(self, request: Request, pk: str) -> Response:
        """A row for each episode: an unbroken stretch of one state."""
        return paged(
            request,
            self.get_object().episodes.select_related("recording"),
            serializers.EpisodeSerializer,
        )

    @downloadable("text/csv")
    def csv(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Every second, as `flameweb burner classify` writes them."""
        run = self.get_object()
        return csv_download(f"burner-run-{run.pk}.csv", second_rows.as_csv(run))
