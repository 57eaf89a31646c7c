"""Changes how densely a surface is sampled."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.geometry import grid
from vg3d_ros.jit import compile_kernel

MERGE_VOXEL_SIZE = 0.015  # metres
MAX_INTERPOLATION_DISTANCE = 0.09  # metres between two points of one surface


@dataclass(frozen=True)
class ResampledCloud:
    xyz: np.ndarray
    rgb: np.ndarray | None
    nearest_indices: np.ndarray  # (N,) the resampled point that represents each input point


def resample_cloud(xyz: np.ndarray, rgb: np.ndarray | None, point_count: int) -> ResampledCloud:
    """Subsamples a dense cloud, or interpolates between the neighbours of a sparse one."""
    keys, nearest_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, MERGE_VOXEL_SIZE))
    merged = grid.compute_group_means(xyz if rgb is None else np.column_stack([xyz, rgb]), nearest_indices, len(keys))
    merged_xyz = merged[:, :3]
    rng = np.random.default_rng(0)
    if len(merged) > point_count:
        points = merged[np.sort(rng.permutation(len(merged))[:point_count])]
        nearest_indices = KDTree(points[:, :3]).query(merged_xyz)[1][nearest_indices]
    else:
        tree = KDTree(merged_xyz)
        neighbor_indices = tree.query(merged_xyz, range(2, 8), distance_upper_bound=MAX_INTERPOLATION_DISTANCE)[1]
        starts, ranks = np.nonzero(neighbor_indices < len(merged))
        ends = neighbor_indices[starts, ranks]
        edges = rng.permutation(len(starts))[: point_count - len(merged)]
        weights = rng.uniform(0.3, 0.7, (len(edges), 1)).astype(np.float32)
        points = np.concatenate([merged, weights * merged[starts[edges]] + (1 - weights) * merged[ends[edges]]])
    return ResampledCloud(np.ascontiguousarray(points[:, :3]), None if rgb is None else points[:, 3:], nearest_indices)


@compile_kernel()
def sample_farthest_points(xyz: np.ndarray, sample_count: int) -> np.ndarray:
    """Returns the (N,) mask of farthest-point sampling that starts from the first point."""
    is_sampled = np.zeros(len(xyz), np.bool_)
    squared_distances = np.full(len(xyz), np.inf)
    index = 0
    for _ in range(sample_count):
        is_sampled[index] = True
        squared_distances = np.minimum(squared_distances, ((xyz - xyz[index]) ** 2).sum(1))
        index = int(squared_distances.argmax())
    return is_sampled
