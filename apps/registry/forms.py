"""Base forms for burner and fire training and classification."""

from typing import Any

from django import forms

from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import LONGEST_NAME
from ml.schedule import Preset

PRESETS = [
    (Preset.QUICK.value, "Quick: a first look"),
    (Preset.STANDARD.value, "Standard: for real use"),
    (Preset.PAPER.value, "Paper: very long, for a GPU"),
]


class TrainingForm(forms.Form):
    """All fields but the first two are shown under "More settings"."""

    name = forms.CharField(
        label="Model name",
        max_length=LONGEST_NAME,
        help_text="If a model has this name, it gets a new version.",
    )
    preset = forms.ChoiceField(
        label="Training",
        choices=PRESETS,
        initial=Preset.STANDARD.value,
        help_text="This sets how long the training runs.",
    )
    seed = forms.IntegerField(
        initial=0,
        help_text="It fixes the random choices. Another seed gives a slightly different model.",
    )
    field_order = ["name", "preset", "method"]


class VersionForm(forms.Form):
    kind: ModelKind
    version = forms.ModelChoiceField(ModelVersion.objects.none(), label="Model", empty_label=None)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.versions = ModelVersion.objects.listed().filter(kind=self.kind)
        self.fields["version"].queryset = self.versions  # type: ignore[attr-defined]

    @property
    def has_choices(self) -> bool:
        return self.versions.exists()
