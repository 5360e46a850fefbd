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

from apps.accounts.api import caller
from apps.core.api import validated
from apps.core.body_limits import max_file_size
from apps.core.csv_export import csv_download, csv_lines
from apps.core.downloads import downloadable, zip_download
from apps.jobs.api import ACCEPTED, accepted
from apps.plant.services import find_burner
from apps.registry import export_import, promotion, services
from apps.registry.models import Alias, ModelVersion
from ml import model_zip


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


class PromotionSerializer(serializers.Serializer[Any]):
    burner = serializers.CharField(
        required=False,
        help_text="The burner's name. By default, the one that the version was trained on.",
    )
    alias = serializers.CharField(
        default="",
        help_text=(
            "The alias to point at the version. If you also give a burner, it will use this alias."
        ),
    )


class RollBackSerializer(serializers.Serializer[Any]):
    replaces = serializers.IntegerField(
        required=False,
        help_text=(
            "The id of the version now in production. With it, a repeated request cannot roll "
            "back twice."
        ),
    )


class AliasSerializer(serializers.ModelSerializer[Alias]):
    burners = serializers.SerializerMethodField(help_text="The ids of the burners that use it.")

    class Meta:
        model = Alias
        fields = ["id", "kind", "name", "version", "burners"]

    def get_burners(self, alias: Alias) -> list[int]:
        return list(alias.assignments.values_list("burner", flat=True))


class AliasViewSet(viewsets.ReadOnlyModelViewSet[Alias]):
    """The version in production for each burner, camera or group of them."""

    queryset = Alias.objects.all()
    serializer_class = AliasSerializer

    @extend_schema(request=RollBackSerializer)
    @action(detail=True, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Undo the latest promotion."""
        alias, given = self.get_object(), validated(RollBackSerializer, request)
        replaces = given.get("replaces", alias.version_id)
        promotion.roll_back(alias, replaces=replaces, user=caller(request))
        return self.retrieve(request)


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet[ModelVersion]):
    """Model versions, each with its training data, settings, seed and scores."""

    queryset = ModelVersion.objects.defer("details")
    serializer_class = ModelVersionSerializer
    filterset_fields = ["kind", "name", "dataset"]

    @extend_schema(request=PromotionSerializer, responses=AliasSerializer)
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, pk: str) -> Response:
        """Put the version in production. Values already in the tags do not change."""
        version, given = self.get_object(), validated(PromotionSerializer, request)
        burner = find_burner(given["burner"]) if "burner" in given else None
        alias = promotion.put_in_production(
            version, burner=burner, alias=given["alias"], user=caller(request)
        )
        return Response(AliasSerializer(alias).data)

    @downloadable("application/zip")
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The version as one file, which another installation can import."""
        version = self.get_object()
        return zip_download(f"{slugify(str(version))}.zip", export_import.export_members(version))

    @downloadable("text/csv")
    def lessons(self, request: Request, pk: str) -> StreamingHttpResponse:
        """A fire version's training, validation and test images, with their labels at the time."""
        rows = self.get_object().training_samples.values(
            "sha256", "split", "label", file=F("picture__path")
        )
        lines = csv_lines(("file", "sha256", "split", "label"), rows.iterator())
        return csv_download(f"lessons-{int(pk)}.csv", lines)

    @extend_schema(request=ModelFileSerializer, responses=ACCEPTED)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    @max_file_size(lambda: model_zip.MAX_BYTES)
    def start_import(self, request: Request) -> Response:
        """Add a version that another installation exported."""
        file = validated(ModelFileSerializer, request)["file"]
        return accepted(services.start_import(file, user=caller(request)))
