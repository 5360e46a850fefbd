from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.api import caller
from apps.accounts.models import Role, User
from apps.core.api import validated
from apps.core.body_limits import max_file_size
from apps.fire.single_image.client import LARGEST_IMAGE, decide_now
from apps.jobs.models import Job, Status
from apps.registry.models import ModelKind
from apps.registry.ready_model import PREPARE, NotPreparedError, start_preparation
from apps.registry.services import find_version
from ml.errors import InputError
from ml.fire.inference.decisions import CascadeStage
from ml.fire.inference.three_way import Domain
from ml.labels import Label

RETRY_AFTER_S = 5


class SingleImageSerializer(serializers.Serializer[Any]):
    model = serializers.CharField(help_text="ready, NAME, NAME:3 or NAME@production.")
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
    p_smoke = serializers.FloatField(allow_null=True)
    smoke = serializers.BooleanField(allow_null=True)
    boxes = serializers.ListField(child=serializers.DictField())


class DecisionView(APIView):
    parser_classes = [MultiPartParser]
    min_role_to_write = Role.VIEWER  # a viewer may post here, since nothing is stored

    @extend_schema(
        request=SingleImageSerializer,
        responses={
            200: SingleDecisionSerializer,
            503: OpenApiResponse(description="No worker or model is ready yet. See Retry-After."),
        },
    )
    @max_file_size(lambda: LARGEST_IMAGE)
    def post(self, request: Request) -> Response:
        """Decide whether one image shows fire or smoke, and whether a person should look at it."""
        given = validated(SingleImageSerializer, request)
        try:
            version = find_version(ModelKind.FIRE, given["model"])
        except NotPreparedError:
            return _try_again(_prepare_ready_model(caller(request)))
        if given["image"].size > LARGEST_IMAGE:
            raise InputError(
                f"The image is larger than {LARGEST_IMAGE // 2**20} MB. Send a smaller copy."
            )
        if result := decide_now(given["image"].read(), version):
            return Response({"model": f"{version.name}:{version.number}", **result})
        return _try_again("No worker answered in time.")


def _prepare_ready_model(user: User) -> str:
    """Say how far it has got. A recent failure is reported, so that polling does not repeat it."""
    since = timezone.now() - timedelta(minutes=1)
    failed = Job.objects.filter(kind=PREPARE.name, status=Status.FAILED, finished_at__gt=since)
    if job := failed.first():
        return job.error
    return f"The ready model is being prepared ({start_preparation(user=user).progress:.0%} done)."


def _try_again(cause: str) -> Response:
    return Response(
        {"detail": f"{cause} Try again."},
        status.HTTP_503_SERVICE_UNAVAILABLE,
        headers={"Retry-After": str(RETRY_AFTER_S)},
    )
