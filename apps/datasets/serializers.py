from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

from apps.datasets.labels.smoke_and_boxes import DrawnBox
from apps.datasets.models import (
    BoxLabel,
    CoalLog,
    Dataset,
    DatasetKind,
    Picture,
    PictureLabel,
    Recording,
    SkippedFile,
    SpanLabel,
    Upload,
)

MAX_BOXES = 1000


def ids(**limits: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1), **limits
    )


class RecordingSerializer(serializers.ModelSerializer[Recording]):
    class Meta:
        model = Recording
        fields = [
            "id",
            "name",
            "start",
            "start_in_future",
            "duration_s",
            "frames",
            "width",
            "height",
            "damaged",
        ]


class LogSerializer(serializers.ModelSerializer[CoalLog]):
    class Meta:
        model = CoalLog
        fields = ["id", "name", "tag", "tags", "settings", "summary", "problem", "table"]


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    page = serializers.CharField(source="get_absolute_url")
    recordings = RecordingSerializer(many=True)
    logs = LogSerializer(many=True)

    class Meta:
        model = Dataset
        fields = [
            "id",
            "kind",
            "name",
            "burner",
            "burner_confirmed",
            "simulated",
            "test_only",
            "double_review",
            "lag_s",
            "name_pattern",
            "name_encoding",
            "created_at",
            "import_job",
            "page",
            "recordings",
            "logs",
        ]


class NewDatasetSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(DatasetKind.choices)
    name = serializers.CharField(max_length=200, required=False, allow_blank=True)
    burner = serializers.CharField(required=False, help_text="For a campaign, the burner's name.")
    simulated = serializers.BooleanField(default=False)
    name_pattern = serializers.CharField(
        required=False, help_text="How its recorder writes the start time into a file's name."
    )
    name_encoding = serializers.CharField(
        max_length=40, required=False, help_text="The encoding of the names in its archives."
    )


class RulesSerializer(serializers.Serializer[Any]):
    test_only = serializers.BooleanField(
        required=False, help_text="Keep it for testing, so that no model learns from it."
    )
    double_review = serializers.BooleanField(
        required=False, help_text="For an image set: a label needs two reviewers to agree."
    )


class NamePatternSerializer(serializers.Serializer[Any]):
    pattern = serializers.CharField(allow_blank=True)
    dry_run = serializers.BooleanField(default=False, help_text="Only show the start times.")


class NamedStartSerializer(serializers.Serializer[Any]):
    recording = serializers.IntegerField(source="recording.pk")
    name = serializers.CharField(source="recording.name")
    start = serializers.DateTimeField(allow_null=True)
    fits = serializers.BooleanField(help_text="If it is false, the name is read as usual.")


class FileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(allow_empty_file=True)
    path = serializers.CharField(
        required=False, help_text="Its path within the set, such as train/fire/1.jpg."
    )


class UploadSerializer(serializers.ModelSerializer[Upload]):
    sha256 = serializers.CharField(source="stored_id")

    class Meta:
        model = Upload
        fields = ["id", "name", "size", "sha256"]


class SkippedSerializer(serializers.ModelSerializer[SkippedFile]):
    class Meta:
        model = SkippedFile
        fields = ["path", "reason"]


class PictureSerializer(serializers.ModelSerializer[Picture]):
    class Meta:
        model = Picture
        fields = ["id", "dataset", "path", "offset_s", "split", "label", "smoke", "disputed"]


class SmokeField(serializers.BooleanField):
    """A form that leaves this field out says nothing. Django REST framework would fill it in."""

    def get_value(self, dictionary: Any) -> Any:
        return super().get_value(dictionary) if self.field_name in dictionary else empty


class LabelSerializer(serializers.Serializer[Any]):
    label = serializers.ChoiceField(PictureLabel.choices, allow_blank=True, required=False)  # type: ignore[assignment]
    smoke = SmokeField(
        allow_null=True,
        required=False,
        help_text="Null removes the smoke label. If you leave it out, the label stays as it is.",
    )


class DrawnBoxSerializer(serializers.Serializer[Any]):
    """Its edges are fractions of the upright picture, from the top left corner."""

    label = serializers.ChoiceField(BoxLabel.choices)  # type: ignore[assignment]
    left = serializers.FloatField()
    top = serializers.FloatField()
    right = serializers.FloatField()
    bottom = serializers.FloatField()

    def validate(self, attrs: dict[str, Any]) -> DrawnBox:
        return DrawnBox(**attrs)


class BoxesSerializer(serializers.Serializer[Any]):
    boxes = serializers.ListField(child=DrawnBoxSerializer(), max_length=MAX_BOXES)


class SavedBoxesSerializer(BoxesSerializer):
    batch = serializers.UUIDField(help_text="DELETE `answers/{batch}/` undoes the change.")


class PictureBoxesSerializer(serializers.Serializer[Any]):
    picture = serializers.IntegerField()
    boxes = serializers.ListField(child=DrawnBoxSerializer(), max_length=MAX_BOXES)


class AnswerSerializer(LabelSerializer):
    pictures = ids(min_length=1, max_length=1000)
    drawings = PictureBoxesSerializer(
        many=True, required=False, help_text="New boxes for any of these pictures."
    )
    batch = serializers.UUIDField(
        required=False,
        help_text=(
            "A UUID of your choice. A request that is repeated with the same one counts once."
        ),
    )


class AnsweredSerializer(serializers.Serializer[Any]):
    batch = serializers.UUIDField()
    count = serializers.IntegerField(help_text="For how many images the answer was saved.")
    kept = serializers.IntegerField(
        help_text="For how many it was not, because a conflict is settled or waits for an engineer."
    )
    boxes_removed = serializers.IntegerField(help_text="How many boxes the answer ruled out.")
    pictures = PictureSerializer(many=True)


class UndoneSerializer(serializers.Serializer[Any]):
    kept = serializers.IntegerField(
        help_text=(
            "For how many images the answer was not undone, because they have been labelled again "
            "since, or because their reviewers disagreed."
        )
    )


class SpanLabelSerializer(serializers.ModelSerializer[SpanLabel]):
    author = serializers.StringRelatedField[Any](allow_null=True)

    class Meta:
        model = SpanLabel
        fields = ["id", "recording", "start_s", "end_s", "state", "source", "author", "created_at"]
        read_only_fields = ["source"]
