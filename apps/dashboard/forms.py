from django.contrib.auth.forms import BaseUserCreationForm

from apps.accounts.models import User
from apps.plant.forms import SiteForm


class SetupForm(BaseUserCreationForm):  # type: ignore[type-arg]
    time_zone = SiteForm.base_fields["time_zone"]

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}
