from django import forms

from apps.registry.forms import TrainingForm, VersionForm
from apps.registry.models import ModelKind
from ml.fire.recipe import FireMethod, FireRecipe


class FireTrainingForm(TrainingForm):
    method = forms.ChoiceField(choices=[(method.value, method.label) for method in FireMethod])
    missed_fire_rate = forms.FloatField(
        label="Share of fires that may be passed as clear", initial=FireRecipe.missed_fire_rate
    )
    false_alarm_rate = forms.FloatField(
        label="Share of other images that may be called fire", initial=FireRecipe.false_alarm_rate
    )
    confidence = forms.FloatField(
        label="Confidence in those two bounds", initial=FireRecipe.confidence
    )
    alpha = forms.FloatField(
        label="Alpha",
        initial=FireRecipe.alpha,
        help_text="The paper's threshold. It also stands in where a bound cannot be certified.",
    )


class ClassificationForm(VersionForm):
    kind = ModelKind.FIRE


class AlphaForm(forms.Form):
    alpha = forms.FloatField(min_value=0.5, max_value=1)
