"""Heat maps of the two networks' activations, overlaid on an image."""

from enum import StrEnum

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ml.fire.data.transforms import square, to_input
from ml.fire.model import ResNetModel

LONGER_SIDE = 512


class HeatMapKind(StrEnum):
    FIRST_HEAT = "first_heat"
    SECOND_HEAT = "second_heat"
    EARLY = "early"
    ENHANCED = "enhanced"


def heat_maps(model: ResNetModel, image: Image.Image) -> dict[HeatMapKind, Image.Image]:
    """Each network's Grad-CAM, and DualArchClassNet's mean activations at two depths."""
    inputs = to_input(square(image, model.preprocessing)[None], model.preprocessing)
    with torch.no_grad():
        resnet_map = model.first.features(inputs)
        early, enhanced = model.second.features(inputs, resnet_map)
    picture = image.copy()
    picture.thumbnail((LONGER_SIDE, LONGER_SIDE))
    resnet_map, enhanced = resnet_map.requires_grad_(), enhanced.requires_grad_()
    return {
        HeatMapKind.FIRST_HEAT: _overlay(
            _grad_cam(resnet_map, model.first.head(resnet_map)), picture, 0.55
        ),
        HeatMapKind.SECOND_HEAT: _overlay(
            _grad_cam(enhanced, model.second.head(enhanced)), picture, 0.55
        ),
        HeatMapKind.EARLY: _overlay(early.abs().mean(dim=1), picture, 1.0),
        HeatMapKind.ENHANCED: _overlay(enhanced.abs().mean(dim=1), picture, 1.0),
    }


def _grad_cam(features: torch.Tensor, log_odds: torch.Tensor) -> torch.Tensor:
    """Grad-CAM (Selvaraju et al., 2017) for the predicted class: (n, height, width)."""
    (gradient,) = torch.autograd.grad(log_odds.abs().sum(), features)
    return (gradient.mean(dim=(2, 3), keepdim=True) * features).sum(dim=1).relu()


def _overlay(heat: torch.Tensor, picture: Image.Image, opacity: float) -> Image.Image:
    grid: NDArray[np.float32] = heat[0].detach().cpu().numpy()
    levels = (255 * (grid - grid.min()) / (np.ptp(grid) + 1e-12)).astype(np.uint8)
    coloured = cv2.applyColorMap(cv2.resize(levels, picture.size), cv2.COLORMAP_VIRIDIS)
    grey = picture.convert("L").convert("RGB")
    return Image.blend(grey, Image.fromarray(coloured[..., ::-1]), opacity)
