from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.models import Role
from apps.core.api import validated
from apps.core.body_limits import max_file_size
from apps.fire.single_image.client import LARGEST_IMAGE, decide_now
from apps.registry.models import ModelKind
from apps.registry.services import find_version
from ml.errors import InputError
from ml.fire.inference.decisions import CascadeStage
from ml.fire.inference.three_way import Domain
from ml.labels import Label

RETRY_AFTER_S = 5


class SingleImageSerializer(serializers.Serializer[Any]):
    model = serializers.CharField(help_text="NAME, NAME:3 or NAME@production.")
    image = serializers.FileField()


class SingleDecisionSerializer(serializers.Serializer[Any]):
    model = serializers.CharField()
    label = serializers.ChoiceField(list(map(str, Label)))  # type: ignore[assignment]
    p_fire = serializers.FloatField()
    domain = serializers.ChoiceField(list(map(str, Domain)))
    decided_by = serializers.ChoiceField(list(map(str, CascadeStage)))
    needs_review = serializers.BooleanField()
    reason = serializers.CharField(allow_blank=True)
    p_first = serializers.FloatField()
    p_second = serializers.FloatField(allow_null=True)
    p_opinion = serializers.FloatField(allow_null=True)


class DecisionView(APIView):
    parser_classes = [MultiPartParser]
    min_role_to_write = Role.VIEWER  # a viewer may post here, since nothing is stored

    @extend_schema(
        request=SingleImageSerializer,
        responses={
            200: SingleDecisionSerializer,
            503: OpenApiResponse(description="No worker answered in time. See Retry-After."),
        },
    )
    @max_file_size(lambda: LARGEST_IMAGE)
    def post(self, request: Request) -> Response:
        """Decide whether one image shows fire, and whether a person should look at it."""
        given = validated(SingleImageSerializer, request)
        version = find_version(ModelKind.FIRE, given["model"])
        if given["image"].size > LARGEST_IMAGE:
            raise InputError(
                f"The image is larger than {LARGEST_IMAGE // 2**20} MB. Send a smaller copy."
            )
        if result := decide_now(given["image"].read(), version):
            return Response({"model": f"{version.name}:{version.number}", **result})
        return Response(
            {"detail": "No worker answered in time. Try again."},
            status.HTTP_503_SERVICE_UNAVAILABLE,
            headers={"Retry-After": str(RETRY_AFTER_S)},
        )
