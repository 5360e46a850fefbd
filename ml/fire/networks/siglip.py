"""SigLIP (Zhai et al., 2023): two towers that embed images and phrases in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor
from torch import nn
from torch.nn import functional

from ml.bundle import Arrays
from ml.device import Compute

SIDE, PATCH, WIDTH, HEADS, LAYERS = 224, 16, 768, 12, 12
GRID = SIDE // PATCH
VOCABULARY, PHRASE_TOKENS = 32_000, 64
EPS = 1e-6

NAMES = {
    "embeddings.position_embedding.weight": "positions",
    "embeddings.": "",
    "head.": "",
    "mlp.fc": "linear",
    "post_layernorm": "encoder.norm",
    "final_layer_norm": "encoder.norm",
    "layer_norm": "norm",
}
"""Parts of the published weights' names, and what they are called here."""


class ImageTower(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patch_embedding = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.positions = nn.Parameter(torch.empty(GRID * GRID, WIDTH))
        self.encoder = _encoder()
        self.probe = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.attention = nn.MultiheadAttention(WIDTH, HEADS)
        self.layernorm = nn.LayerNorm(WIDTH, EPS)
        self.linear1, self.linear2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    @staticmethod
    def published_weights(path: Path) -> Arrays:
        """In float16, which halves their size and is still finer than bfloat16."""
        return {name: each.half().numpy() for name, each in _read(path, "vision_model.").items()}

    @classmethod
    def from_weights(cls, weights: Arrays, compute: Compute) -> Self:
        dtype = torch.bfloat16 if compute.bfloat16 else torch.float32
        with torch.device("meta"):
            tower = cls()
        placed = {
            name: torch.from_numpy(each).to(compute.device, dtype) for name, each in weights.items()
        }
        tower.load_state_dict(placed, assign=True)
        return tower.requires_grad_(False).eval()

    def tokens(self, images: torch.Tensor, patches: torch.Tensor) -> torch.Tensor:
        """Encode some patches (n, k) of normalised images (n, 3, SIDE, SIDE), as (n, k, WIDTH)."""
        embedded = self.patch_embedding(images.to(self.positions.dtype)).flatten(2).mT
        chosen = (embedded + self.positions).take_along_dim(patches[..., None], dim=1)
        encoded: torch.Tensor = self.encoder(chosen)
        return encoded

    def pool(self, tokens: torch.Tensor) -> torch.Tensor:
        """Each image's embedding (n, WIDTH), of unit length."""
        # Given a transposed view, the attention would copy its weights once for every token.
        sequence = tokens.transpose(0, 1).contiguous()
        probes = self.probe.repeat(1, len(tokens), 1)
        pooled = self.attention(probes, sequence, sequence, need_weights=False)[0][0]
        hidden = functional.gelu(self.linear1(self.layernorm(pooled)))
        return functional.normalize((pooled + self.linear2(hidden)).float())


class TextTower(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.empty(PHRASE_TOKENS, WIDTH))
        self.encoder = _encoder()
        self.weight, self.bias = (
            nn.Parameter(torch.empty(WIDTH, WIDTH)),
            nn.Parameter(torch.empty(WIDTH)),
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        last = self.encoder(self.token_embedding(ids) + self.positions)[:, -1]
        return functional.normalize(functional.linear(last, self.weight, self.bias))


def embed_phrases(phrases: Sequence[str], weights: Path, vocabulary: Path) -> NDArray[np.float32]:
    """(n, WIDTH), of unit length. SigLIP expects lower case and no punctuation."""
    tokenizer = SentencePieceProcessor(model_file=str(vocabulary))
    ids = torch.full((len(phrases), PHRASE_TOKENS), tokenizer.eos_id())
    for row, tokens in zip(ids, tokenizer.encode(list(phrases)), strict=True):
        row[: len(tokens)] = torch.tensor(tokens)
    with torch.device("meta"):
        tower = TextTower()
    tower.load_state_dict(_read(weights, "text_model."), assign=True)
    with torch.inference_mode():
        return np.concatenate([tower.eval()(some).numpy() for some in torch.split(ids, 16)])


def _encoder() -> nn.TransformerEncoder:
    # SigLIP was trained with GELU's tanh approximation. The exact GELU differs from it by less than
    # bfloat16's rounding, and lets PyTorch run each layer as one fused kernel.
    layer = nn.TransformerEncoderLayer(
        WIDTH, HEADS, 4 * WIDTH, 0.0, "gelu", EPS, batch_first=True, norm_first=True
    )
    return nn.TransformerEncoder(
        layer, LAYERS, nn.LayerNorm(WIDTH, EPS), enable_nested_tensor=False
    )


def _read(path: Path, tower: str) -> dict[str, torch.Tensor]:
    """One tower's published weights, under this module's names."""
    weights = {}
    with safe_open(path, framework="pt") as file:
        for published in file.offset_keys():
            if published.startswith(tower):
                name = published.removeprefix(tower)
                for theirs, ours in NAMES.items():
                    name = name.replace(theirs, ours)
                weights[name] = file.get_tensor(published)
    for number in range(LAYERS):
        attention = f"encoder.layers.{number}.self_attn"
        for kind in ("weight", "bias"):
            parts = [weights.pop(f"{attention}.{role}_proj.{kind}") for role in "qkv"]
            weights[f"{attention}.in_proj_{kind}"] = torch.cat(parts)
    return weights
