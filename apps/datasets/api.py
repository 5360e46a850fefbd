from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from apps.accounts.api import caller
from apps.accounts.models import Role
from apps.core.api import paged, validated
from apps.core.body_limits import max_file_size
from apps.core.csv_export import csv_download
from apps.core.downloads import downloadable, zip_download
from apps.datasets import name_patterns, serializers, services
from apps.datasets.labels import editing, exports, voting
from apps.datasets.labels.box_exports import BoxExport
from apps.datasets.models import Dataset, Picture, SpanLabel
from apps.datasets.uploads import receiving
from apps.jobs.api import ACCEPTED, accepted


class DatasetViewSet(viewsets.ReadOnlyModelViewSet[Dataset]):
    """Burner campaigns and image sets. Create one, add files to it, and import them."""

    queryset = Dataset.objects.select_related("burner").prefetch_related(
        "recordings", "logs__table"
    )
    serializer_class = serializers.DatasetSerializer
    filterset_fields = ["kind", "burner"]

    @extend_schema(request=serializers.NewDatasetSerializer, responses={201: serializer_class})
    def create(self, request: Request) -> Response:
        given = validated(serializers.NewDatasetSerializer, request)
        dataset = services.create_dataset(**given, user=caller(request))
        return Response(self.get_serializer(dataset).data, status=status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        """Discard a dataset. This is refused while a model, a run or a job uses it."""
        services.delete_dataset(self.get_object(), user=caller(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request=serializers.FileSerializer, responses={201: serializers.UploadSerializer}
    )
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    @max_file_size(receiving.largest_file)
    def files(self, request: Request, pk: str) -> Response:
        """Add one file in one request. For a resumable upload, use tus at `uploads/` instead."""
        given = validated(serializers.FileSerializer, request)
        upload = receiving.add_file(
            self.get_object(),
            name=given.get("path") or given["file"].name,
            content=given["file"],
            user=caller(request),
        )
        return Response(serializers.UploadSerializer(upload).data, status=status.HTTP_201_CREATED)

    @extend_schema(request=None, responses=ACCEPTED)
    @action(detail=True, methods=["post"], url_path="import")
    def start_import(self, request: Request, pk: str) -> Response:
        """Read the files added since the last import."""
        return accepted(services.start_import(self.get_object(), user=caller(request)))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="confirm-burner")
    def confirm_burner(self, request: Request, pk: str) -> Response:
        """Confirm the burner of a campaign that was made from the command line without one."""
        services.confirm_burner(self.get_object(), user=caller(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.RulesSerializer)
    @action(detail=True, methods=["post"])
    def rules(self, request: Request, pk: str) -> Response:
        """Change a dataset's rules. Those that you leave out stay as they are."""
        dataset, given = self.get_object(), validated(serializers.RulesSerializer, request)
        rules = {"test_only": dataset.test_only, "double_review": dataset.double_review} | given
        services.set_rules(dataset, **rules, user=caller(request))
        return self.retrieve(request)

    @extend_schema(
        request=serializers.NamePatternSerializer,
        responses=serializers.NamedStartSerializer(many=True),
        filters=False,
    )
    @action(detail=True, methods=["post"], url_path="name-pattern", pagination_class=None)
    def name_pattern(self, request: Request, pk: str) -> Response:
        """Say how a campaign's file names give their start times, and list those times."""
        dataset, given = self.get_object(), validated(serializers.NamePatternSerializer, request)
        starts = name_patterns.starts_under(dataset, given["pattern"])
        if not given["dry_run"]:
            name_patterns.set_name_pattern(dataset, given["pattern"], user=caller(request))
        return Response(serializers.NamedStartSerializer(starts, many=True).data)

    @extend_schema(responses=serializers.SkippedSerializer(many=True), filters=False)
    @action(detail=True)
    def skipped(self, request: Request, pk: str) -> Response:
        """The files that were not used, and why."""
        return paged(request, self.get_object().skipped.all(), serializers.SkippedSerializer)

    @downloadable("text/csv")
    def labels(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The current labels as CSV: a row for each image, or for each span of a campaign."""
        dataset = self.get_object()
        return csv_download(f"labels-{dataset.pk}.csv", exports.labels_csv(dataset))

    @downloadable("application/zip")
    def images(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The labelled images, in a folder for each class."""
        dataset = self.get_object()
        return zip_download(f"images-{dataset.pk}.zip", exports.images_by_class(dataset))

    @downloadable("application/zip")
    def coco(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The images and their boxes in COCO's format, with an annotation file for each split."""
        dataset = self.get_object()
        return zip_download(f"coco-{dataset.pk}.zip", BoxExport(dataset).coco())

    @downloadable("application/zip")
    def yolo(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The images and their boxes in the layout of Ultralytics YOLO."""
        dataset = self.get_object()
        return zip_download(f"yolo-{dataset.pk}.zip", BoxExport(dataset).yolo())


class PictureViewSet(viewsets.ReadOnlyModelViewSet[Picture]):
    """The images and sampled video frames of image sets."""

    queryset = Picture.objects.all()
    serializer_class = serializers.PictureSerializer
    filterset_fields = ["dataset", "label", "smoke", "split"]
    min_role_to_write = Role.REVIEWER

    @extend_schema(request=serializers.LabelSerializer)
    @action(detail=True, methods=["post"])
    def label(self, request: Request, pk: str) -> Response:
        """Give an image a label, a smoke label or both. An empty one removes the current one."""
        given = validated(serializers.LabelSerializer, request)
        voting.answer([self.get_object().pk], **given, user=caller(request))
        return self.retrieve(request)

    @extend_schema(responses=serializers.BoxesSerializer)
    @action(detail=True, parser_classes=[JSONParser])
    def boxes(self, request: Request, pk: str) -> Response:
        """The image's boxes of fire and smoke."""
        return Response({"boxes": self.get_object().boxes_as_json()})

    @extend_schema(request=serializers.BoxesSerializer, responses=serializers.SavedBoxesSerializer)
    @boxes.mapping.put
    def replace_boxes(self, request: Request, pk: str) -> Response:
        """Replace all the image's boxes. A box of fire or of smoke also gives it that label."""
        picture, boxes = self.get_object(), validated(serializers.BoxesSerializer, request)["boxes"]
        saved = voting.answer([picture.pk], boxes={picture.pk: boxes}, user=caller(request))
        return Response({"boxes": picture.boxes_as_json(), "batch": saved.batch})


class AnswerViewSet(viewsets.ViewSet):
    """Labels and boxes for many pictures at once. Under double review, a `label` is a vote."""

    min_role_to_write = Role.REVIEWER
    lookup_value_regex = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

    @extend_schema(
        request=serializers.AnswerSerializer, responses={200: serializers.AnsweredSerializer}
    )
    def create(self, request: Request) -> Response:
        """Label exactly these images, in one transaction. Repeating a batch changes nothing."""
        given = validated(serializers.AnswerSerializer, request)
        ids = given.pop("pictures")
        boxes = {each["picture"]: each["boxes"] for each in given.pop("drawings", [])}
        saved = voting.answer(ids, **given, boxes=boxes, user=caller(request))
        answered = {
            "batch": saved.batch,
            "count": len(set(ids)) - saved.kept,
            "kept": saved.kept,
            "boxes_removed": saved.boxes_removed,
            "pictures": Picture.objects.filter(pk__in=ids),
        }
        return Response(serializers.AnsweredSerializer(answered).data)

    @extend_schema(
        parameters=[OpenApiParameter("id", UUID, "path")],
        responses={200: serializers.UndoneSerializer},
    )
    def destroy(self, request: Request, pk: str) -> Response:
        """Undo a batch of labels and boxes that you gave."""
        return Response({"kept": voting.undo(UUID(pk), user=caller(request))})


class SpanLabelViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[SpanLabel]):
    """Labels for spans of a recording. Where two overlap, the later one counts."""

    queryset = SpanLabel.objects.select_related("author")
    serializer_class = serializers.SpanLabelSerializer
    filterset_fields = ["recording"]
    min_role_to_write = Role.REVIEWER

    def perform_create(self, serializer: BaseSerializer[Any]) -> None:
        serializer.instance = editing.label_span(
            **serializer.validated_data, author=caller(self.request)
        )
