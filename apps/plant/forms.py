from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from apps.plant.models import Burner, Mill


@cache
def time_zone_choices() -> list[tuple[str, str]]:
    return [
        (name, name.replace("_", " ")) for name in sorted(available_timezones() - {"localtime"})
    ]


class SiteForm(forms.Form):
    time_zone = forms.ChoiceField(
        label="The site's time zone",
        choices=time_zone_choices,
        help_text="Video recorders and logs seldom state a time zone, so new uploads are read in "
        "this one. Pages also show times in it.",
    )


class BurnerForm(forms.ModelForm):  # type: ignore[type-arg]
    mill_name = forms.CharField(label="Mill", max_length=100, required=False)
    field_order = ["name", "mill_name"]

    class Meta:
        model = Burner
        fields = [
            "name",
            "unit",
            "semi_stable_from",
            "stable_from",
            "plausible_from",
            "plausible_to",
            "stability_threshold",
        ]
        help_texts = {
            "unit": "The unit of the four rates below. A log in t/h, kg/s or kg/h is converted to "
            "it.",
            "semi_stable_from": "Below this coal rate the flame counts as unstable.",
            "stable_from": "At this coal rate and above, the flame counts as stable.",
            "plausible_from": "A coal rate below this, sent through the API, is marked as bad. If "
            "you leave this empty, the limit is minus 5% of the lowest stable rate.",
            "plausible_to": "A coal rate above this, sent through the API, is marked as bad. If "
            "you leave this empty, the limit is five times the lowest stable rate.",
            "stability_threshold": "An alarm is raised when the stability index, which runs from "
            "0 to 100, stays below this number. Leave this empty for no such alarm.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["mill_name"] = self.instance.mill or ""

    def clean_name(self) -> str:
        name = str(self.cleaned_data["name"])
        if name != self.instance.name and Burner.objects.exclude(retired_at=None).filter(name=name):
            raise forms.ValidationError(
                "A retired burner has this name. To carry on under its tags, bring it back on the "
                "Plant page. To start afresh, rename it first."
            )
        return name

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        low, high = given.get("plausible_from"), given.get("plausible_to")
        if low is not None and low > 0:
            self.add_error(
                "plausible_from",
                "Enter 0 or less, because a stopped feeder's rate of 0 must count as plausible.",
            )
        if high is not None and high <= given.get("stable_from", 0):
            self.add_error("plausible_to", 'Enter a rate above the one in "Stable from".')
        return given

    def save(self, commit: bool = True) -> Burner:
        name = self.cleaned_data["mill_name"]
        self.instance.mill = Mill.objects.get_or_create(name=name)[0] if name else None
        burner: Burner = super().save(commit)
        return burner
