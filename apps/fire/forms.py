from typing import Any

from django import forms

from apps.registry.forms import PRESETS, TrainingForm, VersionForm
from apps.registry.models import ModelKind
from apps.registry.ready_model import UNPREPARED_LABEL, ready_version
from ml.fire.recipe import FireMethod, FireRecipe


class FireTrainingForm(TrainingForm):
    preset = forms.ChoiceField(
        label="Training",
        choices=PRESETS,
        initial=FireRecipe.preset.value,
        help_text="This sets how long the ResNet34 methods train. SigLIP does not use it.",
    )
    method = forms.ChoiceField(
        choices=[(method.value, method.label) for method in FireMethod],
        help_text="Keep the first method, unless you are repeating the paper's experiments.",
    )
    missed_fire_rate = forms.FloatField(
        label="Accepted missed-fire rate",
        initial=FireRecipe.missed_fire_rate,
        help_text="The share of fires that the first stage may decide are not fire. 0.01 means 1%.",
    )
    false_alarm_rate = forms.FloatField(
        label="Accepted false-alarm rate",
        initial=FireRecipe.false_alarm_rate,
        help_text="The share of images without fire that the first stage may decide are fire.",
    )
    confidence = forms.FloatField(
        label="Confidence in those two rates",
        initial=FireRecipe.confidence,
        help_text=(
            "How sure you want to be that they hold. A higher value needs more validation images."
        ),
    )
    alpha = forms.FloatField(
        label="Alpha",
        initial=FireRecipe.alpha,
        help_text=(
            "How sure the first stage must be to decide alone. It is used by the paper's method, "
            "and when there are too few validation images to guarantee a rate. SigLIP never goes "
            "below 0.97."
        ),
    )


class ClassificationForm(VersionForm):
    """Until the ready model is prepared, the empty choice stands for it."""

    kind = ModelKind.FIRE
    has_choices = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["version"]
        if ready_version() is None:
            field.required, field.empty_label = False, UNPREPARED_LABEL
            field.initial = self.versions.first()


class AlphaForm(forms.Form):
    alpha = forms.FloatField(min_value=0.5, max_value=1)
