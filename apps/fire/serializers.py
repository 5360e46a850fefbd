from typing import Any

from rest_framework import serializers

from apps.fire import selectors
from apps.fire.models import Decision, Run
from apps.fire.review import queue
from apps.registry.serializers import TrainingSerializer
from ml.fire.recipe import FireMethod
from ml.fire.table import COLUMNS


class FireTrainingSerializer(TrainingSerializer):
    method = serializers.ChoiceField(list(map(str, FireMethod)), required=False)
    alpha = serializers.FloatField(required=False)
    missed_fire_rate = serializers.FloatField(required=False)
    false_alarm_rate = serializers.FloatField(required=False)
    confidence = serializers.FloatField(required=False)


class FireRunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = ["id", "version", "dataset", "job", "test_only", "created_at"]


class ScoredFireRunSerializer(FireRunSerializer):
    counts = serializers.SerializerMethodField()
    scores = serializers.SerializerMethodField(help_text="Scores against the current labels.")
    audited_error = serializers.SerializerMethodField(
        help_text="The share of the spot-checked confident decisions that were wrong."
    )

    class Meta(FireRunSerializer.Meta):
        fields = [*FireRunSerializer.Meta.fields, "counts", "scores", "audited_error"]

    def get_counts(self, run: Run) -> dict[str, int]:
        return selectors.DecisionCounts(run).counts()

    def get_audited_error(self, run: Run) -> dict[str, Any]:
        return queue.spot_check_error(run)

    def get_scores(self, run: Run) -> dict[str, Any]:
        evaluation = selectors.DecisionCounts(run).evaluation()
        return evaluation.summary() if evaluation else {}


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    path = serializers.CharField(source="picture.path")
    offset_s = serializers.FloatField(source="picture.offset_s", allow_null=True)
    given_label = serializers.CharField(source="picture.label", allow_blank=True)

    class Meta:
        model = Decision
        fields = ["picture", *COLUMNS, "trained_on"]


class EventSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    start_s = serializers.FloatField()
    end_s = serializers.FloatField()
    frames = serializers.IntegerField()
