from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.core.api import validated
from apps.datasets.serializers import ids
from apps.jobs.api import ACCEPTED, accepted
from apps.registry.models import ModelVersion
from apps.registry.pipeline_pages import PipelinePages
from apps.registry.services import require_kind


class SourceChoiceSerializer(serializers.Serializer[Any]):
    datasets = ids(
        required=False,
        help_text="The datasets to learn from. By default, those that the retraining form ticks.",
    )


class RetrainingSerializer(SourceChoiceSerializer):
    version = serializers.PrimaryKeyRelatedField(queryset=ModelVersion.objects.all())
    digest = serializers.CharField(
        default="",
        help_text="A plan's digest. With it, the request is refused if the plan has changed.",
    )


class SourceSerializer(serializers.Serializer[Any]):
    dataset = serializers.IntegerField(source="dataset.pk")
    name = serializers.CharField(source="dataset.name")
    chosen = serializers.BooleanField()
    labels = serializers.DictField(child=serializers.IntegerField())
    new = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField())


class RetrainingPlanSerializer(serializers.Serializer[Any]):
    sources = SourceSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())
    problem = serializers.CharField(allow_blank=True)
    digest = serializers.CharField()


class BaseRetrainingViewSet(viewsets.ViewSet):
    pipeline: PipelinePages
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(
        parameters=[OpenApiParameter("id", int, "path"), SourceChoiceSerializer],
        responses=RetrainingPlanSerializer,
    )
    def retrieve(self, request: Request, pk: str) -> Response:
        """What retraining the version with this id would learn, by source."""
        version = get_object_or_404(ModelVersion, kind=self.pipeline.kind, pk=pk)
        chosen = validated(SourceChoiceSerializer, request, query=True).get("datasets")
        plan = self.pipeline.plan_retraining(version, chosen)
        return Response(RetrainingPlanSerializer(plan).data)

    @extend_schema(request=RetrainingSerializer, responses=ACCEPTED)
    def create(self, request: Request) -> Response:
        """Train a model's next version, with the same settings and today's labels."""
        given = validated(RetrainingSerializer, request)
        require_kind(given["version"], self.pipeline.kind)
        plan = self.pipeline.plan_retraining(given["version"], given.get("datasets"))
        return accepted(plan.start(digest=given["digest"], user=caller(request)))
