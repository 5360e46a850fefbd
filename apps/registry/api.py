from rest_framework import serializers, viewsets

from apps.registry.models import ModelVersion


class ModelVersionSerializer(serializers.ModelSerializer[ModelVersion]):
    seed = serializers.IntegerField(source="settings.seed")
    sha256 = serializers.CharField(source="bundle_id")

    class Meta:
        model = ModelVersion
        fields = [
            "id",
            "kind",
            "name",
            "number",
            "created_at",
            "job",
            "parent",
            "dataset",
            "data",
            "settings",
            "seed",
            "metrics",
            "sha256",
        ]


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet[ModelVersion]):
    """Each training's model, with the data, settings and seed that made it, and its scores."""

    queryset = ModelVersion.objects.defer("details")
    serializer_class = ModelVersionSerializer
    filterset_fields = ["kind", "name", "dataset"]
