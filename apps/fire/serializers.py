from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from rest_framework import serializers

from apps.datasets.models import Dataset, DatasetKind
from apps.fire import selectors
from apps.fire.models import Decision, Run
from apps.fire.spot_checks import spot_check_error
from apps.registry.models import ModelVersion
from apps.registry.ready_model import READY
from apps.registry.serializers import ClassificationSerializer, TrainingSerializer
from ml.fire.recipe import FireMethod
from ml.fire.table import COLUMNS
from ml.labels import Hazard


class FireTrainingSerializer(TrainingSerializer):
    method = serializers.ChoiceField(list(map(str, FireMethod)), required=False)
    alpha = serializers.FloatField(required=False)
    missed_fire_rate = serializers.FloatField(required=False)
    false_alarm_rate = serializers.FloatField(required=False)
    confidence = serializers.FloatField(required=False)


class VersionOrReadyField(serializers.PrimaryKeyRelatedField[ModelVersion]):
    def to_internal_value(self, data: Any) -> Any:
        return None if data == READY else super().to_internal_value(data)


class FireClassificationSerializer(ClassificationSerializer):
    version = VersionOrReadyField(
        queryset=ModelVersion.objects.all(), help_text=f'A version\'s id, or "{READY}".'
    )


class ImageSetSerializer(serializers.Serializer[Any]):
    dataset = serializers.PrimaryKeyRelatedField(
        queryset=Dataset.objects.filter(kind=DatasetKind.IMAGES)
    )


class FireRunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = ["id", "version", "dataset", "job", "test_only", "created_at"]


class ScoredFireRunSerializer(FireRunSerializer):
    counts = serializers.SerializerMethodField()
    scores = serializers.SerializerMethodField(
        help_text="Scores on the images that have a label now."
    )
    smoke_scores = serializers.SerializerMethodField(
        help_text="The same for smoke, on the images that have a smoke label. Class 0 is smoke."
    )
    whole_set = serializers.SerializerMethodField(
        help_text=(
            "The `accuracy` on all the run's images, whether it is `estimated`, and `notes` on "
            "what was counted. The accuracy is null if the labels allow no fair estimate."
        )
    )
    audited_error = serializers.SerializerMethodField(
        help_text="The share of the spot-checked confident decisions that were wrong."
    )

    class Meta(FireRunSerializer.Meta):
        fields = [
            *FireRunSerializer.Meta.fields,
            "counts",
            "scores",
            "audited_error",
            "whole_set",
            "smoke_scores",
        ]

    def get_counts(self, run: Run) -> dict[str, int]:
        return selectors.DecisionCounts(run).counts()

    def get_audited_error(self, run: Run) -> dict[str, Any]:
        return spot_check_error(run)

    def get_whole_set(self, run: Run) -> dict[str, Any]:
        accuracy = selectors.DecisionCounts(run).accuracy()
        return {
            "accuracy": accuracy.whole_set,
            "estimated": bool(accuracy.estimate),
            "notes": list(filter(None, [accuracy.caveat, accuracy.scene_notice])),
        }

    def get_scores(self, run: Run) -> dict[str, Any]:
        evaluation = selectors.DecisionCounts(run).evaluation()
        return evaluation.summary() if evaluation else {}

    def get_smoke_scores(self, run: Run) -> dict[str, Any]:
        return selectors.smoke_scores(run) or {}


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    path = serializers.CharField(source="picture.path")
    offset_s = serializers.FloatField(source="picture.offset_s", allow_null=True)
    given_label = serializers.CharField(source="picture.label", allow_blank=True)
    given_smoke = serializers.BooleanField(source="picture.smoke", allow_null=True)
    spot_check = serializers.IntegerField(allow_null=True, read_only=True)
    tested_as = serializers.CharField(read_only=True)

    class Meta:
        model = Decision
        fields = ["picture", *COLUMNS]

    def to_representation(self, instance: Decision) -> dict[str, Any]:
        more = self._sample_columns(instance.run)(instance.picture_id, instance.picture.stored_id)
        return super().to_representation(instance) | more

    @cached_property
    def _sample_columns(self) -> Callable[[Run], Callable[[int, str], dict[str, Any]]]:
        return cache(selectors.sample_columns)  # one set of queries for a whole page


class EventQuery(serializers.Serializer[Any]):
    label = serializers.ChoiceField(list(map(str, Hazard)), default="fire")  # type: ignore[assignment]


class EventSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()
    frames = serializers.IntegerField()
    label = serializers.CharField(help_text="fire or smoke.")  # type: ignore[assignment]
