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
            "tags": "The recorded values of every burner and camera. A value's age counts from "
            "the time that it describes, not from when it was uploaded.",
            "clips": "Only the video is deleted. The alarm's record is kept, and so is a clip "
            "that has been labelled.",
            "deliveries": "The record of each alarm message that was sent, or that could not be "
            "sent.",
            "jobs": "A job that made a model or a run is kept for as long as that model or run "
            "exists.",
        }
