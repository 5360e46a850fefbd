"""The first stage: ResNet34 with a two-class head."""

from typing import Self

import torch
from torch import nn
from torchvision.models import resnet34

from ml.pretrained import RESNET34

CHANNELS, STRIDE = 512, 32
"""The last feature map's channels, and its stride in input pixels."""
LAYERS = 5
"""The stem, and four groups of residual blocks."""


class FirstStage(nn.Module):
    """Normalised images (n, 3, 224, 224) to the log odds of fire."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = resnet34(num_classes=2)
        self._frozen: list[nn.Module] = []

    @classmethod
    def from_imagenet(cls) -> Self:
        stage = cls()
        head = {f"fc.{name}": value for name, value in stage.resnet.fc.state_dict().items()}
        stage.resnet.load_state_dict(RESNET34.load() | head)
        return stage

    @property
    def _layers(self) -> list[nn.Module]:
        net = self.resnet
        stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool)
        return [stem, net.layer1, net.layer2, net.layer3, net.layer4]

    @staticmethod
    def layer_of(name: str) -> int:
        """Which layer holds the weight of this name: 0 is the stem, and LAYERS is the head."""
        module = name.split(".")[1]
        return int(module[-1]) if module.startswith("layer") else LAYERS if module == "fc" else 0

    def freeze(self, layers: int) -> None:
        """Freeze the weights and batch statistics of the first `layers`. The stem is one."""
        self._frozen = self._layers[:layers]
        for layer in self._frozen:
            layer.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def features(self, x: torch.Tensor, *, after: int = 0, until: int = LAYERS) -> torch.Tensor:
        """Run layers `after` up to `until`. By default all run, giving (n, 512, 7, 7)."""
        for layer in self._layers[after:until]:
            x = layer(x)
        return x

    def head(self, features: torch.Tensor) -> torch.Tensor:
        """Log odds (n,): their sigmoid is the softmax probability of fire."""
        logits: torch.Tensor = self.resnet.fc(features.mean(dim=(2, 3))).float()
        return logits[:, 1] - logits[:, 0]

    def class_activation_map(self, features: torch.Tensor) -> torch.Tensor:
        """(n, 7, 7): each location's contribution to the log odds of fire (Zhou et al., 2016)."""
        weights = self.resnet.fc.weight
        return torch.einsum("nchw,c->nhw", features, weights[1] - weights[0])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(images))
