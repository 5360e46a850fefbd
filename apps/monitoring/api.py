from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller, validated
from apps.accounts.models import Role
from apps.monitoring import alarms
from apps.monitoring.models import Alarm, Camera, Verdict
from apps.monitoring.readings import CAMERAS


class CameraSerializer(serializers.ModelSerializer[Camera]):
    alias = serializers.IntegerField(source="followed_alias.pk", read_only=True, allow_null=True)
    version = serializers.IntegerField(source="version.pk", read_only=True, allow_null=True)

    class Meta:
        model = Camera
        fields = [
            "id",
            "name",
            "key",
            "burner",
            "replay",
            "alias",
            "pinned",
            "version",
            "enabled",
            "dataset",
        ]


class CameraViewSet(viewsets.ReadOnlyModelViewSet[Camera]):
    """Cameras and replays. Their addresses are never given out."""

    queryset = CAMERAS
    serializer_class = CameraSerializer


class AlarmSerializer(serializers.ModelSerializer[Alarm]):
    class Meta:
        model = Alarm
        exclude = ["still", "judged_by"]


class ShelvingSerializer(serializers.Serializer[Any]):
    minutes = serializers.IntegerField(min_value=1, max_value=1440)


class VerdictSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(Verdict.choices)


class AlarmFilter(filters.FilterSet):  # type: ignore[misc]
    active = filters.BooleanFilter("cleared_at", "isnull")

    class Meta:
        model = Alarm
        fields = ["camera", "kind", "acknowledged"]


class AlarmViewSet(viewsets.ReadOnlyModelViewSet[Alarm]):
    """Alarms, the newest first. Priority 1 is the highest."""

    queryset = Alarm.objects.defer("still")
    serializer_class = AlarmSerializer
    filterset_class = AlarmFilter
    changed_by = Role.REVIEWER

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, pk: str) -> Response:
        alarms.acknowledge(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def clear(self, request: Request, pk: str) -> Response:
        alarms.clear(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=ShelvingSerializer)
    @action(detail=True, methods=["post"])
    def shelve(self, request: Request, pk: str) -> Response:
        alarm, given = self.get_object(), validated(ShelvingSerializer, request)
        alarms.shelve(alarm, **given, user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=VerdictSerializer)
    @action(detail=True, methods=["post"])
    def judge(self, request: Request, pk: str) -> Response:
        """Say whether it was real. That labels its picture, or its clip."""
        alarm, given = self.get_object(), validated(VerdictSerializer, request)
        alarms.judge(alarm, **given, user=caller(request))
        return self.retrieve(request)
