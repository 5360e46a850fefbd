"""A view that an engineer accepted in place of the training view, and the request for one."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.monitoring.models.cameras import Camera
from ml.burner.view import View

REQUEST_LIFETIME = timedelta(seconds=30)
"""A request ends after this long, so that it never accepts a view that nobody has looked at."""


class AcceptedView(models.Model):
    """A camera's own reference view. It is used with every model that it fits."""

    camera = models.OneToOneField(Camera, models.CASCADE, related_name="accepted_view")
    region_and_masks = models.JSONField()
    """The `View` through which it was taken."""
    arrays = models.BinaryField()
    """The arrays of a `ViewReference`, in the safetensors format."""
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"The accepted view of {self.camera}"

    def fits(self, view: View) -> bool:
        return View.from_json(self.region_and_masks) == view


class ViewRequest(models.Model):
    """A request that the camera's monitor accept its present view. It is deleted when done."""

    camera = models.OneToOneField(Camera, models.CASCADE, related_name="view_request")
    despite = models.TextField(blank=True)
    """The warning that the engineer confirmed, for the audit trail."""
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Accept the present view of {self.camera}"

    @property
    def has_expired(self) -> bool:
        return timezone.now() - self.at > REQUEST_LIFETIME
