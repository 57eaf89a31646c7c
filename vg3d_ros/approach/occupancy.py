"""Rasterizes a preprocessed map into a 2D grid of columns, one tile at a time and on demand."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from scipy import ndimage

from vg3d_ros.geometry.boxes import find_points_inside
from vg3d_ros.jit import compile_kernel
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.preprocessing.tiling import Tile

# Lengths are metres, and heights are relative to the local floor.
CELL_SIZE = 0.05
LAYER_COUNT = 63  # of CELL_SIZE each, from the floor up; one bit of an int64 for each
FLOOR_TOLERANCE = 0.1  # a point within this height of the floor is floor, and a higher point is an obstacle
MAX_STEP_HEIGHT = 0.08
MAX_FLOOR_HOLE_CELLS = 4  # a narrower gap between floor points counts as observed
MAX_FLOOR_GAP_CELLS = 32  # a path may cross this much unobserved floor, such as where the sensor stood
MIN_OBSTACLE_POINTS = 3  # fewer points in a neighbourhood are noise


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    """Cell (i, j) spans from (origin + (i, j)) * CELL_SIZE in the map frame. Zero means unobserved in every array."""

    origin: np.ndarray  # (2,) integer
    is_floor: np.ndarray  # (X, Y)
    is_near_floor: np.ndarray  # (X, Y) floor, or a gap of at most MAX_FLOOR_GAP_CELLS in it
    is_step: np.ndarray  # (X, Y) on the edge between two floor levels
    floor_heights: np.ndarray  # (X, Y) above the storey's main level; the nearest measurement where there is none
    # (X, Y, MIN_OBSTACLE_POINTS) reciprocal heights of the column's lowest obstacle points, lowest point first
    inverse_obstacle_heights: np.ndarray
    layer_masks: np.ndarray  # (X, Y) a bit for each occupied layer, with the gaps of a sparse surface closed


class OccupancyMap:
    """Caches the grid of each tile. Threads may share it; at worst they rasterize a tile twice."""

    def __init__(self, cloud: PreprocessedCloud) -> None:
        assert cloud.voxels is not None and cloud.floor is not None
        self.transform = cloud.transform
        self._cloud = cloud
        self._centroids = cloud.voxels.centroids
        self._floor = cloud.floor
        self._grids: dict[Tile, OccupancyGrid] = {}

    def find_local_floor(self, position: np.ndarray, search_radius: float) -> tuple[float, float] | None:
        """Returns the storey's height and the floor offset of the voxel nearest to `position`, in the map frame.

        Returns None if no voxel is within `search_radius` horizontally.
        """
        extent = np.array([search_radius, search_radius, np.inf])
        indices = find_points_inside(self._centroids, np.array([position - extent, position + extent]))
        indices = indices[self._floor.is_valid[indices]]
        if not len(indices):
            return None
        displacements = self._centroids[indices] - position
        displacements[:, 2] += self._floor.voxel_offsets[indices]
        index = indices[np.einsum("ij,ij->i", displacements, displacements).argmin()]
        storey_heights = self._floor.storey_heights
        storey_index = sum(self._centroids[index, 2] > height - FLOOR_TOLERANCE for height in storey_heights[1:])
        return storey_heights[storey_index], float(self._floor.voxel_offsets[index])

    def extract_window(self, bounds: np.ndarray, storey_height: float) -> OccupancyGrid | None:
        """Returns the grid of one storey within the (2, 2) `bounds`, or None if no room-sized tile overlaps them."""
        low = np.floor(bounds[0] / CELL_SIZE).astype(int)
        high = np.ceil(bounds[1] / CELL_SIZE).astype(int)
        arrays: dict[str, np.ndarray] = {}
        for tile in self._cloud.tiles:
            if tile.is_tabletop or not tile.core[0, 2] <= storey_height < tile.core[1, 2]:
                continue
            core = np.round(tile.core[:, :2] / CELL_SIZE).clip(low, high).astype(int)
            if (core[0] == core[1]).any():
                continue
            if tile not in self._grids:
                self._grids[tile] = self._rasterize_tile(tile, storey_height)
            grid = self._grids[tile]
            overlap = core.clip(grid.origin, grid.origin + grid.is_floor.shape)
            for name in (field.name for field in fields(grid) if field.name != "origin"):
                source = getattr(grid, name)
                if name not in arrays:
                    arrays[name] = np.zeros((*(high - low), *source.shape[2:]), source.dtype)
                arrays[name][_to_slices(overlap - low)] = source[_to_slices(overlap - grid.origin)]
        return OccupancyGrid(low, **arrays) if arrays else None

    def _rasterize_tile(self, tile: Tile, storey_height: float) -> OccupancyGrid:
        voxel_indices = find_points_inside(self._centroids, tile.extent)
        voxel_indices = voxel_indices[self._floor.is_valid[voxel_indices]]
        centroids = self._centroids[voxel_indices]
        cells = np.floor(centroids[:, :2] / CELL_SIZE).astype(int)
        origin = cells.min(0) - MAX_FLOOR_GAP_CELLS
        shape = cells.max(0) + MAX_FLOOR_GAP_CELLS - origin
        floor_residuals, inverse_heights, layer_masks = _rasterize_points(
            self._cloud.xyz, tile.point_indices, origin, shape, storey_height
        )
        has_floor_points = ~np.isnan(floor_residuals)

        is_floor_voxel = np.abs(centroids[:, 2] - storey_height) < FLOOR_TOLERANCE
        offsets = self._floor.voxel_offsets[voxel_indices]
        floor_offsets = np.full(shape, np.nan, np.float32)
        floor_offsets[tuple((cells[is_floor_voxel] - origin).T)] = offsets[is_floor_voxel]
        floor_offsets = _fill_from_nearest(floor_offsets)
        return OccupancyGrid(
            origin=origin,
            is_floor=ndimage.grey_closing(has_floor_points, MAX_FLOOR_HOLE_CELLS + 1),
            is_near_floor=ndimage.grey_closing(has_floor_points, MAX_FLOOR_GAP_CELLS + 1),
            is_step=ndimage.morphological_gradient(floor_offsets, 3) > MAX_STEP_HEIGHT,
            floor_heights=floor_offsets + _fill_from_nearest(floor_residuals),
            inverse_obstacle_heights=inverse_heights,
            layer_masks=_close_layer_masks(layer_masks),
        )


def _to_slices(cell_bounds: np.ndarray) -> tuple[slice, ...]:
    return tuple(slice(low, high) for low, high in cell_bounds.T)


def _fill_from_nearest(values: np.ndarray) -> np.ndarray:
    """Replaces each NaN with the nearest number, or with zero if there is none."""
    is_missing = np.isnan(values)
    if is_missing.all():
        return np.zeros_like(values)
    return values[tuple(ndimage.distance_transform_edt(is_missing, return_distances=False, return_indices=True))]


def _close_layer_masks(layer_masks: np.ndarray) -> np.ndarray:
    """Morphological closing with a 3 x 3 x 3 cube. The grid's border is empty, so rolling wraps nothing."""
    for operator in (np.bitwise_or, np.bitwise_and):
        layer_masks = operator(operator(layer_masks, layer_masks << 1), layer_masks >> 1)
        for axis in (0, 1):
            layer_masks = operator(operator(layer_masks, np.roll(layer_masks, 1, axis)), np.roll(layer_masks, -1, axis))
    return layer_masks


