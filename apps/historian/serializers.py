import time
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from apps.historian import times
from apps.historian.queries import Place
from apps.historian.tags import QUALITIES
from apps.plant.models import Site
from apps.plant.services import find_burner
from ml.errors import InputError

TIME = "ISO 8601 with a zone, or PI's relative form, such as *-1h."
CLOCK_SLACK_S = 300


class TagQuery(serializers.Serializer[Any]):
    tag = serializers.ListField(
        child=serializers.CharField(max_length=4000),
        default=list,
        max_length=500,
        help_text="Names, or patterns with *. Left out, it is every tag.",
    )


class LimitedQuery(TagQuery):
    limit = serializers.IntegerField(min_value=1, max_value=100_000, default=10_000)


class RangeQuery(LimitedQuery):
    start = serializers.CharField(default="*-1h", max_length=100, help_text=TIME)
    end = serializers.CharField(default="*", max_length=100, help_text="The first time left out.")
    resume = serializers.RegexField(
        r"^[^@]+@[0-9]{1,10}$", required=False, help_text="From `next`."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        now, zone = timezone.now(), Site.current().zone
        start_s, end_s = (times.second_at(given[edge], now, zone) for edge in ("start", "end"))
        if start_s > end_s:
            raise InputError("The start lies after the end.")
        name, _, second = given.get("resume", "").partition("@")
        resume: Place | None = (name, int(second)) if name else None
        return given | {"start": start_s, "end": end_s, "resume": resume}


class IntervalQuery(RangeQuery):
    interval = serializers.CharField(default="1m", max_length=30, help_text="Such as 1s or 1h.")


class CursorQuery(LimitedQuery):
    cursor = serializers.RegexField(
        r"^([0-9]{1,18}|now)$",
        default="0",
        help_text="That of the last answer. 0 is the beginning, and `now` skips all there is.",
    )


class TagSerializer(serializers.Serializer[Any]):
    tag = serializers.CharField(source="name")
    description = serializers.CharField(source="measure.description")
    unit = serializers.CharField(source="measure.unit", allow_blank=True)
    states = serializers.ListField(
        source="measure.states", child=serializers.CharField(), help_text="The names of 0, 1, 2…"
    )


class ValueSerializer(serializers.Serializer[Any]):
    tag = serializers.CharField()
    time = serializers.DateTimeField()
    value = serializers.FloatField(allow_null=True)
    name = serializers.CharField(allow_null=True)
    quality = serializers.ChoiceField(QUALITIES)
    model = serializers.CharField(allow_null=True)
    origin = serializers.CharField(allow_null=True, help_text="live, replay or upload.")


class TimeInStateSerializer(serializers.Serializer[Any]):
    tag = serializers.CharField()
    time = serializers.DateTimeField()
    end = serializers.DateTimeField()
    value = serializers.IntegerField()
    name = serializers.CharField()
    seconds = serializers.IntegerField()
    share = serializers.FloatField()


class ValuesSerializer(serializers.Serializer[Any]):
    next = serializers.CharField(allow_null=True)
    results = ValueSerializer(many=True)


class ChangesSerializer(ValuesSerializer):
    cursor = serializers.CharField()


class SummarySerializer(ValuesSerializer):
    results = TimeInStateSerializer(many=True)  # type: ignore[assignment]


class ReprocessingSerializer(serializers.Serializer[Any]):
    burner = serializers.CharField(help_text="Its name.")
    start = serializers.CharField(max_length=100, help_text=TIME)
    end = serializers.CharField(max_length=100, help_text="The first time left out.")
    replace_live = serializers.BooleanField(
        default=False, help_text="Also replace states that the live camera recorded."
    )
    withdraw = serializers.BooleanField(
        default=False, help_text="Empty the seconds from uploads or replays that have no video."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        now, zone = timezone.now(), Site.current().zone
        edges = {f"{e}_s": times.second_at(given.pop(e), now, zone) for e in ("start", "end")}
        return given | edges | {"burner": find_burner(given["burner"])}


class CoalSampleSerializer(serializers.Serializer[Any]):
    burner = serializers.CharField(help_text="Its name.")
    time = serializers.CharField(max_length=100, help_text="ISO 8601 with a zone.")
    value = serializers.JSONField(
        allow_null=True, help_text="Anything but a plausible number is bad."
    )
    good = serializers.BooleanField(default=True)

    def validate_time(self, text: str) -> float:
        if (time_s := times.instant(text).timestamp()) > time.time() + CLOCK_SLACK_S:
            raise InputError(f'"{text}" lies in the future. Check its zone, and the clocks.')
        return time_s


class CoalBatchSerializer(serializers.Serializer[Any]):
    values = CoalSampleSerializer(many=True, max_length=10_000)  # type: ignore[call-arg]


class BadValueSerializer(serializers.Serializer[Any]):
    index = serializers.IntegerField(help_text="Its place in the batch, from 0.")
    burner = serializers.JSONField()
    time = serializers.JSONField()
    value = serializers.JSONField(allow_null=True)
    reason = serializers.CharField()


class StoredSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField(help_text="With the bad ones, which are stored as bad.")
    bad = BadValueSerializer(many=True)
