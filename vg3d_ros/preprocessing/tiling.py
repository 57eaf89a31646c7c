"""Splits a map into what the networks take: room-sized tiles, and high-resolution tiles of table tops."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_bounds, find_points_inside
from vg3d_ros.preprocessing.coarse_grid import COARSE_VOXEL_SIZE, CoarseVoxelGrid, group_into_columns
from vg3d_ros.preprocessing.floor import FloorEstimate, compute_storey_cut, find_plane_heights

# Lengths are metres.
FLOOR_HEIGHT_IN_TILE = 0.025  # the middle of a layer of 5 cm voxels
MIN_TILE_POINTS = 50
TABLETOP_SCALE = 4.0
TABLETOP_EXTENT = np.array([(-1.0, -1.0, -0.06), (1.0, 1.0, 0.5)])  # around the middle of a table top
MAX_TABLETOP_POINT_SPACING = 0.013  # a sparser table top shows no more at high resolution
MAX_TABLETOP_CORE_WIDTH = 1.6
MAX_TABLETOP_OBJECT_SIZE = 0.4
MAX_TABLETOP_SCENE_WIDTH = 2.6  # a smaller and lower cloud is a table top without a room
MAX_TABLETOP_SCENE_HEIGHT = 0.6
BORDER_TOLERANCE = 0.15  # two tiles may disagree on which side of a border an object's centre is
UNBOUNDED = np.array([[-np.inf] * 3, [np.inf] * 3])


@dataclass(frozen=True)
class TilingConfig:
    max_untiled_width: float  # a wider storey is split
    core_width: float
    margin: float  # of context around each core
    has_tabletop_tiles: bool


@dataclass(frozen=True, eq=False)
class Tile:
    """Points of the map that a network sees together, at (p - origin) * scale."""

    point_indices: np.ndarray
    room_bounds: np.ndarray  # (2, 3) bounds of the surrounding room, from the floor up
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    scale: float = 1.0
    core: np.ndarray = field(default_factory=UNBOUNDED.copy)  # the tile owns objects whose centre is in these bounds
    max_object_size: float = np.inf
    excluded_regions: tuple[np.ndarray, ...] = ()  # cores of table-top tiles, which own the small objects there
    margin: float = 0.2  # how far the points reach beyond the core

    @property
    def is_tabletop(self) -> bool:
        return self.scale != 1

    def to_model(self, xyz: np.ndarray) -> np.ndarray:
        return (xyz - self.origin.astype(np.float32)) * np.float32(self.scale)

    def from_model(self, xyz: np.ndarray) -> np.ndarray:
        return xyz / self.scale + self.origin

    def compute_ownership_mask(self, bounds: np.ndarray) -> np.ndarray:
        centers = bounds.mean(1)
        sizes = np.ptp(bounds, axis=1).max(1)

        def is_inside(region: np.ndarray) -> np.ndarray:
            return ((region[0] <= centers) & (centers < region[1])).all(1)

        is_owned = is_inside(_pad_horizontally(self.core, BORDER_TOLERANCE / self.scale))
        is_owned &= sizes <= self.max_object_size
        for region in self.excluded_regions:
            is_owned &= ~(is_inside(region) & (sizes < MAX_TABLETOP_OBJECT_SIZE))
        return is_owned

    @property
    def extent(self) -> np.ndarray:
        return _pad_horizontally(self.core, self.margin)

    def compute_border_clearance(self, bounds: np.ndarray) -> np.ndarray:
        """Returns each object's distance from the tile's outer border, in margins."""
        return np.minimum(bounds[:, 0] - self.core[0], self.core[1] - bounds[:, 1])[:, :2].min(1) / self.margin + 1


def _pad_horizontally(bounds: np.ndarray, margin: float) -> np.ndarray:
    return bounds + np.outer([-margin, margin], [1, 1, 0])


def estimate_room_bounds(xyz: np.ndarray, floor_height: float) -> np.ndarray:
    bounds = np.percentile(xyz[:: len(xyz) // 4000 + 1], [1, 99], axis=0)
    bounds[0, 2] = floor_height
    return bounds


def split_into_tiles(
    xyz: np.ndarray,
    indices: np.ndarray,
    floor_offsets: np.ndarray | None,
    voxels: CoarseVoxelGrid,
    floor: FloorEstimate,
    config: TilingConfig,
) -> list[Tile]:
    """Tiles the points at `indices`. `xyz` and `voxels` are in the map frame, less the (N,) `floor_offsets`."""
    tiles = []
    cuts = [-np.inf, *map(compute_storey_cut, floor.storey_heights[1:]), np.inf]
    voxel_heights = voxels.centroids[:, 2]
    for floor_height, (low, high) in zip(floor.storey_heights, itertools.pairwise(cuts), strict=True):
        base_height = round((floor_height - FLOOR_HEIGHT_IN_TILE) / 0.05) * 0.05
        centroids = voxels.centroids[floor.is_valid & (voxel_heights >= low) & (voxel_heights < high)]
        if not len(centroids):
            continue
        width = np.ptp(centroids[:, :2], axis=0).max()
        for core, center in _list_cores(centroids, width, config):
            core[:, 2] = low, high
            tile_indices = find_points_inside(xyz, _pad_horizontally(core, config.margin), indices)
            if len(tile_indices) < MIN_TILE_POINTS:
                continue
            tile_xyz = xyz.take(tile_indices, 0)
            room_xyz = tile_xyz if floor_offsets is None else _select_main_level(tile_xyz, floor_offsets[tile_indices])
            room = estimate_room_bounds(room_xyz, base_height)
            tabletop_tiles = []
            if config.has_tabletop_tiles:
                is_low = room[1, 2] - base_height < MAX_TABLETOP_SCENE_HEIGHT
                if is_low and width < MAX_TABLETOP_SCENE_WIDTH and len(floor.storey_heights) == 1:
                    return [Tile(tile_indices, room, np.array([*room.mean(0)[:2], floor_height]), TABLETOP_SCALE)]
                tabletop_tiles = [
                    _build_tabletop_tile(tile_xyz, tile_indices, room, tabletop)
                    for tabletop in _find_tabletops(voxels, core, floor_height)
                ]
            origin = np.array([*center, base_height])
            excluded_regions = tuple(tile.core for tile in tabletop_tiles)
            tiles.append(
                Tile(tile_indices, room, origin, core=core, excluded_regions=excluded_regions, margin=config.margin)
            )
            tiles += tabletop_tiles
    return tiles


def _select_main_level(xyz: np.ndarray, floor_offsets: np.ndarray) -> np.ndarray:
    """A landing or a step beside a room does not count towards the room's bounds."""
    is_main_level = floor_offsets == np.median(floor_offsets)
    return xyz[is_main_level] if is_main_level.mean() > 0.6 else xyz