@compile_kernel()
def _rasterize_points(
    xyz: np.ndarray, indices: np.ndarray, origin: np.ndarray, shape: np.ndarray, storey_height: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the mean height of each cell's floor points (NaN if none), and the last two arrays of OccupancyGrid."""
    floor_sums = np.zeros((shape[0], shape[1]), np.float32)
    floor_counts = np.zeros((shape[0], shape[1]), np.float32)
    inverse_heights = np.zeros((shape[0], shape[1], MIN_OBSTACLE_POINTS), np.float32)
    layer_masks = np.zeros((shape[0], shape[1]), np.int64)
    for index in indices:
        x = int(np.floor(xyz[index, 0] * (1 / CELL_SIZE))) - origin[0]
        y = int(np.floor(xyz[index, 1] * (1 / CELL_SIZE))) - origin[1]
        height = xyz[index, 2] - storey_height
        if not (0 <= x < shape[0] and 0 <= y < shape[1]) or height < -FLOOR_TOLERANCE:
            continue
        if height <= FLOOR_TOLERANCE:
            floor_sums[x, y] += height
            floor_counts[x, y] += 1
            continue
        if height < LAYER_COUNT * CELL_SIZE:
            layer_masks[x, y] |= 1 << int(height * (1 / CELL_SIZE))
        inverse_height = np.float32(1 / height)
        for rank in range(MIN_OBSTACLE_POINTS):  # one pass of insertion sort
            stored_value = inverse_heights[x, y, rank]
            inverse_heights[x, y, rank] = max(stored_value, inverse_height)
            inverse_height = min(stored_value, inverse_height)
    return floor_sums / floor_counts, inverse_heights, layer_masks
