from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.burner import second_rows, serializers, services
from apps.burner.current_scores import update_scores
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
        chosen = {
            key: given.pop(key) for key in ("dataset", "other_datasets", "name") if key in given
        }
        recipe = BurnerRecipe.from_json(given)
        return accepted(services.start_training(**chosen, recipe=recipe, user=caller(request)))


class RetrainingViewSet(BaseRetrainingViewSet):
    pipeline = PAGES


class RunViewSet(viewsets.ReadOnlyModelViewSet[Run]):
    """Timelines of burner states."""

    queryset = Run.objects.all()
    serializer_class = serializers.BurnerRunSerializer
    filterset_fields = ["dataset", "version", "dataset__burner"]

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return update_scores(super().paginate_queryset(queryset) or ())

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(self.get_serializer(*update_scores([self.get_object()])).data)

    @extend_schema(request=serializers.LagSerializer)
    @action(detail=True, methods=["post"])
    def lag(self, request: Request, pk: str) -> Response:
        """Set the lag of this timeline's campaign, for all its timelines and for training."""
        lag_s = validated(serializers.LagSerializer, request)["lag_s"]
        services.set_lag(self.get_object().dataset, lag_s, user=caller(request))
        return self.retrieve(request, pk)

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
