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
        help_text="Recorders and logs seldom state a zone. New uploads are read in this one.",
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
        ]
        help_texts = {
            "unit": "A log in t/h, kg/s or kg/h is converted to this.",
            "semi_stable_from": "Below this coal rate the flame counts as unstable.",
            "stable_from": "From this coal rate up it counts as stable.",
            "plausible_from": "A pushed rate below this is bad. Left empty, it is minus 5% of the "
            "lowest stable rate.",
            "plausible_to": "A pushed rate above this is bad. Left empty, it is five times the "
            "lowest stable rate.",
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
            self.add_error("plausible_from", "A stopped feeder's rate, 0, must be plausible.")
        if high is not None and high <= given.get("stable_from", 0):
            self.add_error("plausible_to", "It must lie above the start of the stable band.")
        return given

    def save(self, commit: bool = True) -> Burner:
        name = self.cleaned_data["mill_name"]
        self.instance.mill = Mill.objects.get_or_create(name=name)[0] if name else None
        burner: Burner = super().save(commit)
        return burner
