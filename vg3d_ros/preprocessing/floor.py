"""Estimates the storeys of a gravity-aligned cloud, and the height of the floor under each voxel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from vg3d_ros.geometry import grid
from vg3d_ros.preprocessing.coarse_grid import (
    COARSE_VOXEL_AREA,
    MIN_HORIZONTAL_NORMAL_Z,
    CoarseVoxelGrid,
    group_into_columns,
)
from vg3d_ros.preprocessing.floor_propagation import propagate_floor_heights
from vg3d_ros.preprocessing.reflections import find_reflected_voxels

# Lengths are metres, and areas square metres.
MIN_STOREY_HEIGHT = 2.1
MIN_STOREY_VOXEL_COUNT = 30  # in its floor
MAX_SLAB_THICKNESS = 0.55
STOREY_CUT_DEPTH = 0.15  # under an upper storey's floor
MIN_FLOOR_NORMAL_Z = 0.95  # ramps of up to 18 degrees
MIN_LEVEL_NORMAL_Z = 0.993  # a floor with a slope over 7 degrees is a ramp, not a level
LEVEL_TOLERANCE = 0.09  # a floor this close to a level is part of it
MIN_FLOOR_PATCH_AREA = 1.0
DROP_COLUMN_WIDTH = 0.3
MIN_DROP_HEIGHT = 0.15
MAX_DROP_FRACTION = 0.3  # a patch with more of its area beside a drop is the top of a piece of furniture


@dataclass(frozen=True, eq=False)
class FloorEstimate:
    storey_heights: tuple[float, ...]  # each storey's main floor level, ascending
    level_heights: tuple[float, ...]  # all floor levels, of every storey
    voxel_offsets: np.ndarray  # (V,) height of the floor under each voxel, above its storey's main level
    is_valid: np.ndarray  # (V,) false for reflections, and for what the offsets move into another storey


def estimate_floor(voxels: CoarseVoxelGrid, previous: FloorEstimate | None = None) -> FloorEstimate:
    """Levels within LEVEL_TOLERANCE of the `previous` estimate's keep its heights, so that tiles stay reusable."""
    centroids = voxels.centroids
    heights = centroids[:, 2]
    normal_z = voxels.compute_normal_z()
    is_horizontal = normal_z > MIN_HORIZONTAL_NORMAL_Z
    is_valid = ~find_reflected_voxels(voxels, find_plane_heights(heights[is_horizontal], 0.3))

    storey_heights: list[float] = []
    level_heights: list[float] = []
    voxel_offsets = np.zeros(len(heights))
    indices = np.flatnonzero(is_valid)
    while len(indices):
        levels, floor_heights = _estimate_local_floor(centroids[indices], normal_z[indices], previous)
        cut_height = _find_next_storey_cut(heights[indices], floor_heights, is_horizontal[indices])
        is_member = heights[indices] < cut_height
        members = indices[is_member]
        voxel_offsets[members] = floor_heights[is_member] - levels[0]
        is_valid[members] = heights[members] - voxel_offsets[members] < cut_height
        storey_heights.append(levels[0])
        level_heights += levels
        indices = indices[~is_member]
    return FloorEstimate(tuple(storey_heights), tuple(level_heights), voxel_offsets, is_valid)


def find_plane_heights(heights: np.ndarray, min_density_ratio: float) -> list[float]:
    """Returns the ascending peaks of the histogram of `heights` that reach `min_density_ratio` of the highest."""
    if len(heights) < 8:
        return []
    bins = ((heights - heights.min()) / 0.02).astype(int) + 6
    density = uniform_filter1d(np.bincount(bins, minlength=bins.max() + 7).astype(float), 5)
    min_density = max(min_density_ratio * density.max(), 0.1)
    peaks = np.flatnonzero((density == maximum_filter1d(density, 13)) & (density >= min_density))
    peaks = peaks[np.diff(peaks, prepend=-99) > 6]
    return [float(np.median(heights[np.abs(bins - peak) <= 3])) for peak in peaks]


