from django import forms

from apps.operations.models import Retention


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
