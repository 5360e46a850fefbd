import pytest
import torch
from torch import nn

from ml.fire.networks import blocks
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.recipe import OptionalBlocks


def count(network, kind):
    return sum(isinstance(module, kind) for module in network.modules())


def test_dualarchclassnet_has_the_parts_that_the_paper_names():
    network = DualArchClassNet()

    kinds = (blocks.DAB, blocks.ECA, blocks.CBAM, blocks.CoordConv, blocks.FRS)
    assert [count(network, kind) for kind in kinds] == [2 + 4, 1, 1, 1, 2]
    assert [tuple(m.weight.shape) for m in network.classifier if isinstance(m, nn.Linear)] == [
        (14, 28),
        (1, 14),
    ]


@pytest.mark.parametrize(
    "parts",
    [
        OptionalBlocks(),
        OptionalBlocks(cbam=False),
        OptionalBlocks(eca=False),
        OptionalBlocks(frs=False),
    ],
    ids=str,
)
def test_every_weight_and_resnets_map_affect_the_output(parts):
    torch.manual_seed(0)
    network, resnet_map = DualArchClassNet(parts), torch.rand(2, 512, 3, 3, requires_grad=True)

    network(torch.rand(2, 3, 96, 96), resnet_map).sum().backward()

    assert resnet_map.grad.abs().sum() > 0
    assert [name for name, weights in network.named_parameters() if not weights.grad.any()] == []
