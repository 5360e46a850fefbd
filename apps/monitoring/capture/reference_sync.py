"""Keeping a running classifier's reference view the same as the one that engineers chose."""

import logging
from dataclasses import asdict

import numpy as np
from django.db import transaction
from safetensors.numpy import load, save

from apps.core import audit
from apps.core.models import Topic
from apps.monitoring.alarms import events
from apps.monitoring.capture.stream_classifiers import BurnerStreamClassifier
from apps.monitoring.models import AcceptedView, Camera, ViewRequest
from ml.burner.camera.view_reference import ViewReference

logger = logging.getLogger(__name__)


class ReferenceSync:
    """One camera's. Call it from the thread that classifies, because it changes the classifier."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._applied: tuple[BurnerStreamClassifier, int | None] | None = None
        """The classifier that was last given a reference, and the accepted view's id."""

    def update(self, classifier: BurnerStreamClassifier) -> None:
        """It never raises, since a fault here must not stop the flame from being classified."""
        try:
            ids = Camera.objects.filter(pk=self._camera.pk)
            accepted, request = ids.values_list("accepted_view", "view_request").first() or (
                None,
                None,
            )
            if request:
                accepted = self._accept(request, classifier) or accepted
            if self._applied != (classifier, accepted):
                self._apply(accepted, classifier)
        except Exception:
            logger.exception("The reference view of %s was not updated.", self._camera)

    def _apply(self, pk: int | None, classifier: BurnerStreamClassifier) -> None:
        accepted = AcceptedView.objects.filter(pk=pk).first() if pk else None
        self._applied = classifier, pk
        classifier.use_reference(None)  # this stays if the accepted view cannot be read
        if accepted and accepted.fits(classifier.view):
            classifier.use_reference(ViewReference.from_arrays(load(bytes(accepted.arrays))))

    def _accept(self, pk: int, classifier: BurnerStreamClassifier) -> int | None:
        """Store the present view, and return its id. With None, the request is not yet met."""
        request = ViewRequest.objects.select_related("camera", "by").filter(pk=pk).first()
        if request is None or request.has_expired or not (present := classifier.current_view()):
            return None
        arrays = save(
            {name: np.asarray(each, order="C") for name, each in present.arrays().items()}
        )
        with transaction.atomic():
            events.lock(request.camera)
            if not ViewRequest.objects.filter(pk=pk).delete()[0]:  # it was withdrawn meanwhile
                return None
            AcceptedView.objects.filter(camera=request.camera).delete()
            accepted = AcceptedView.objects.create(
                camera=request.camera,
                region_and_masks=asdict(classifier.view),
                arrays=arrays,
                by=request.by,
            )
            despite = f' The warning was: "{request.despite}"' if request.despite else ""
            text = f"Accepted the present view of {request.camera} as its reference.{despite}"
            audit.record(request.by, Topic.SETTING, text)
        return accepted.pk
