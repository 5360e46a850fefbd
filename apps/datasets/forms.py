from typing import Any

from django import forms

from apps.datasets.models import CLASSES, CoalLog, PictureLabel
from apps.plant.forms import time_zone_choices
from ml.readers.log.options import DateOrder, DecimalMark

DETECT = ("", "Work it out from the file")


class TimesForm(forms.Form):
    time_zone = forms.ChoiceField(
        label="Time zone of the file",
        choices=time_zone_choices,
        help_text="It applies to time stamps that do not state their own zone.",
    )
    date_order = forms.ChoiceField(
        label="Dates",
        help_text="03/04/2025 is 3 April if the day comes first, or 4 March if the month does.",
        required=False,
        choices=[
            DETECT,
            (DateOrder.DAY_FIRST, "Day first"),
            (DateOrder.MONTH_FIRST, "Month first"),
        ],
    )


class LogForm(TimesForm):
    field_order = ["tag"]

    tag = forms.ChoiceField(
        label="Coal-rate tag",
        required=False,
        help_text="The tag or column that holds this burner's coal rate.",
    )
    decimal_mark = forms.ChoiceField(
        required=False,
        choices=[DETECT, (DecimalMark.POINT, "Point: 58.2"), (DecimalMark.COMMA, "Comma: 58,2")],
    )
    valid_low = forms.FloatField(
        label="Lowest plausible value", help_text="Lower values count as bad."
    )
    valid_high = forms.FloatField(
        label="Highest plausible value", help_text="Higher values count as bad."
    )
    hold_s = forms.FloatField(
        label="Longest that a value lasts (s)",
        required=False,
        min_value=1,
        help_text=(
            "After this long with no new value, the coal rate is unknown. The default is 10 "
            "minutes, or longer for a sparse log."
        ),
    )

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
    undo = forms.UUIDField(required=False)


class RulesForm(forms.Form):
    double_review = forms.BooleanField(label="A label needs two reviewers to agree", required=False)
    test_only = forms.BooleanField(
        label="Keep this set for testing, so that no model learns from it", required=False
    )