def _list_cores(centroids: np.ndarray, width: float, config: TilingConfig) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields the (2, 3) bounds that partition a storey, each with its (2,) centre."""
    if width <= config.max_untiled_width:
        yield UNBOUNDED.copy(), np.zeros(2)
        return
    for index in grid.unpack_keys(group_into_columns(centroids + config.core_width / 2, config.core_width)[0]):
        yield np.array([index - 0.5, index + 0.5]) * config.core_width, index[:2] * config.core_width


def _find_tabletops(voxels: CoarseVoxelGrid, core: np.ndarray, floor_height: float) -> Iterator[np.ndarray]:
    """Yields the bounds of densely scanned horizontal surfaces at table height, split into tile cores."""
    is_dense = voxels.point_counts > (COARSE_VOXEL_SIZE / MAX_TABLETOP_POINT_SPACING) ** 2
    centroids = voxels.centroids[voxels.compute_horizontal_mask() & is_dense]
    search_bounds = np.array([[*core[0, :2], floor_height + 0.25], [*core[1, :2], floor_height + 1.3]])
    centroids = centroids[find_points_inside(centroids, search_bounds)]
    for height in find_plane_heights(centroids[:, 2], 0.05):
        plane = centroids[np.abs(centroids[:, 2] - height) < 0.05]
        keys, column_indices = group_into_columns(plane, 3 * COARSE_VOXEL_SIZE)
        component_indices = grid.label_components(grid.find_neighbor_pairs(keys), len(keys))[column_indices]
        for component_index in np.flatnonzero(np.bincount(component_indices) >= 8):
            tabletop = plane[component_indices == component_index]
            bounds = _pad_horizontally(compute_bounds(tabletop), 0.2)
            size = np.ptp(bounds, axis=0)[:2]
            core_counts = np.ceil(size / MAX_TABLETOP_CORE_WIDTH).astype(int)
            for index in np.ndindex(*core_counts):
                corners = bounds[0, :2] + np.add.outer([0, 1], index) * size / core_counts
                yield np.column_stack([corners, np.full(2, np.median(tabletop[:, 2]))])


def _build_tabletop_tile(xyz: np.ndarray, indices: np.ndarray, room: np.ndarray, tabletop: np.ndarray) -> Tile:
    origin = tabletop.mean(0)
    core = tabletop + np.outer([0, MAX_TABLETOP_OBJECT_SIZE], [0, 0, 1])
    tile_indices = indices[find_points_inside(xyz, origin + TABLETOP_EXTENT)]
    return Tile(tile_indices, room, origin, TABLETOP_SCALE, core, 1.25 * MAX_TABLETOP_OBJECT_SIZE)
