"""A burner camera's reference view: which one is in use, and accepting the present view."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms import events
from apps.monitoring.history.values import NO_SIGNAL
from apps.monitoring.models import AcceptedView, Camera, Reading, ViewRequest
from apps.monitoring.view_pictures import region_and_masks, training_picture
from ml.burner.camera.view_condition import ViewCondition
from ml.errors import InputError
from ml.labels import State

DIRTY_WARNING = (
    "The view is dirty. If it becomes the reference, this dirt will no longer be reported, "
    "although it can still mislead the model. Clean the lens first."
)
NO_FLAME_WARNING = (
    "The flame is unstable or out. A reference should show a steady flame, so wait for one."
)


class ReferenceKind(StrEnum):
    TRAINING = "training"
    ACCEPTED = "accepted"


class RequestStatus(StrEnum):
    WAITING = "waiting"
    EXPIRED = "expired"


@dataclass(frozen=True, kw_only=True)
class ViewStatus:
    view: ViewCondition
    has_signal: bool
    has_training_view: bool
    accepted: AcceptedView | None
    accepted_fits: bool
    """False if the camera's model has another region or other masks than the accepted view."""
    request: RequestStatus | None
    warning: str
    """Why the present view would be a poor reference. It is empty if it would not."""

    @property
    def reference(self) -> ReferenceKind | None:
        if self.accepted_fits:
            return ReferenceKind.ACCEPTED
        return ReferenceKind.TRAINING if self.has_training_view else None


def status_of(camera: Camera) -> ViewStatus:
    _require_burner(camera)
    (value,) = Reading.objects.defer("picture").get(camera=camera).current
    accepted = AcceptedView.objects.filter(camera=camera).defer("arrays").first()
    warnings = {
        DIRTY_WARNING: value["view"] == ViewCondition.DIRTY,
        NO_FLAME_WARNING: value["state"] == State.UNSTABLE,
    }
    return ViewStatus(
        view=ViewCondition(value["view"]),
        has_signal=camera.enabled and bool(value["state"] != NO_SIGNAL),
        has_training_view=training_picture(camera) is not None,
        accepted=accepted,
        accepted_fits=accepted is not None and accepted.fits(region_and_masks(camera)),
        request=_request_status(camera),
        warning=" ".join(text for text, applies in warnings.items() if applies),
    )


def request_acceptance(camera: Camera, *, confirm: bool = False, user: User) -> None:
    """Ask the camera's monitor to take the present view as its reference.

    If the view would be a poor reference, the request is refused unless `confirm` is set.
    """
    status = status_of(camera)
    if not status.has_signal:
        raise InputError(f"{camera} has no signal, so there is no view to accept.")
    if status.warning and not confirm:
        raise InputError(f"{status.warning} To accept this view all the same, confirm it.")
    with transaction.atomic():
        events.lock(camera)
        ViewRequest.objects.filter(camera=camera).delete()
        ViewRequest.objects.create(camera=camera, by=user, despite=status.warning)


@transaction.atomic
def return_to_training_view(camera: Camera, *, user: User | None) -> None:
    """Forget the accepted view, and any request for one."""
    _require_burner(camera)
    events.lock(camera)
    ViewRequest.objects.filter(camera=camera).delete()
    if AcceptedView.objects.filter(camera=camera).delete()[0]:
        audit.record(user, Topic.SETTING, f"Discarded the accepted reference view of {camera}.")


def _request_status(camera: Camera) -> RequestStatus | None:
    if (request := ViewRequest.objects.filter(camera=camera).first()) is None:
        return None
    return RequestStatus.EXPIRED if request.has_expired else RequestStatus.WAITING


def _require_burner(camera: Camera) -> None:
    if camera.burner_id is None:
        raise InputError(f"{camera} watches for fire. Only a burner's camera has a reference view.")
