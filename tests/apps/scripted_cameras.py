"""Cameras whose seconds are written by the test, as a monitor would write them."""

import time

import numpy as np

from apps.monitoring.alarms import raising
from apps.monitoring.capture import readings
from apps.monitoring.history.values import Origin, from_predictions
from apps.monitoring.models import Camera, Reading
from apps.monitoring.services import save_camera
from apps.plant.services import get_or_create_burner
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.states.reasons import Reason
from tests.apps.burner_runs import add_burner_run, campaign_of, predictions_of

LETTERS = ".su-"
"""In order: stable, semi-stable, unstable, no signal. For fire: none, possible, fire, no signal."""


def live_values(states, version=0, *, stability=np.nan, causes=0, view=ViewCondition.UNKNOWN):
    predictions = predictions_of(states)
    predictions["stability"], predictions["causes"], predictions["view"] = stability, causes, view
    predictions["reason"][predictions["state"] == 3] = Reason.MISSING
    values = from_predictions(predictions)
    values["origin"], values["version"] = Origin.LIVE, version
    return values


class ScriptedCamera:
    def __init__(self, name="North", burner="F3", *, ago_s=3000):
        version = add_burner_run(campaign_of(1), [0], [0]).version
        camera = Camera(name=name, burner=burner and get_or_create_burner(burner), pinned=version)
        camera.address = "rtsp://127.0.0.1:9/"
        self.camera, self.second = save_camera(camera, user=None), int(time.time()) - ago_s
        self.version = version
        Reading.objects.filter(camera=camera).update(second=self.second - 1)

    def shows(self, letters, **fields):
        """Record a second for each letter, and return the kinds of alarm that are then active."""
        values = live_values(list(map(LETTERS.index, letters)), self.version.pk, **fields)
        values["origin"] = Camera.objects.get(pk=self.camera.pk).origin
        readings.record(self.camera.pk, self.second, values, owner="")
        self.second += len(letters)
        return {alarm.kind for alarm in raising.active([self.camera])}
