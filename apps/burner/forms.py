from typing import Any

from django import forms
from django.db.models import Exists, OuterRef

from apps.burner.models import StudyKind
from apps.burner.state_names import can_rename
from apps.datasets.models import Dataset, DatasetKind, Recording
from apps.registry.forms import TrainingForm, VersionForm
from apps.registry.models import ModelKind, ModelVersion
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.labels import FLAME_STATES, State

LAG_HELP = (
    "How long the flame takes to follow the coal-rate log, including any difference between the "
    "two clocks."
)


class BurnerTrainingForm(TrainingForm):
    method = forms.ChoiceField(
        choices=[(method.value, method.label) for method in BurnerMethod],
        help_text="Keep the first method, unless you are repeating the paper's experiments. "
        "Only it has a stability index, and it can learn from steady running alone.",
    )
    lag_s = forms.IntegerField(
        label="Lag behind the log (s)",
        required=False,
        help_text=f"{LAG_HELP} Leave it empty to have it estimated.",
    )
    window_s = forms.IntegerField(
        label="Averaging window (s)",
        initial=BurnerRecipe.window_s,
        help_text="A longer window gives steadier states, but reacts later.",
    )
    mixtures = forms.IntegerField(
        label="Gaussians for each state",
        initial=BurnerRecipe.mixtures,
        help_text="Raise it if one state can look several different ways. The default method "
        "does not use it.",
    )
    latent_size = forms.IntegerField(
        initial=BurnerRecipe.latent_size,
        help_text="How many numbers the auto-encoder reduces each picture to. Only the methods "
        "marked CAE have one.",
    )


class OtherCampaignsForm(forms.Form):
    other_datasets = forms.ModelMultipleChoiceField(
        Dataset.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(data)
        others = Dataset.objects.filter(
            Exists(Recording.objects.filter(dataset=OuterRef("pk"))),
            burner=dataset.burner,
            test_only=False,
        )
        self.fields["other_datasets"].queryset = others.exclude(pk=dataset.pk)  # type: ignore[attr-defined]


class ClassificationForm(VersionForm):
    kind = ModelKind.BURNER
    hindsight = forms.BooleanField(
        label="Decide in hindsight, using later seconds too", required=False
    )


class StudyForm(forms.Form):
    kind = forms.ChoiceField(label="Study", choices=StudyKind.choices)
    test_dataset = forms.ModelChoiceField(
        Dataset.objects.filter(kind=DatasetKind.CAMPAIGN),
        label="Test campaign",
        required=False,
        empty_label="None",
        help_text="Only the comparison of methods uses it. Choose another day of the same burner.",
    )
    preset = TrainingForm.base_fields["preset"]


class LagForm(forms.Form):
    lag_s = forms.IntegerField(label="Lag behind the log (s)", required=False, help_text=LAG_HELP)


class NamesForm(forms.Form):
    """A name for each of a model's hidden states. It has no fields if they cannot be renamed."""

    def __init__(self, version: ModelVersion, data: Any = None) -> None:
        super().__init__(data)
        for number, name in enumerate(version.details["names"] if can_rename(version) else ()):
            self.fields[f"state_{number}"] = forms.TypedChoiceField(
                label="These frames show",
                choices=[(state.value, state.label) for state in FLAME_STATES],
                coerce=lambda value: State(int(value)),
                initial=name,
            )
