from rest_framework import serializers, viewsets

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
        ]


class BurnerViewSet(viewsets.ReadOnlyModelViewSet[Burner]):
    """Burners, with the coal rates at which their bands begin."""

    queryset = Burner.objects.select_related("mill")
    serializer_class = BurnerSerializer
