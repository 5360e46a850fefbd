from django import forms

from apps.registry.forms import TrainingForm, VersionForm
from apps.registry.models import ModelKind
from ml.fire.recipe import FireMethod, FireRecipe


class FireTrainingForm(TrainingForm):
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
            "and when there are too few validation images to guarantee a rate."
        ),
    )


class ClassificationForm(VersionForm):
    kind = ModelKind.FIRE


class AlphaForm(forms.Form):
    alpha = forms.FloatField(min_value=0.5, max_value=1)
