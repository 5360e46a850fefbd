from datetime import timedelta
from typing import Any

from rest_framework import serializers

from apps.burner.region.api import BoxSerializer
from apps.monitoring.alarms.out_of_service import LONGEST
from apps.monitoring.models import Alarm, Camera, Verdict
from apps.monitoring.reference_views import ReferenceKind, RequestStatus
from apps.monitoring.view_pictures import ViewPicture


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


class WatchedAreaSerializer(serializers.Serializer[Any]):
    zones = BoxSerializer(many=True, help_text="What is watched. With none, the whole picture is.")
    masks = BoxSerializer(many=True, help_text="What is hidden from the model, even in a zone.")
    hidden_share = serializers.FloatField(
        read_only=True, help_text="The share of the picture that is not watched, from 0 to 1."
    )


class ViewStatusSerializer(serializers.Serializer[Any]):
    view = serializers.CharField(
        source="view.slug",
        allow_null=True,
        help_text="ok, dirty or moved. It is null with no signal or no reference.",
    )
    reference = serializers.ChoiceField(
        list(ReferenceKind), allow_null=True, help_text="What the present view is compared with."
    )
    accepted_at = serializers.DateTimeField(
        source="accepted.at",
        allow_null=True,
        help_text="When a view was accepted. It is the reference only with a model that has the "
        "region and the masks through which it was taken.",
    )
    accepted_by = serializers.CharField(source="accepted.by", allow_null=True)
    request = serializers.ChoiceField(
        list(RequestStatus),
        allow_null=True,
        help_text="The status of a request to accept the view. It is null once that is done.",
    )
    warning = serializers.CharField(
        allow_blank=True, help_text="Why the present view would be a poor reference, if it would."
    )


class ViewPictureQuery(serializers.Serializer[Any]):
    which = serializers.ChoiceField(list(ViewPicture), default=ViewPicture.PRESENT)


class AcceptViewSerializer(serializers.Serializer[Any]):
    confirm = serializers.BooleanField(
        default=False, help_text="Accept the view even though its status has a `warning`."
    )


class OutOfServiceSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=200, help_text="Why the burner is out of service.")
    minutes = serializers.IntegerField(
        min_value=1,
        max_value=LONGEST // timedelta(minutes=1),
        help_text="How long the burner stays out of service, in minutes.",
    )


class AlarmSerializer(serializers.ModelSerializer[Alarm]):
    box = BoxSerializer(
        read_only=True, allow_null=True, help_text="Where the fire or the smoke persisted."
    )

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
