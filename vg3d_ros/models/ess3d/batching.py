"""Between the voxels of a sparse batch and padded (B, M) tensors."""

import numpy as np
import torch
from torch import Tensor

from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.voxels import SparseTensor


def build_occupancy_mask(x: SparseTensor) -> Tensor:
    """Returns the (B, M) mask of the positions in a padded batch that hold a voxel."""
    counts = np.bincount(x.voxels.batch_indices)
    return torch.as_tensor(np.arange(counts.max()) < counts[:, None], device=x.features.device)


def pad_batch(values: Tensor, occupancy_mask: Tensor, fill_value: float = 0.0) -> Tensor:
    return values.new_full((*occupancy_mask.shape, *values.shape[1:]), fill_value).index_put((occupancy_mask,), values)


def select_topk_per_sample(scores: Tensor, occupancy_mask: Tensor, count: int) -> Tensor:
    """Returns the (N,) mask of each sample's `count` highest scores."""
    padded_scores = pad_batch(scores.detach(), occupancy_mask, -torch.inf)
    indices = padded_scores.topk(min(count, occupancy_mask.shape[1]), 1).indices
    return torch.zeros_like(occupancy_mask).scatter_(1, indices, True)[occupancy_mask]


def select_random_per_sample(x: SparseTensor, count: int) -> Tensor:
    return select_topk_per_sample(torch.rand(len(x.voxels)).to(x.features.device), build_occupancy_mask(x), count)


def append_sentence_features(x: SparseTensor, tokens: TokenFeatures) -> SparseTensor:
    """Concatenates each voxel's features with the first token of its sample's sentence."""
    batch_indices = torch.as_tensor(x.voxels.batch_indices, device=x.features.device)
    return x.with_features(torch.cat([x.features, tokens.features[:, 0].index_select(0, batch_indices)], 1))
