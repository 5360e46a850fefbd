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
            "out_of_service_until",
            "out_of_service_reason",
            "retired_at",
        ]
