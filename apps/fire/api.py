from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.core.api import paged, validated
from apps.core.csv_export import csv_download
from apps.core.downloads import downloadable
from apps.fire import selectors, serializers, services
from apps.fire.models import Run
from apps.fire.views.versions import PAGES
from apps.jobs.api import ACCEPTED, accepted
from apps.registry.retraining_api import BaseRetrainingViewSet
from ml.fire.recipe import FireRecipe


class TrainingViewSet(viewsets.ViewSet):
    @extend_schema(request=serializers.FireTrainingSerializer, responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Train on an image set. The job makes a version, and a run on the test split."""
        given = validated(serializers.FireTrainingSerializer, request)
        dataset, name = given.pop("dataset"), given.pop("name")
        recipe = FireRecipe.from_json(given)
        return accepted(
            services.start_training(dataset=dataset, name=name, recipe=recipe, user=caller(request))
        )


class RetrainingViewSet(BaseRetrainingViewSet):
    pipeline = PAGES


class RunViewSet(viewsets.ReadOnlyModelViewSet[Run]):
    """Runs of fire models: a version's decision on each image of a set."""

    queryset = Run.objects.all()
    serializer_class = serializers.FireRunSerializer
    filterset_fields = ["dataset", "version"]

    @extend_schema(request=serializers.FireClassificationSerializer, responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Classify an image set with a saved model, or with the ready model."""
        given = validated(serializers.FireClassificationSerializer, request)
        return accepted(services.start_classification(**given, user=caller(request)))

    @extend_schema(request=serializers.ImageSetSerializer, responses=ACCEPTED)
    @action(detail=False, methods=["post"], url_path="import")
    def import_and_classify(self, request: Request) -> Response:
        """Read an image set's new files, and classify the set with the ready model, in one job."""
        given = validated(serializers.ImageSetSerializer, request)
        return accepted(services.start_import_and_classification(**given, user=caller(request)))

    @extend_schema(responses=serializers.ScoredFireRunSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(serializers.ScoredFireRunSerializer(self.get_object()).data)

    @extend_schema(responses=serializers.DecisionSerializer(many=True), filters=False)
    @action(detail=True)
    def decisions(self, request: Request, pk: str) -> Response:
        """A row for each image or sampled frame."""
        return paged(
            request,
            self.get_object().decisions.select_related("picture"),
            serializers.DecisionSerializer,
        )

    @extend_schema(
        parameters=[serializers.EventQuery],
        responses=serializers.EventSerializer(many=True),
        filters=False,
    )
    @action(detail=True)
    def events(self, request: Request, pk: str) -> Response:
        """The fire events in the set's videos, or with `label=smoke` their smoke events."""
        videos = selectors.videos(self.get_object())
        label = validated(serializers.EventQuery, request, query=True)["label"]
        events = [{"path": video["path"], **event} for video in videos for event in video["events"]]
        return paged(request, [event for event in events if event["label"] == label])

    @downloadable("text/csv")
    def csv(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Every decision, as `flameweb fire classify` writes them."""
        run = self.get_object()
        return csv_download(f"fire-run-{run.pk}.csv", selectors.as_csv(run))
