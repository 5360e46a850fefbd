"""Base serializers for burner and fire training and classification."""

from typing import Any

from rest_framework import serializers

from apps.datasets.models import Dataset
from apps.registry.models import ModelVersion
from ml.schedule import Preset


class TrainingSerializer(serializers.Serializer[Any]):
    dataset = serializers.PrimaryKeyRelatedField(queryset=Dataset.objects.all())
    name = serializers.CharField(help_text="If a model has this name, it gets a new version.")
    preset = serializers.ChoiceField(list(map(str, Preset)), required=False)
    seed = serializers.IntegerField(required=False)


class ClassificationSerializer(serializers.Serializer[Any]):
    dataset = serializers.PrimaryKeyRelatedField(queryset=Dataset.objects.all())
    version = serializers.PrimaryKeyRelatedField(queryset=ModelVersion.objects.all())
