"""The plain torch backend, for any device and dtype."""

import numpy as np
import torch
from torch import Tensor

from vg3d_ros.sparse.voxels import KernelMap


def convolve_features(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    pairs = kernel_map.pairs
    cache_key = __name__, features.device
    if cache_key not in kernel_map.cache:
        pair_counts = np.diff(pairs.starts).tolist()
        kernel_map.cache[cache_key] = [
            torch.as_tensor(indices, device=features.device).long().split(pair_counts)
            for indices in (pairs.sources, pairs.targets)
        ]
    output = features.new_zeros(pairs.target_count, weights.shape[2])
    for weight, sources, targets in zip(weights, *kernel_map.cache[cache_key], strict=True):
        output.index_add_(0, targets, features.index_select(0, sources) @ weight)
    return output