def find_lowest_floor(heights: np.ndarray, is_horizontal: np.ndarray) -> float:
    """Returns the lowest large plane, or where there is much below it, the height of the lowest voxels."""
    plane_heights = find_plane_heights(heights[is_horizontal], 0.12)
    if plane_heights and (heights < plane_heights[0] - 0.2).mean() < 0.04:
        return plane_heights[0]
    return float(np.partition(heights, len(heights) // 200)[len(heights) // 200])


def _estimate_local_floor(
    xyz: np.ndarray, normal_z: np.ndarray, previous: FloorEstimate | None
) -> tuple[list[float], np.ndarray]:
    """Returns the floor levels of the lowest storey, the main one first, and the floor height under each voxel."""
    heights = xyz[:, 2]
    lowest_floor = find_lowest_floor(heights, normal_z > MIN_HORIZONTAL_NORMAL_Z)
    is_floor = _find_floor_voxels(xyz, normal_z > MIN_FLOOR_NORMAL_Z, lowest_floor)
    levels = _find_floor_levels(heights[is_floor & (normal_z > MIN_LEVEL_NORMAL_Z)], lowest_floor)
    if previous is not None:
        levels = _snap_to_levels(np.array(levels), previous.level_heights).tolist()

    floor_indices = np.flatnonzero(is_floor)
    floor_heights = _blend_into_levels(heights[floor_indices], levels)
    if (np.abs(floor_heights - levels[0]) > LEVEL_TOLERANCE).sum() * COARSE_VOXEL_AREA < MIN_FLOOR_PATCH_AREA:
        return levels[:1], np.full(len(xyz), levels[0])

    # The main level carries the most voxels: a bare landing can have more visible floor than the furnished room.
    voxel_floors = propagate_floor_heights(xyz, floor_indices, floor_heights)
    carried_floors = voxel_floors[heights - voxel_floors > MIN_DROP_HEIGHT]
    levels.sort(key=lambda level: -(np.abs(carried_floors - level) < LEVEL_TOLERANCE).sum())
    if len(levels) > 1:
        is_secondary = np.abs(floor_heights - levels[0]) > 2 * LEVEL_TOLERANCE
        voxel_floors = propagate_floor_heights(xyz, floor_indices, floor_heights, is_secondary)
    if previous is not None:
        levels.sort(key=lambda level: level not in previous.storey_heights)
    return levels, voxel_floors


def _find_floor_voxels(xyz: np.ndarray, is_walkable: np.ndarray, lowest_floor: float) -> np.ndarray:
    """Returns the mask of voxels in large walkable patches that, unlike a table top, mostly have no drop nearby."""
    heights = xyz[:, 2]
    column_keys, column_indices = group_into_columns(xyz, DROP_COLUMN_WIDTH)
    column_bottoms = grid.compute_group_minima(heights, column_indices, len(column_keys))
    neighbor_indices, center_indices = grid.find_neighbor_pairs(column_keys)
    nearby_bottoms = grid.compute_group_minima(column_bottoms[neighbor_indices], center_indices, len(column_keys))
    is_beside_drop = heights - nearby_bottoms[column_indices] > MIN_DROP_HEIGHT

    keys, key_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz[is_walkable] / (0.15, 0.15, 0.05), 1.0))
    patch_indices = grid.label_components(grid.find_neighbor_pairs(keys), len(keys))[key_indices]
    patch_sizes = np.bincount(patch_indices)
    is_floor_patch = patch_sizes * COARSE_VOXEL_AREA >= MIN_FLOOR_PATCH_AREA
    is_floor_patch &= np.bincount(patch_indices, is_beside_drop[is_walkable]) < MAX_DROP_FRACTION * patch_sizes

    is_floor = is_walkable & (np.abs(heights - lowest_floor) < LEVEL_TOLERANCE)
    is_floor[is_walkable] |= is_floor_patch[patch_indices]
    return is_floor


def _find_floor_levels(floor_heights: np.ndarray, lowest_floor: float) -> list[float]:
    """Returns the heights at which the floor is level, by descending area."""
    areas = {
        level: (np.abs(floor_heights - level) < LEVEL_TOLERANCE / 2).sum() * COARSE_VOXEL_AREA
        for level in find_plane_heights(floor_heights, 0.0)
    }
    levels: list[float] = []
    for level in sorted(areas, key=lambda level: -areas[level]):
        if areas[level] >= MIN_FLOOR_PATCH_AREA and all(abs(level - other) > LEVEL_TOLERANCE for other in levels):
            levels.append(level)
    return _snap_to_levels(np.array(levels), [lowest_floor]).tolist() or [lowest_floor]


def _snap_to_levels(heights: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    nearest_levels = _find_nearest_levels(heights, levels)
    return np.where(np.abs(heights - nearest_levels) < LEVEL_TOLERANCE, nearest_levels, heights)


def _blend_into_levels(heights: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Snaps a floor's noise to the nearest level, without a jump where a ramp or drift leaves that level."""
    nearest_levels = _find_nearest_levels(heights, levels)
    deviations = heights - nearest_levels
    return nearest_levels + deviations * (np.abs(deviations) / LEVEL_TOLERANCE - 0.6).clip(0, 1)


def _find_nearest_levels(heights: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    return np.array(levels)[np.abs(heights[:, None] - levels).argmin(1)]


def _find_next_storey_cut(heights: np.ndarray, floor_heights: np.ndarray, is_horizontal: np.ndarray) -> float:
    """Returns the height from which voxels belong to the storey above, or infinity."""

    def count_supported_voxels(relative_heights: np.ndarray) -> int:
        return int(((relative_heights > 0.3) & (relative_heights < 1.8)).sum())

    min_supported_count = 0.25 * count_supported_voxels(heights - floor_heights)
    is_high = heights - floor_heights > MIN_STOREY_HEIGHT
    plane_heights = [
        plane_height
        for plane_height in find_plane_heights(heights[is_horizontal], 0.12)
        if (is_horizontal & is_high & (np.abs(heights - plane_height) < LEVEL_TOLERANCE)).sum()
        >= MIN_STOREY_VOXEL_COUNT
        and count_supported_voxels(heights - plane_height) > min_supported_count
    ]
    if not plane_heights:
        return np.inf
    # The first plane can be the ceiling under the slab.
    return compute_storey_cut(max(height for height in plane_heights if height < plane_heights[0] + MAX_SLAB_THICKNESS))


def compute_storey_cut(floor_height: float) -> float:
    """Returns the height at which the storey with that floor begins."""
    return round(floor_height, 1) - STOREY_CUT_DEPTH
