"""timm's transformer block, run on a CPU as one of PyTorch's fused kernels."""

from typing import Any

import torch
from timm.models.vision_transformer import Block


class FusedBlock(Block):
    """For blocks with no LayerScale.

    In bfloat16 the kernel is faster than the separate layers, and it rounds differently. Stored
    models were calibrated on its outputs, so their probabilities would shift without it.
    """

    def forward(self, x: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        if not x.is_cpu or torch.is_grad_enabled():
            return super().forward(x, *args, **kwargs)
        block: Any = self
        return torch._transformer_encoder_layer_fwd(
            x,
            embed_dim=x.shape[-1],
            num_heads=block.attn.num_heads,
            qkv_weight=block.attn.qkv.weight,
            qkv_bias=block.attn.qkv.bias,
            proj_weight=block.attn.proj.weight,
            proj_bias=block.attn.proj.bias,
            use_gelu=True,
            norm_first=True,
            eps=block.norm1.eps,
            norm_weight_1=block.norm1.weight,
            norm_bias_1=block.norm1.bias,
            norm_weight_2=block.norm2.weight,
            norm_bias_2=block.norm2.bias,
            ffn_weight_1=block.mlp.fc1.weight,
            ffn_bias_1=block.mlp.fc1.bias,
            ffn_weight_2=block.mlp.fc2.weight,
            ffn_bias_2=block.mlp.fc2.bias,
        )
