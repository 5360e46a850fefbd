"""A network's weights as the plain arrays that a bundle holds."""

import hashlib

import numpy as np
import torch
from torch import nn

from ml.bundle import Arrays
from ml.device import Compute, Network
from ml.feature_cache import FeatureCache


def export_weights(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def restore_weights(network: Network, arrays: Arrays) -> Network:
    """The network with these weights, on the device and ready to predict."""
    network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return Compute.detect().place(network).eval()


def digest(arrays: Arrays) -> str:
    """A SHA-256 hash of the values, independent of their memory layout."""
    summed = hashlib.sha256()
    for name in sorted(arrays):
        summed.update(np.ascontiguousarray(arrays[name]).data)
    return summed.hexdigest()


def cache_for_weights(network: nn.Module, feature_cache: FeatureCache) -> FeatureCache:
    """The cache keyed by the network's weights. They are hashed only if caching is enabled."""
    return (
        feature_cache.keyed_by(digest(export_weights(network)))
        if feature_cache.folder
        else feature_cache
    )
