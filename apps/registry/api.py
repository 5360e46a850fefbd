from typing import Any

from django.db.models import F
from django.http import StreamingHttpResponse
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller, validated
from apps.datasets.downloads import downloadable, zip_download
from apps.datasets.spreadsheet import csv_download, csv_lines
from apps.jobs.api import ACCEPTED, accepted
from apps.registry import services, transfer
from apps.registry.models import Alias, ModelVersion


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
            "origin",
            "data",
            "settings",
            "seed",
            "metrics",
            "sha256",
        ]


class ModelFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class AliasSerializer(serializers.ModelSerializer[Alias]):
    class Meta:
        model = Alias
        fields = ["id", "kind", "name", "version"]


class AliasViewSet(viewsets.ReadOnlyModelViewSet[Alias]):
    """The version in production for each burner, camera or group of them."""

    queryset = Alias.objects.all()
    serializer_class = AliasSerializer


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet[ModelVersion]):
    """Each training's model, with the data, settings and seed that made it, and its scores."""

    queryset = ModelVersion.objects.defer("details")
    serializer_class = ModelVersionSerializer
    filterset_fields = ["kind", "name", "dataset"]

    @downloadable("application/zip")
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The version as one file, which another installation can import."""
        version = self.get_object()
        return zip_download(f"{slugify(str(version))}.zip", transfer.members(version))

    @downloadable("text/csv")
    def lessons(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Each image that a fire model met, with the split and the label that it had then."""
        rows = self.get_object().lessons.values("sha256", "split", "label", file=F("picture__path"))
        lines = csv_lines(("file", "sha256", "split", "label"), rows.iterator())
        return csv_download(f"lessons-{int(pk)}.csv", lines)

    @extend_schema(request=ModelFileSerializer, responses=ACCEPTED)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def start_import(self, request: Request) -> Response:
        """Add a version that another installation exported."""
        file = validated(ModelFileSerializer, request)["file"]
        return accepted(services.start_import(file, user=caller(request)))
