from typing import Any

from rest_framework import serializers

from apps.plant.models import Burner


class BurnerSerializer(serializers.ModelSerializer[Burner]):
    mill = serializers.CharField(source="mill.name", read_only=True, allow_null=True)
    plausible_range = serializers.ListField(child=serializers.FloatField(), read_only=True)

    class Meta:
        model = Burner
        fields = [
            "id",
            "name",
            "mill",
            "unit",
            "semi_stable_from",
            "stable_from",
            "plausible_range",
            "stability_threshold",
            "out_of_service_until",
            "out_of_service_reason",
            "retired_at",
        ]


class StabilityAlarmSerializer(serializers.Serializer[Any]):
    threshold = serializers.IntegerField(
        min_value=1,
        max_value=100,
        allow_null=True,
        help_text="The stability index below which the alarm is raised. Null turns it off.",
    )
