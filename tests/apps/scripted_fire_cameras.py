"""Fire cameras with the real stream classifier, whose model's decisions are given by the test."""

from unittest import mock

import numpy as np

from apps.monitoring import frames_and_clips
from apps.monitoring.alarms import raising
from apps.monitoring.capture import readings, stream_classifiers
from apps.monitoring.history.values import Origin
from apps.monitoring.models import Camera
from ml.readers.images import as_jpeg
from tests.apps.scripted_cameras import ScriptedCamera
from tests.samples import scene


class ScriptedFireCamera(ScriptedCamera):
    def __init__(self, name="Yard", **options):
        super().__init__(name, None, **options)
        self.classifier = stream_classifiers.FireStreamClassifier(None)
        self.image = scene(1, fire=True, size=(480, 360))

    def sees(self, *decisions, seconds=1, frozen=False):
        """Take a look every `seconds`, and return the kinds of alarm that are then active."""
        for decision in decisions:
            self.classifier.area = Camera.objects.get(pk=self.camera.pk).watched_area
            sample = stream_classifiers.Sample(0, self.image, np.asarray(self.image), frozen)
            with mock.patch.object(stream_classifiers, "classify_frame", return_value=decision):
                values = self.classifier.classify([sample] * seconds)
            values["origin"], values["version"] = Origin.LIVE, self.version.pk
            more = {"picture": as_jpeg(self.image), "places": self.classifier.places}
            for alarm in readings.record(self.camera.pk, self.second, values, owner="", **more):
                frame = self.version.pk, self.second, self.image, self.classifier.decision
                frames_and_clips.attach_frame(alarm, *frame)
            self.second += seconds
        return {alarm.kind for alarm in raising.active([self.camera])}
