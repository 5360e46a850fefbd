from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.burner import services
from apps.burner.models import RegionSuggestion
from apps.core.api import validated
from apps.datasets.models import Dataset
from apps.jobs.api import ACCEPTED, accepted
from ml.box import Box


class BoxSerializer(serializers.Serializer[Any]):
    """A rectangle, in shares of the picture's width and height, from its top left corner."""

    left = serializers.FloatField()
    top = serializers.FloatField()
    right = serializers.FloatField()
    bottom = serializers.FloatField()


class RegionSuggestionSerializer(serializers.ModelSerializer[RegionSuggestion]):
    dataset = serializers.PrimaryKeyRelatedField(queryset=Dataset.objects.all())
    region = BoxSerializer(read_only=True, allow_null=True, help_text="Null if no flame was found.")

    class Meta:
        model = RegionSuggestion
        fields = ["id", "dataset", "region", "sampled_s", "with_coal_rate", "created_at"]
        read_only_fields = ["sampled_s", "with_coal_rate"]


class RegionAndMasksSerializer(serializers.Serializer[Any]):
    region = BoxSerializer(required=False, help_text="By default, the suggested region.")
    masks = BoxSerializer(required=False, many=True, help_text="By default, the burner's own.")


class RegionSuggestionViewSet(viewsets.ReadOnlyModelViewSet[RegionSuggestion]):
    """Regions that were found in campaigns' video. None has any effect until it is accepted."""

    queryset = RegionSuggestion.objects.filter(dataset__in=Dataset.objects.all())
    serializer_class = RegionSuggestionSerializer
    filterset_fields = ["dataset"]

    @extend_schema(responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Start a job that suggests a region for a campaign."""
        dataset = validated(RegionSuggestionSerializer, request)["dataset"]
        return accepted(services.start_region_suggestion(dataset, user=caller(request)))

    @extend_schema(request=RegionAndMasksSerializer, responses=RegionAndMasksSerializer)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        """Save the region, as it is or adjusted, for the next models of the campaign's burner."""
        given = validated(RegionAndMasksSerializer, request)
        view = services.accept_region(
            self.get_object(),
            region=Box(**given["region"]) if "region" in given else None,
            masks=[Box(**mask) for mask in given["masks"]] if "masks" in given else None,
            user=caller(request),
        )
        return Response(asdict(view))
