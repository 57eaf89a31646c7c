"""spconv's gather-multiply-scatter on our kernel maps. Its own strided layers select other output voxels than ESS3D's.

Its CPU build gives wrong results with more than one thread, so only tests and benchmarks use that.
"""

import numpy as np
import torch
from spconv.core import ConvAlgo
from spconv.pytorch.functional import indice_conv
from torch import Tensor

from vg3d_ros.sparse.backends import reference
from vg3d_ros.sparse.voxels import KernelMap


def convolve_features(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    pairs = kernel_map.pairs
    if not len(pairs.sources):
        return reference.convolve_features(features, weights, kernel_map)
    cache_key = __name__, features.device
    if cache_key not in kernel_map.cache:
        pair_counts = np.diff(pairs.starts).astype(np.int32)
        padded_pairs = np.full((2, len(pair_counts), pair_counts.max()), -1, np.int32)
        padded_pairs[:, np.arange(pair_counts.max()) < pair_counts[:, None]] = pairs.sources, pairs.targets
        kernel_map.cache[cache_key] = [
            torch.as_tensor(array, device=features.device) for array in (padded_pairs, pair_counts)
        ]
    filters = weights.permute(2, 0, 1).contiguous()
    return indice_conv(features, filters, *kernel_map.cache[cache_key], pairs.target_count, ConvAlgo.Native)
