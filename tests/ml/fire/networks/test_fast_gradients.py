import pytest
import torch
from torch import nn

from ml.fire.networks.fast_gradients import DepthwiseAsymmetricConv, PReLU


@pytest.mark.parametrize(
    "make",
    [
        lambda: PReLU(4),
        lambda: DepthwiseAsymmetricConv(4, 0, 2),
        lambda: DepthwiseAsymmetricConv(4, 1, 8),
    ],
)
def test_the_faster_gradients_are_pytorchs_own(make):
    torch.manual_seed(0)
    layer, x = make(), torch.randn(2, 4, 7, 9, requires_grad=True)
    nn.init.normal_(layer.weight)
    plain = type(layer).__bases__[0].forward

    ours, theirs = (
        torch.autograd.grad(made.sin().sum(), (x, layer.weight))
        for made in (layer(x), plain(layer, x))
    )

    torch.testing.assert_close(ours, theirs)
