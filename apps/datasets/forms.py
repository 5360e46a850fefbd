from typing import Any

from django import forms

from apps.datasets.models import CLASSES, CoalLog, PictureLabel
from apps.plant.forms import time_zone_choices
from ml.readers.log.options import DateOrder, DecimalMark

AS_FOUND = ("", "Work it out from the file")


class LogForm(forms.Form):
    tag = forms.ChoiceField(label="Coal-rate tag")
    time_zone = forms.ChoiceField(label="Its time zone", choices=time_zone_choices)
    date_order = forms.ChoiceField(
        label="Dates",
        required=False,
        choices=[
            AS_FOUND,
            (DateOrder.DAY_FIRST, "Day first"),
            (DateOrder.MONTH_FIRST, "Month first"),
        ],
    )
    decimal_mark = forms.ChoiceField(
        required=False,
        choices=[AS_FOUND, (DecimalMark.POINT, "Point: 58.2"), (DecimalMark.COMMA, "Comma: 58,2")],
    )
    valid_low = forms.FloatField(label="Lowest plausible value")
    valid_high = forms.FloatField(label="Highest plausible value")
    hold_s = forms.FloatField(label="Hold a value for at most (s)", required=False, min_value=1)
    bad_codes = forms.CharField(label="Quality codes that mean bad", required=False)

    def __init__(self, log: CoalLog, data: Any = None) -> None:
        super().__init__(data, initial={"tag": log.tag, **log.settings}, auto_id=f"log{log.pk}_%s")
        tags = [("", "Choose a tag"), *((tag, tag) for tag in log.tags)]
        self.fields["tag"].choices = tags  # type: ignore[attr-defined]


class RecordingForm(forms.Form):
    start = forms.DateTimeField(required=False)
    frame_rate = forms.FloatField(required=False, min_value=0.01, max_value=1000)


class FolderForm(forms.Form):
    folder = forms.CharField(required=False, strip=False)
    label = forms.ChoiceField(choices=[(label, label.label) for label in CLASSES])


class LabelForm(forms.Form):
    label = forms.ChoiceField(choices=PictureLabel.choices, required=False)


class RulesForm(forms.Form):
    double_review = forms.BooleanField(label="A label needs two reviewers to agree", required=False)
    test_only = forms.BooleanField(
        label="Keep it for testing: no model learns from it", required=False
    )
