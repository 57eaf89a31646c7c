"""Extends the visible floor under the furniture and walls that hide it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from vg3d_ros.geometry import grid
from vg3d_ros.preprocessing.coarse_grid import group_into_columns

# Widths and path costs are metres.
FLOOR_COLUMN_WIDTH = 0.15
SECONDARY_LEVEL_COST = 1.5  # of leaving a floor other than the main level
CLIMB_COST = 2.0  # per metre of height, relative to a metre of distance
WALL_COST = 2.0  # of entering a column of at least MIN_WALL_VOXEL_COUNT voxels
MIN_WALL_VOXEL_COUNT = 14


def propagate_floor_heights(
    xyz: np.ndarray, floor_indices: np.ndarray, floor_heights: np.ndarray, is_secondary: np.ndarray | None = None
) -> np.ndarray:
    """Gives each voxel the height of the floor with the cheapest path to its column.

    Walls and height differences cost extra, so a sofa takes the floor in front of it, not a landing behind its wall.
    `floor_heights` and `is_secondary` describe the floor voxels at `floor_indices`.
    """
    column_keys, column_indices = group_into_columns(xyz, FLOOR_COLUMN_WIDTH)
    column_count = len(column_keys)
    bottoms = grid.compute_group_minima(xyz[:, 2], column_indices, column_count)
    column_floors = grid.compute_group_minima(floor_heights, column_indices[floor_indices], column_count)
    is_wall = np.bincount(column_indices) >= MIN_WALL_VOXEL_COUNT

    targets, origins = grid.find_neighbor_pairs(column_keys)
    costs = FLOOR_COLUMN_WIDTH + CLIMB_COST * np.abs(bottoms[targets] - bottoms[origins]) + WALL_COST * is_wall[targets]
    if is_secondary is not None:
        costs += SECONDARY_LEVEL_COST * np.isin(origins, column_indices[floor_indices[is_secondary]])
    sources = np.flatnonzero(np.isfinite(column_floors))
    graph = csr_array((costs, (origins, targets)), (column_count, column_count))
    nearest_sources = dijkstra(graph, indices=sources, min_only=True, return_predecessors=True)[2]

    is_reached = nearest_sources >= 0
    if not is_reached.all():
        positions = grid.unpack_keys(column_keys)
        nearest_reached = KDTree(positions[is_reached]).query(positions[~is_reached])[1]
        nearest_sources[~is_reached] = nearest_sources[is_reached][nearest_reached]
    return column_floors[nearest_sources][column_indices]
