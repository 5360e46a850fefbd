"""Frozen DINOv2-small (Oquab et al., 2023), whose features carry over to unfamiliar scenes."""

from typing import Self

import torch
from torch import nn
from torch.nn import functional

from ml.pretrained import DINOV2_SMALL

WIDTH, DEPTH, HEADS, PATCH = 384, 12, 6, 14
GRID = 224 // PATCH
PUBLISHED_GRID = 518 // PATCH


class Dino(nn.Module):
    """Normalised images (n, 3, 224, 224) to (n, 768): the class token, and the patches' mean."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.class_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, GRID * GRID, WIDTH))
        self.layers = nn.Sequential(*(_layer() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        patches = self.patches(images).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([self.class_token.expand(len(images), -1, -1), patches], dim=1)
        tokens = self.norm(self.layers(tokens))
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

    @classmethod
    def pretrained(cls) -> Self:
        """Fit the published weights into PyTorch's own transformer layers."""
        given = DINOV2_SMALL.load()
        positions = given["embeddings.position_embeddings"]
        grid = (
            positions[:, 1:].reshape(1, PUBLISHED_GRID, PUBLISHED_GRID, WIDTH).permute(0, 3, 1, 2)
        )
        grid = functional.interpolate(grid, size=GRID, mode="bicubic")
        weights = {
            "class_token": given["embeddings.cls_token"] + positions[:, :1],
            "positions": grid.flatten(2).transpose(1, 2),
        }
        for kind in ("weight", "bias"):
            weights[f"patches.{kind}"] = given[f"embeddings.patch_embeddings.projection.{kind}"]
            weights[f"norm.{kind}"] = given[f"layernorm.{kind}"]
            for number in range(DEPTH):
                layer = _layer_weights(given, f"encoder.layer.{number}", kind)
                weights |= {f"layers.{number}.{name}": value for name, value in layer.items()}
        network = cls()
        network.load_state_dict(weights)
        return network.eval()


def _layer() -> nn.TransformerEncoderLayer:
    return nn.TransformerEncoderLayer(
        WIDTH,
        HEADS,
        dim_feedforward=4 * WIDTH,
        dropout=0.0,
        activation="gelu",
        layer_norm_eps=1e-6,
        batch_first=True,
        norm_first=True,
    )


def _layer_weights(
    given: dict[str, torch.Tensor], layer: str, kind: str
) -> dict[str, torch.Tensor]:
    def part(name: str) -> torch.Tensor:
        return given[f"{layer}.{name}.{kind}"]

    def scaled(name: str, scale: str) -> torch.Tensor:
        # LayerScale follows a linear layer, so it folds into that layer's rows.
        factors = given[f"{layer}.{scale}.lambda1"]
        return part(name) * (factors[:, None] if kind == "weight" else factors)

    attention = [part(f"attention.attention.{role}") for role in ("query", "key", "value")]
    return {
        f"norm1.{kind}": part("norm1"),
        f"self_attn.in_proj_{kind}": torch.cat(attention),
        f"self_attn.out_proj.{kind}": scaled("attention.output.dense", "layer_scale1"),
        f"norm2.{kind}": part("norm2"),
        f"linear1.{kind}": part("mlp.fc1"),
        f"linear2.{kind}": scaled("mlp.fc2", "layer_scale2"),
    }
