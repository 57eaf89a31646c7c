"""Finds the mirror image that a glossy floor adds to a scan."""

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.preprocessing.coarse_grid import CoarseVoxelGrid, group_into_columns

MIN_DEPTH = 0.12  # metres below the mirror plane
MATCH_VOXEL_SIZE = 0.2  # metres
MIN_MATCHED_FRACTION = 0.8
MIN_MATCHED_VOXEL_COUNT = 100
MIN_POINT_RATIO = 0.002  # reflected points to real ones
MAX_POINT_RATIO = 0.6


def find_reflected_voxels(voxels: CoarseVoxelGrid, plane_heights: list[float]) -> np.ndarray:
    """Returns the (V,) mask of voxels under one of the horizontal planes that are a sparser copy of those above it."""
    centroids = voxels.centroids
    point_counts = voxels.point_counts
    for plane_height in plane_heights:
        heights = centroids[:, 2] - plane_height
        is_above = heights > MIN_DEPTH
        is_below = heights < -MIN_DEPTH
        if not MIN_POINT_RATIO < point_counts[is_below].sum() / (point_counts[is_above].sum() + 1) < MAX_POINT_RATIO:
            continue
        column_indices = group_into_columns(centroids, MATCH_VOXEL_SIZE)[1]
        is_below &= np.isin(column_indices, column_indices[heights > -MIN_DEPTH])  # a lower landing is not under it
        keys, match_indices = grid.find_unique_keys(
            grid.compute_voxel_keys(np.column_stack([centroids[:, :2], np.abs(heights)]), MATCH_VOXEL_SIZE)
        )
        counts_above = np.bincount(match_indices, point_counts * is_above, len(keys))
        counts_below = np.bincount(match_indices, point_counts * is_below, len(keys))
        is_matched = (counts_above > 0) & (counts_below > 0)
        if is_matched.sum() < MIN_MATCHED_VOXEL_COUNT:
            continue
        matched_count = counts_below[is_matched].sum()
        if MIN_MATCHED_FRACTION * counts_below.sum() < matched_count < MAX_POINT_RATIO * counts_above[is_matched].sum():
            return is_below
    return np.zeros(len(centroids), bool)
