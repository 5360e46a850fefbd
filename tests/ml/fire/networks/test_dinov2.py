import numpy as np
import torch
from torch import nn

from ml.fire.data.preprocessing import Preprocessing
from ml.fire.data.transforms import square, to_input
from ml.fire.networks.dinov2 import Dinov2
from tests.samples import scene


@torch.inference_mode()
def test_dinov2s_features_are_closer_for_similar_scenes(pretrained):
    images = [scene(0, fire=True), scene(1, fire=True), scene(0, fire=True).effect_spread(60)]

    features = nn.functional.normalize(
        Dinov2.pretrained(224)(
            to_input(
                np.stack([square(image, Preprocessing()) for image in images]), Preprocessing()
            ).cpu()
        )
    )

    assert features[0] @ features[1] > 0.7 > 0.4 > features[0] @ features[2]


def test_the_fused_blocks_give_what_timms_own_layers_give(pretrained):
    torch.manual_seed(0)
    network, images = Dinov2.pretrained(224), torch.randn(1, 3, 224, 224)

    with torch.no_grad():
        fused = network(images)

    torch.testing.assert_close(fused, network(images).detach(), atol=1e-3, rtol=0)
