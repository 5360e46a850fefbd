from django.http import HttpResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.accounts.models import Role
from apps.core.api import validated
from apps.core.downloads import AnyMediaType
from apps.monitoring import reference_views, retirement, zones
from apps.monitoring.alarm_pictures import jpeg_with_box
from apps.monitoring.alarms import operator_actions, out_of_service
from apps.monitoring.capture.readings import CAMERAS
from apps.monitoring.models import Alarm, Camera
from apps.monitoring.serializers import (
    AcceptViewSerializer,
    AcknowledgingSerializer,
    AlarmSerializer,
    CameraSerializer,
    OutOfServiceSerializer,
    ShelvingSerializer,
    VerdictSerializer,
    ViewPictureQuery,
    ViewStatusSerializer,
    WatchedAreaSerializer,
)
from apps.monitoring.view_pictures import ViewPicture, jpeg_of
from apps.monitoring.views.cameras import jpeg_response
from apps.plant.models import Burner
from apps.plant.serializers import BurnerSerializer, StabilityAlarmSerializer
from apps.plant.services import set_stability_threshold
from ml.fire.inference.zones import WatchedArea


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

    @extend_schema(responses=WatchedAreaSerializer)
    @action(detail=True, url_path="zones", url_name="zones")
    def watched_area(self, request: Request, pk: str) -> Response:
        """A fire camera's zones and masks."""
        return Response(WatchedAreaSerializer(self.get_object().watched_area).data)

    @extend_schema(request=WatchedAreaSerializer, responses=WatchedAreaSerializer)
    @watched_area.mapping.put
    def set_watched_area(self, request: Request, pk: str) -> Response:
        """Replace a fire camera's zones and masks. Its monitor uses them within seconds."""
        camera, given = self.get_object(), validated(WatchedAreaSerializer, request)
        zones.set_watched_area(camera, WatchedArea.from_json(given), user=caller(request))
        return self.watched_area(request, pk)

    @extend_schema(responses=ViewStatusSerializer)
    @action(detail=True)
    def view(self, request: Request, pk: str) -> Response:
        """Whether a burner's camera is dirty or has moved, and which reference view it uses."""
        return self._view_status()

    @extend_schema(parameters=[ViewPictureQuery], responses={(200, "image/jpeg"): bytes})
    @action(detail=True, url_path="view-picture", renderer_classes=[JSONRenderer, AnyMediaType])
    def view_picture(self, request: Request, pk: str) -> HttpResponse:
        """The present, training or accepted view, cut to the region that the model sees."""
        which = ViewPicture(validated(ViewPictureQuery, request, query=True)["which"])
        if (jpeg := jpeg_of(self.get_object(), which)) is None:
            raise NotFound(f"This camera has no {which} view.")
        return jpeg_response(jpeg)

    @extend_schema(request=AcceptViewSerializer, responses={202: ViewStatusSerializer})
    @action(detail=True, methods=["post"], url_path="accept-view")
    def accept_view(self, request: Request, pk: str) -> Response:
        """Make the present view the camera's reference.

        The camera's monitor does so within seconds. Read `view/` until its `request` is null.
        """
        camera, given = self.get_object(), validated(AcceptViewSerializer, request)
        reference_views.request_acceptance(camera, **given, user=caller(request))
        return self._view_status(202)

    @extend_schema(request=None, responses=ViewStatusSerializer)
    @action(detail=True, methods=["post"], url_path="reset-view")
    def reset_view(self, request: Request, pk: str) -> Response:
        """Discard the accepted view, and go back to the model's training view."""
        reference_views.return_to_training_view(self.get_object(), user=caller(request))
        return self._view_status()

    def _view_status(self, code: int = 200) -> Response:
        status = reference_views.status_of(self.get_object())
        return Response(ViewStatusSerializer(status).data, code)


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

    @extend_schema(request=StabilityAlarmSerializer)
    @action(detail=True, methods=["post"], url_path="stability-alarm")
    def stability_alarm(self, request: Request, pk: str) -> Response:
        """Set the threshold of the burner's low-stability alarm, or turn that alarm off."""
        burner, given = self.get_object(), validated(StabilityAlarmSerializer, request)
        set_stability_threshold(burner, **given, user=caller(request))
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

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True, renderer_classes=[JSONRenderer, AnyMediaType])
    def still(self, request: Request, pk: str) -> HttpResponse:
        """The camera's picture at the moment of the alarm, with the alarm's box drawn on it."""
        if (jpeg := jpeg_with_box(self.get_object())) is None:
            raise NotFound("This alarm has no picture.")
        return jpeg_response(jpeg)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], min_role_to_write=Role.ENGINEER)
    def mask(self, request: Request, pk: str) -> Response:
        """Add the `box` of an alarm that was judged false to its camera's masks."""
        zones.mask_place_of(self.get_object(), user=caller(request))
        return self.retrieve(request)
