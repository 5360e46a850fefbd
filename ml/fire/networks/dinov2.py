"""Frozen DINOv2-small (Oquab et al., 2023), whose features generalise well to new scenes."""

from typing import Self

import torch
from torch import nn

from ml.pretrained import DINOV2_SMALL

WIDTH = 384

BLOCK_NAMES = {
    "norm1": "norm1",
    "norm2": "norm2",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
    "attn.proj": "attention.output.dense",
}
"""timm's name for each layer of a block, and its name in the published weights."""
LAYER_SCALES = {"attn.proj": "layer_scale1", "mlp.fc2": "layer_scale2"}


class Dinov2(nn.Module):
    """Normalised images (n, 3, side, side) to (n, 768): the class token, and the patches' mean."""

    def __init__(self, side: int) -> None:
        # timm is slow to import, and the paper's method does without it.
        from timm.models.vision_transformer import vit_small_patch14_dinov2

        from ml.fire.networks.fused_block import FusedBlock

        super().__init__()
        self.vit = vit_small_patch14_dinov2(
            img_size=side, init_values=None, weight_init="skip", block_fn=FusedBlock
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        tokens = self.vit.forward_features(images)
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

    def patches(self, images: torch.Tensor) -> torch.Tensor:
        """(n, patches, WIDTH), row by row."""
        tokens: torch.Tensor = self.vit.forward_features(images)
        return tokens[:, 1:]

    @classmethod
    def pretrained(cls, side: int) -> Self:
        from timm.layers.pos_embed import resample_abs_pos_embed

        network, published = cls(side), DINOV2_SMALL.load()
        positions, grid = (
            published["embeddings.position_embeddings"],
            network.vit.patch_embed.grid_size,
        )
        weights = {
            "cls_token": published["embeddings.cls_token"],
            "pos_embed": resample_abs_pos_embed(positions, list(grid), antialias=False),
        }
        for kind in ("weight", "bias"):
            weights[f"patch_embed.proj.{kind}"] = published[
                f"embeddings.patch_embeddings.projection.{kind}"
            ]
            weights[f"norm.{kind}"] = published[f"layernorm.{kind}"]
            for number in range(len(network.vit.blocks)):
                for name, value in _block(published, f"encoder.layer.{number}", kind).items():
                    weights[f"blocks.{number}.{name}.{kind}"] = value
        network.vit.load_state_dict(weights)
        return network.eval()


def _block(published: dict[str, torch.Tensor], block: str, kind: str) -> dict[str, torch.Tensor]:
    """One block's weights or biases, under timm's names."""
    layers = {ours: published[f"{block}.{theirs}.{kind}"] for ours, theirs in BLOCK_NAMES.items()}
    roles = ("query", "key", "value")
    layers["attn.qkv"] = torch.cat(
        [published[f"{block}.attention.attention.{role}.{kind}"] for role in roles]
    )
    # Each LayerScale follows a linear layer. Folded into that layer's rows, it costs no time.
    for name, scale in LAYER_SCALES.items():
        factors = published[f"{block}.{scale}.lambda1"]
        layers[name] = layers[name] * (factors[:, None] if kind == "weight" else factors)
    return layers
