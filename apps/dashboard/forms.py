from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from apps.accounts.models import User
from apps.dashboard.models import Retention
from apps.plant.forms import SiteForm


class SetupForm(BaseUserCreationForm):  # type: ignore[type-arg]
    time_zone = SiteForm.base_fields["time_zone"]

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}


class RetentionForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Retention
        fields = ["tags", "clips", "deliveries", "jobs"]
        labels = {
            "tags": "Days to keep tags",
            "clips": "Days to keep alarm clips",
            "deliveries": "Days to keep delivery records",
            "jobs": "Days to keep finished jobs",
        }
        help_texts = {
            "tags": "The history of every burner and camera, counted from each second's own time.",
            "clips": "The alarm itself is kept, and so is a clip that has been labelled.",
            "deliveries": "The record of each message that was sent, or given up.",
            "jobs": "A job that made a model or a run is kept for as long as that is.",
        }
