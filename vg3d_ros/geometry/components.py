"""Separates an instance's body from stray points."""

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_group_bounds

MIN_COMPONENT_SIZE_RATIO = 0.25  # to the instance's largest component
FOOTPRINT_PADDING = np.array([(-0.03, -0.03, -np.inf), (0.03, 0.03, 0)])  # metres, added to bounds


def compute_main_component_mask(xyz: np.ndarray, instance_ids: np.ndarray, voxel_size: float) -> np.ndarray:
    """Returns which points lie in a large connected component of their instance, or under one, as broken legs do.

    The ids must be below 512, because they take the place of the keys' batch index.
    """
    keys, voxel_indices = grid.find_unique_keys(
        grid.compute_voxel_keys(xyz, voxel_size) + (instance_ids << grid.BATCH_SHIFT)
    )
    component_ids = grid.label_components(grid.find_neighbor_pairs(keys), len(keys))[voxel_indices]
    component_sizes = np.bincount(component_ids)[component_ids]
    largest_sizes = np.zeros(instance_ids.max(initial=0) + 1, np.int64)
    np.maximum.at(largest_sizes, instance_ids, component_sizes)
    is_main = component_sizes >= MIN_COMPONENT_SIZE_RATIO * largest_sizes[instance_ids]
    main_bounds = compute_group_bounds(xyz, np.where(is_main, instance_ids, -1), len(largest_sizes))
    low, high = main_bounds[instance_ids].swapaxes(0, 1) + FOOTPRINT_PADDING[:, None]
    return is_main | ((low < xyz) & (xyz < high)).all(1)
