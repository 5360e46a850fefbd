import torch
from torch.nn import functional

from ml.burner.features.autoencoder import AutoEncoder, UpsampledConvolution


def test_the_auto_encoder_has_the_parameters_of_table_2():
    network = AutoEncoder(latent_size=1024)

    assert sum(weights.numel() for weights in network.parameters()) == 25_227_107


def test_the_decoders_shortcut_gives_what_upsampling_and_then_convolving_would():
    torch.manual_seed(0)
    layer, grid = UpsampledConvolution(4, 3), torch.rand(2, 4, 5, 6)

    doubled = functional.interpolate(grid, scale_factor=2)

    expected = functional.conv2d(doubled, layer.weight, layer.bias, padding=1)
    torch.testing.assert_close(layer(grid), expected)
