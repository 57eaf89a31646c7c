"""Instance candidates by local normalised non-maximum suppression (LN-NMS)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from vg3d_ros.jit import compile_kernel
from vg3d_ros.models.concretenet.config import SegmenterConfig

MAX_MEMBER_COUNT = 2000  # points in a candidate's support, and in its context


@dataclass(frozen=True)
class ForegroundPoints:
    """The M points of a batch that are not wall, floor or ceiling, in batch order."""

    indices: Tensor  # (M,) among all points
    features: Tensor  # (M, C)
    votes: Tensor  # (M, 3) predicted centroids
    heatmap_logits: Tensor  # (M,)
    classes: Tensor  # (M,)
    batch_indices: Tensor  # (M,)


@dataclass(frozen=True)
class Candidates:
    seeds: Tensor  # (K,) indices of foreground points, by descending heatmap value within each sample
    batch_indices: Tensor  # (K,)
    support_sizes: Tensor  # (K,)
    descriptors: Tensor  # (K, 2 E + 3): the mean kernel features of the support and of the context, and the seed's vote


def find_candidates(
    foreground: ForegroundPoints, positions: Tensor, heatmap: Tensor, kernel_features: Tensor, config: SegmenterConfig
) -> Candidates:
    """Runs LN-NMS at the (M, 3) `positions`, on each sample of the batch."""
    sample_results = []
    start = 0
    for count in filter(None, foreground.batch_indices.bincount().tolist()):
        axes, sample_heatmap, classes = (
            values[start : start + count].detach().t().cpu().contiguous().numpy()
            for values in (positions, heatmap, foreground.classes)
        )
        sample_seeds, sample_members, sample_sizes = run_ln_nms(
            axes, sample_heatmap, classes, config.radius, config.max_candidates
        )
        sample_results.append((sample_seeds + start, sample_members + start, sample_sizes))
        start += count
    seeds, members, sizes = (
        torch.as_tensor(np.concatenate(arrays), device=kernel_features.device)
        for arrays in zip(*sample_results, strict=True)
    )
    bag_starts = sizes.flatten().cumsum(0) - sizes.flatten()
    support, context = embedding_bag(members, kernel_features, bag_starts, mode="mean").unflatten(0, (-1, 2)).unbind(1)
    context = torch.where(sizes[:, 1:] > 0, context, kernel_features.detach().mean(0))
    descriptors = torch.cat([support, context, foreground.votes[seeds]], 1)
    return Candidates(seeds, foreground.batch_indices[seeds], sizes[:, 0], descriptors)


@compile_kernel()
def run_ln_nms(
    axes: np.ndarray, heatmap: np.ndarray, classes: np.ndarray, radius: float, max_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For (3, N) positions, returns the K seeds, the indices of each one's support then context, and (K, 2) sizes."""
    seeds = np.empty(max_count, np.int64)
    sizes = np.zeros((max_count, 2), np.int64)
    members = np.empty(2 * max_count * MAX_MEMBER_COUNT, np.int64)
    seed_count = member_count = 0
    is_suppressed = (heatmap < 1e-6) & (heatmap.min() == 0)
    squared_distances = np.empty_like(axes[0])
    index_buffer = np.empty(len(heatmap), np.int64)
    for seed in np.argsort(-heatmap, kind="mergesort"):
        if is_suppressed[seed]:
            continue
        neighbors = index_buffer[: _find_neighbors(axes, seed, 4 * radius**2, squared_distances, index_buffer)]
        is_close = squared_distances[neighbors] < radius**2
        is_same_class = classes[neighbors] == classes[seed]
        is_suppressed[neighbors[is_close]] = True
        support = neighbors[is_close & is_same_class][:MAX_MEMBER_COUNT]
        context = neighbors[~is_same_class][:MAX_MEMBER_COUNT]
        if heatmap[seed] >= heatmap[support].max() / 2:
            for column, indices in enumerate((support, context)):
                members[member_count : member_count + len(indices)] = indices
                sizes[seed_count, column] = len(indices)
                member_count += len(indices)
            seeds[seed_count] = seed
            seed_count += 1
            if seed_count == max_count:
                break
    return seeds[:seed_count], members[:member_count], sizes[:seed_count]


@compile_kernel()
def _find_neighbors(
    axes: np.ndarray, seed: int, squared_radius: float, squared_distances: np.ndarray, indices: np.ndarray
) -> int:
    """Fills in `squared_distances` from the seed and the `indices` within the radius, and returns their count."""
    xs, ys, zs = axes[0], axes[1], axes[2]
    x, y, z = xs[seed], ys[seed], zs[seed]
    for index in range(len(squared_distances)):  # a separate loop, so that it vectorises
        squared_distances[index] = (xs[index] - x) ** 2 + (ys[index] - y) ** 2 + (zs[index] - z) ** 2
    count = 0
    for index in range(len(squared_distances)):
        if squared_distances[index] < squared_radius:
            indices[count] = index
            count += 1
    return count
