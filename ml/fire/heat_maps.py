"""Heat maps of a model's evidence, overlaid on an image."""

from enum import StrEnum

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ml.feature_cache import FeatureCache
from ml.fire.data.transforms import square, to_input
from ml.fire.methods import FireModel
from ml.fire.model import ResNetModel
from ml.fire.siglip.model import Reading, SiglipModel
from ml.fire.siglip.scoring import score, with_probes
from ml.fire.siglip.sources import ImageSource

LONGER_SIDE = 512


class HeatMapKind(StrEnum):
    FIRST_HEAT = "first_heat"
    SECOND_HEAT = "second_heat"
    EARLY = "early"
    ENHANCED = "enhanced"
    FIRE = "fire"
    SMOKE = "smoke"


def heat_maps(model: FireModel, image: Image.Image) -> dict[HeatMapKind, Image.Image]:
    picture = image.copy()
    picture.thumbnail((LONGER_SIDE, LONGER_SIDE))
    if isinstance(model, SiglipModel):
        return _of_siglip(model, image, picture)
    return _of_resnet(model, image, picture)


def _of_siglip(
    model: SiglipModel, image: Image.Image, picture: Image.Image
) -> dict[HeatMapKind, Image.Image]:
    """The evidence for each hazard, from which its boxes are drawn."""
    source = ImageSource.in_memory(image, is_frame=False)
    (scores,) = score(model, [source], Reading.FULL, FeatureCache())
    if model.probes:
        scores = with_probes(model, source, scores, FeatureCache())
    return {
        HeatMapKind(hazard): _overlay(torch.from_numpy(heat)[None], picture, 0.55)
        for hazard, heat in scores.heat.items()
    }


def _of_resnet(
    model: ResNetModel, image: Image.Image, picture: Image.Image
) -> dict[HeatMapKind, Image.Image]:
    """Each network's Grad-CAM, and DualArchClassNet's mean activations at two depths."""
    inputs = to_input(square(image, model.preprocessing)[None], model.preprocessing)
    with torch.no_grad():
        resnet_map = model.first.features(inputs)
        early, enhanced = model.second.features(inputs, resnet_map)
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
