from datetime import timedelta
from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.accounts.models import Role
from apps.core.api import validated
from apps.monitoring import retirement
from apps.monitoring.alarms import operator_actions, out_of_service
from apps.monitoring.alarms.out_of_service import LONGEST
from apps.monitoring.capture.readings import CAMERAS
from apps.monitoring.models import Alarm, Camera, Verdict
from apps.plant.models import Burner
from apps.plant.serializers import BurnerSerializer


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
            "retired_at",
        ]


class CameraViewSet(viewsets.ReadOnlyModelViewSet[Camera]):
    """Live cameras and replays. A camera's address is never returned."""

    queryset = CAMERAS
    serializer_class = CameraSerializer

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retire(self, request: Request, pk: str) -> Response:
        """Retire the camera permanently.

        Its alarms are acknowledged and cleared. Its history and its tags are kept, and its burner
        can be given another camera.
        """
        retirement.retire_camera(self.get_object(), user=caller(request))
        return self.retrieve(request)


class OutOfServiceSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=200, help_text="Why the burner is out of service.")
    minutes = serializers.IntegerField(
        min_value=1,
        max_value=LONGEST // timedelta(minutes=1),
        help_text="How long the burner stays out of service, in minutes.",
    )


class BurnerViewSet(viewsets.ReadOnlyModelViewSet[Burner]):
    """Burners, with the coal rates at which their bands begin."""

    queryset = Burner.objects.select_related("mill")
    serializer_class = BurnerSerializer
    min_role_to_write = Role.ENGINEER

    @extend_schema(request=OutOfServiceSerializer)
    @action(
        detail=True,
        methods=["post"],
        url_path="take-out-of-service",
        min_role_to_write=Role.REVIEWER,
    )
    def take_out_of_service(self, request: Request, pk: str) -> Response:
        """Take the burner out of service, so that it raises no new flame alarm for a time."""
        burner, given = self.get_object(), validated(OutOfServiceSerializer, request)
        out_of_service.take_out(burner, **given, user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(
        detail=True, methods=["post"], url_path="put-in-service", min_role_to_write=Role.REVIEWER
    )
    def put_in_service(self, request: Request, pk: str) -> Response:
        """Put a burner that was taken out of service back in service now."""
        out_of_service.put_back(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retire(self, request: Request, pk: str) -> Response:
        """Retire the burner and its camera. Their history and tags are kept."""
        retirement.retire_burner(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reinstate(self, request: Request, pk: str) -> Response:
        """Bring a retired burner back into use, under the same tags."""
        retirement.reinstate_burner(self.get_object(), user=caller(request))
        return self.retrieve(request)


class AlarmSerializer(serializers.ModelSerializer[Alarm]):
    class Meta:
        model = Alarm
        exclude = ["still", "judged_by"]


class AcknowledgingSerializer(serializers.Serializer[Any]):
    repeats = serializers.BooleanField(
        default=False, help_text="Also acknowledge the earlier alarms of this kind on this camera."
    )


class ShelvingSerializer(serializers.Serializer[Any]):
    minutes = serializers.IntegerField(
        min_value=1, max_value=1440, help_text="How long the alarm stays shelved, in minutes."
    )


class VerdictSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(
        Verdict.choices,
        help_text="On a flame alarm, `false` means that the flame was stable. "
        "`false_semi_stable` applies only to an unstable-flame alarm.",
    )


class AlarmFilter(filters.FilterSet):  # type: ignore[misc]
    active = filters.BooleanFilter("cleared_at", "isnull")

    class Meta:
        model = Alarm
        fields = ["camera", "kind", "acknowledged"]


class AlarmViewSet(viewsets.ReadOnlyModelViewSet[Alarm]):
    """Alarms, with the newest first. Priorities run from 1 (critical) to 4 (low)."""

    queryset = Alarm.objects.defer("still")
    serializer_class = AlarmSerializer
    filterset_class = AlarmFilter
    min_role_to_write = Role.REVIEWER

    @extend_schema(request=AcknowledgingSerializer)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, pk: str) -> Response:
        """Record that the alarm has been seen. This does not clear it."""
        alarm, given = self.get_object(), validated(AcknowledgingSerializer, request)
        operator_actions.acknowledge(alarm, **given, user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def clear(self, request: Request, pk: str) -> Response:
        """Clear the alarm by hand. If its cause is still there, a new alarm is raised."""
        operator_actions.clear(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=ShelvingSerializer)
    @action(detail=True, methods=["post"])
    def shelve(self, request: Request, pk: str) -> Response:
        """Stop showing and sending this kind of alarm from this camera or destination.

        Such alarms are still recorded while they are shelved.
        """
        alarm, given = self.get_object(), validated(ShelvingSerializer, request)
        operator_actions.shelve(alarm, **given, user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def unshelve(self, request: Request, pk: str) -> Response:
        """End the shelving now. An alarm that is still active must be acknowledged again."""
        alarm = self.get_object()
        for shelf in alarm.source.shelves.filter(kind=alarm.kind):
            operator_actions.unshelve(shelf, user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=VerdictSerializer)
    @action(detail=True, methods=["post"])
    def judge(self, request: Request, pk: str) -> Response:
        """Record whether the alarm was real. The verdict becomes a label on its picture or clip."""
        alarm, given = self.get_object(), validated(VerdictSerializer, request)
        operator_actions.record_verdict(alarm, **given, user=caller(request))
        return self.retrieve(request)
