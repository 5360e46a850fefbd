from datetime import datetime
from typing import Any

from rest_framework import serializers

from apps.burner.models import Episode, Run
from apps.burner.second_rows import time_of
from apps.datasets.models import Dataset
from apps.registry.serializers import ClassificationSerializer, TrainingSerializer
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.labels import State


class BurnerTrainingSerializer(TrainingSerializer):
    method = serializers.ChoiceField(
        list(map(str, BurnerMethod)),
        required=False,
        help_text=f"By default, {BurnerRecipe.method}.",
    )
    other_datasets = serializers.PrimaryKeyRelatedField(
        queryset=Dataset.objects.all(),
        many=True,
        required=False,
        help_text="More campaigns to learn from. Each has its own log and lag.",
    )
    lag_s = serializers.IntegerField(
        required=False,
        help_text="Seconds by which the flame follows the log. By default, it is estimated.",
    )
    window_s = serializers.IntegerField(required=False)
    mixtures = serializers.IntegerField(required=False, help_text="The robust method ignores it.")
    latent_size = serializers.IntegerField(
        required=False, help_text="Only the methods with an auto-encoder use it."
    )


class BurnerClassificationSerializer(ClassificationSerializer):
    hindsight = serializers.BooleanField(default=False)
    lag_s = serializers.IntegerField(
        required=False,
        help_text="Seconds by which the flame follows the log. By default, the campaign's lag, "
        "or else the model's.",
    )
    window_s = serializers.IntegerField(
        required=False,
        help_text="Seconds to average into one observation. By default, the model's own window.",
    )


class LagSerializer(serializers.Serializer[Any]):
    lag_s = serializers.IntegerField(allow_null=True, help_text="Null leaves it to each model.")


class BurnerRunSerializer(serializers.ModelSerializer[Run]):
    scoring_job = serializers.IntegerField(
        source="scoring_job.pk",
        default=None,
        allow_null=True,
        help_text="While this job brings a long timeline's scores up to date, they are empty.",
    )

    class Meta:
        model = Run
        fields = [
            "id",
            "version",
            "dataset",
            "job",
            "created_at",
            "decoding",
            "window_s",
            "lag_s",
            "bands",
            "seconds",
            "trained_on_s",
            "scores",
            "scoring_job",
            "publication_note",
        ]


class SecondSerializer(serializers.Serializer[Any]):
    """One second of a timeline."""

    time = serializers.DateTimeField(allow_null=True)
    source = serializers.CharField()  # type: ignore[assignment]
    offset_s = serializers.IntegerField()
    state = serializers.ChoiceField([state.slug for state in State])
    p_stable = serializers.FloatField(allow_null=True)
    p_semi_stable = serializers.FloatField(allow_null=True)
    p_unstable = serializers.FloatField(allow_null=True)
    quality = serializers.ChoiceField(["good", "uncertain", "bad"])
    reason = serializers.CharField(allow_blank=True)
    flicker = serializers.FloatField(allow_null=True)
    frequency_hz = serializers.FloatField(allow_null=True)
    coal_rate = serializers.FloatField(allow_null=True)
    log_state = serializers.CharField(allow_null=True)
    decoding = serializers.CharField()
    given_state = serializers.CharField(allow_null=True)
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    label_without_lag = serializers.CharField(allow_null=True)
    trained_on = serializers.BooleanField()
    stability = serializers.IntegerField(
        allow_null=True,
        help_text="From 0 to 100. Null with no signal, or if the model has no stability index.",
    )
    causes = serializers.CharField(
        allow_blank=True, help_text='Why the stability is low, such as "dimmer, lifted".'
    )
    view = serializers.ChoiceField(
        [condition.slug for condition in ViewCondition if condition.slug],
        allow_null=True,
        help_text="Null with no picture, or if the model has no reference view.",
    )
    firing = serializers.BooleanField(
        allow_null=True, help_text="False while the burner was off. Null where that is not known."
    )


class EpisodeSerializer(serializers.ModelSerializer[Episode]):
    state = serializers.SerializerMethodField()
    start = serializers.SerializerMethodField()
    end = serializers.SerializerMethodField()

    class Meta:
        model = Episode
        fields = ["state", "start", "end", "recording", "start_s", "end_s"]

    def get_state(self, episode: Episode) -> str:
        return State(episode.state).slug

    def get_start(self, episode: Episode) -> datetime | None:
        return time_of(episode.recording, episode.start_s)

    def get_end(self, episode: Episode) -> datetime | None:
        return time_of(episode.recording, episode.end_s)
