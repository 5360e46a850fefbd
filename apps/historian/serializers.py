import time
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from apps.historian import times
from apps.historian.queries import ResumePoint
from apps.historian.tags import QUALITIES
from apps.plant.models import Site
from apps.plant.services import find_burner
from ml.errors import InputError

TIME_HELP = "An ISO 8601 time with a zone, or a relative time as PI writes it, such as *-1h."
END_HELP = "The end of the range, which is not included. It is written like `start`."
MAX_CLOCK_SKEW_S = 300


class TagQuery(serializers.Serializer[Any]):
    tag = serializers.ListField(
        child=serializers.CharField(max_length=4000),
        default=list,
        max_length=500,
        help_text="Tag names, or patterns with *. Leave it out to get every tag.",
    )


class LimitedQuery(TagQuery):
    limit = serializers.IntegerField(
        min_value=1, max_value=100_000, default=10_000, help_text="The most rows on one page."
    )


class RangeQuery(LimitedQuery):
    start = serializers.CharField(default="*-1h", max_length=100, help_text=TIME_HELP)
    end = serializers.CharField(default="*", max_length=100, help_text=END_HELP)
    resume = serializers.RegexField(
        r"^[^@]+@[0-9]{1,10}$",
        required=False,
        help_text="Where to continue. The `next` address sets this for you.",
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        now, zone = timezone.now(), Site.current().zone
        start_s, end_s = (times.second_at(given[edge], now, zone) for edge in ("start", "end"))
        if start_s > end_s:
            raise InputError("The start is later than the end. Check `start` and `end`.")
        name, _, second = given.get("resume", "").partition("@")
        resume: ResumePoint | None = (name, int(second)) if name else None
        return given | {"start": start_s, "end": end_s, "resume": resume}


class IntervalQuery(RangeQuery):
    interval = serializers.CharField(
        default="1m", max_length=30, help_text="The time between values, such as 1s or 1h."
    )


class CursorQuery(LimitedQuery):
    cursor = serializers.RegexField(
        r"^([0-9]{1,18}|now)$",
        default="0",
        help_text="The `cursor` of the previous answer. Use 0 to start from the first value, or "
        "`now` to skip all existing values.",
    )


class TagSerializer(serializers.Serializer[Any]):
    tag = serializers.CharField(source="name")
    description = serializers.CharField(source="measure.description")
    unit = serializers.CharField(source="measure.unit", allow_blank=True)
    states = serializers.ListField(
        source="measure.states",
        child=serializers.CharField(),
        help_text="The name of each state, in the order of its value: 0, 1, 2 and so on.",
    )


class ValueSerializer(serializers.Serializer[Any]):
    tag = serializers.CharField()
    time = serializers.DateTimeField()
    value = serializers.FloatField(allow_null=True)
    name = serializers.CharField(allow_null=True)
    quality = serializers.ChoiceField(QUALITIES)
    model = serializers.CharField(allow_null=True)
    origin = serializers.CharField(
        allow_null=True, help_text="Where the value came from: live, replay or upload."
    )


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
    burner = serializers.CharField(help_text="The burner's name.")
    start = serializers.CharField(max_length=100, help_text=TIME_HELP)
    end = serializers.CharField(max_length=100, help_text=END_HELP)
    replace_live = serializers.BooleanField(
        default=False, help_text="Also replace states that the live camera recorded."
    )
    withdraw = serializers.BooleanField(
        default=False, help_text="Set uploaded or replayed seconds that have no video to no signal."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        now, zone = timezone.now(), Site.current().zone
        edges = {f"{e}_s": times.second_at(given.pop(e), now, zone) for e in ("start", "end")}
        return given | edges | {"burner": find_burner(given["burner"])}


class CoalSampleSerializer(serializers.Serializer[Any]):
    burner = serializers.CharField(help_text="The burner's name.")
    time = serializers.CharField(max_length=100, help_text="ISO 8601 with a zone.")
    value = serializers.JSONField(
        allow_null=True,
        help_text="The coal rate, in the burner's unit. Anything but a number within the "
        "burner's plausible range is stored as bad.",
    )
    good = serializers.BooleanField(default=True)

    def validate_time(self, text: str) -> float:
        if (time_s := times.instant(text).timestamp()) > time.time() + MAX_CLOCK_SKEW_S:
            raise InputError(f'"{text}" lies in the future. Check its zone, and the clocks.')
        return time_s


class CoalBatchSerializer(serializers.Serializer[Any]):
    values = CoalSampleSerializer(many=True, max_length=10_000)  # type: ignore[call-arg]


class BadValueSerializer(serializers.Serializer[Any]):
    index = serializers.IntegerField(
        help_text="The value's position in the batch, counting from 0."
    )
    burner = serializers.JSONField()
    time = serializers.JSONField()
    value = serializers.JSONField(allow_null=True)
    reason = serializers.CharField()


class StoredSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField(
        help_text="How many values were stored, including those that were stored as bad."
    )
    bad = BadValueSerializer(many=True)
