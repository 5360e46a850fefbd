"""A camera's reference and present views as pictures, cut and shaped alike for comparing."""

import io
from contextlib import suppress
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load

from apps.monitoring.models import AcceptedView, Camera, Reading
from apps.registry.models import ModelVersion
from ml.burner.view import View
from ml.readers.images import as_jpeg

Pixels = NDArray[np.uint8]
"""(SIDE, SIDE, 3): a model's region of the camera's picture, with its masks blacked out."""

LONGEST_SIDE = 480


class ViewPicture(StrEnum):
    PRESENT = "present"
    TRAINING = "training"
    ACCEPTED = "accepted"


def region_and_masks(camera: Camera) -> View:
    """Those of the camera's model."""
    version = camera.version
    return View.from_json(version.settings.get("view", {})) if version else View()


def training_picture(camera: Camera) -> Pixels | None:
    """None if the camera's model has no training view."""
    return _picture_in_bundle(camera.version) if camera.version else None


def jpeg_of(camera: Camera, which: ViewPicture) -> bytes | None:
    """The picture, stretched back to the shape that its region has in the camera's frame."""
    latest = Reading.objects.values_list("picture", flat=True).get(camera=camera)
    frame, view = Image.open(io.BytesIO(latest)) if latest else None, region_and_masks(camera)
    pixels = None
    if which is ViewPicture.TRAINING:
        pixels = training_picture(camera)
    elif which is ViewPicture.PRESENT and frame:
        pixels = view.apply(np.asarray(frame.convert("RGB").resize(view.scaled_size)))
    elif which is ViewPicture.ACCEPTED and (
        accepted := AcceptedView.objects.filter(camera=camera).first()
    ):
        pixels = load(bytes(accepted.arrays))["picture"]
        view = View.from_json(accepted.region_and_masks)
    if pixels is None:
        return None
    size = np.divide(frame.size if frame else view.scaled_size, view.scaled_size)
    width, height = np.ceil(size * LONGEST_SIDE / size.max()).astype(int).tolist()
    return as_jpeg(Image.fromarray(pixels).resize((width, height)))


def _picture_in_bundle(version: ModelVersion) -> Pixels | None:
    """It reads that one array, so that the web process never holds a model's weights."""
    with suppress(SafetensorError), safe_open(version.bundle.path, framework="numpy") as file:
        return np.asarray(file.get_tensor("view_reference/picture"))
    return None
