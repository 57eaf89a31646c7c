"""From a validated cloud to tiles in the map frame: z along gravity, x along the walls, and the floor flat at z = 0."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_bounds, find_points_inside
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.preprocessing.coarse_grid import CoarseVoxelGrid
from vg3d_ros.preprocessing.floor import FloorEstimate, estimate_floor
from vg3d_ros.preprocessing.gravity_alignment import compute_leveling_rotation, estimate_wall_yaw
from vg3d_ros.preprocessing.tiling import FLOOR_HEIGHT_IN_TILE, Tile, TilingConfig, split_into_tiles
from vg3d_ros.result import Region, Vector, Viewpoint

MAX_UNPREPARED_RANGE = 600.0  # metres
MAX_FRAME_REUSE_TILT_DEGREES = 5.0
MIN_FRAME_REUSE_OVERLAP = 0.75


@dataclass(frozen=True, eq=False)
class VoxelizedInput:
    """A cloud in metres with its coarse voxels."""

    points: Points
    finite_indices: np.ndarray  # (M,)
    voxels: CoarseVoxelGrid  # of those points


@dataclass(frozen=True, eq=False)
class PreprocessedCloud:
    transform: RigidTransform  # from the caller's frame to the map frame, before the floor is flattened
    xyz: np.ndarray  # (N, 3) float32 in the map frame, index for index the caller's points
    rgb: np.ndarray | None
    tiles: list[Tile]
    voxels: CoarseVoxelGrid | None = None  # in the map frame; None with `prepare=False`, as is `floor`
    floor: FloorEstimate | None = None

    def transform_viewpoint(self, viewpoint: Viewpoint) -> Viewpoint:
        """From the caller's frame to the map frame."""
        forward = None if viewpoint.forward is None else self.transform.rotation @ np.asarray(viewpoint.forward, float)
        return Viewpoint(self._transform_position(viewpoint.position), forward)

    def transform_region(self, region: Region) -> Region:
        """From the caller's frame to the map frame."""
        return Region(self._transform_position(region.center), region.radius)

    def _transform_position(self, position: Vector) -> np.ndarray:
        leveled = self.transform.apply(np.asarray(position, float))
        return leveled - (0, 0, self.find_floor_offsets(leveled, is_flattened=False))

    def transform_from_map(self, object_xyz: np.ndarray) -> np.ndarray:
        """For (K, 3) points of one object, which all move by the floor offset at their centre."""
        floor_offset = self.find_floor_offsets(object_xyz.mean(0), is_flattened=True)
        return self.transform.inverse.apply(object_xyz + np.array([0, 0, floor_offset]))

    def find_points_inside(self, bounds: np.ndarray) -> np.ndarray:
        """For (2, 3) `bounds` in the map frame. Searches only one tile, if one contains the whole box."""
        for tile in self.tiles:
            if not tile.is_tabletop and (tile.extent[0] <= bounds[0]).all() and (bounds[1] <= tile.extent[1]).all():
                return find_points_inside(self.xyz, bounds, tile.point_indices)
        return find_points_inside(self.xyz, bounds)

    def find_floor_offsets(self, positions: np.ndarray, is_flattened: bool) -> np.ndarray:
        """Returns the metres by which flattening lowers the floor at (..., 3) `positions` in the map frame."""
        if self.floor is None or not self._is_floor_flattened:
            return np.zeros(positions.shape[:-1])
        tree = self._flattened_tree if is_flattened else self._unflattened_tree
        return self.floor.voxel_offsets[tree.query(positions)[1]]

    @cached_property
    def _is_floor_flattened(self) -> bool:
        return self.floor is not None and bool(self.floor.voxel_offsets.any())

    @cached_property
    def _flattened_tree(self) -> KDTree:
        assert self.voxels is not None
        return _build_tree(self.voxels.centroids)

    @cached_property
    def _unflattened_tree(self) -> KDTree:
        assert self.voxels is not None and self.floor is not None
        return _build_tree(self.voxels.centroids + np.outer(self.floor.voxel_offsets, (0, 0, 1)))


def _build_tree(xyz: np.ndarray) -> KDTree:
    """It serves few queries, so the options favour the build time."""
    return KDTree(xyz, leafsize=128, compact_nodes=False, balanced_tree=False)


def preprocess_cloud(
    cloud: VoxelizedInput,
    up: np.ndarray,
    tiling: TilingConfig,
    previous: PreprocessedCloud | None = None,
    yaw: float = 0.0,
) -> PreprocessedCloud:
    """Levels the cloud, flattens its floor and tiles it.

    The `previous` map frame is kept if the map has only grown. A new frame is rotated by `yaw` radians.
    """
    if previous is None or not can_reuse_frame(previous, cloud.voxels, up):
        transform, floor = _estimate_map_frame(cloud.voxels, up)
        previous = _flatten_and_tile(cloud, RigidTransform.from_yaw(yaw) @ transform, floor, tiling)
        # Floor offsets depend on the frame's grid. To reuse tiles, they must be those that an update will find.
        if len(previous.tiles) < 2 or not floor.voxel_offsets.any():
            return previous
    floor = estimate_floor(cloud.voxels.transform(previous.transform), previous.floor)
    return _flatten_and_tile(cloud, previous.transform, floor, tiling)


def _flatten_and_tile(
    cloud: VoxelizedInput, transform: RigidTransform, floor: FloorEstimate, tiling: TilingConfig
) -> PreprocessedCloud:
    voxels = cloud.voxels.transform(transform)
    is_valid = np.append(floor.is_valid, False)[voxels.point_voxels]
    indices = cloud.finite_indices[is_valid]
    xyz = transform.apply_as_float32(cloud.points.xyz)
    point_offsets = None
    if floor.voxel_offsets.any():
        point_offsets = np.zeros(len(xyz), np.float32)
        point_offsets[indices] = floor.voxel_offsets[voxels.point_voxels[is_valid]]
        xyz[:, 2] -= point_offsets
        voxels = replace(voxels, centroids=voxels.centroids - np.outer(floor.voxel_offsets, (0, 0, 1)))
    tiles = split_into_tiles(xyz, indices, point_offsets, voxels, floor, tiling)
    return PreprocessedCloud(transform, xyz, cloud.points.get_real_colors(indices), tiles, voxels, floor)


def wrap_as_single_tile(points: Points, yaw: float = 0.0) -> PreprocessedCloud:
    """Returns one tile of all finite points, in the caller's frame rotated by `yaw` radians."""
    indices = points.find_finite_indices()
    transform = RigidTransform.from_yaw(yaw)
    xyz = transform.apply_as_float32(points.xyz)
    bounds = compute_bounds(xyz[indices])
    if np.abs(bounds).max() > MAX_UNPREPARED_RANGE:
        raise InputError(f"with prepare=False, every point must be within {MAX_UNPREPARED_RANGE:.0f} m of the origin")
    if np.ptp(bounds, axis=0).min() == 0:
        raise InputError("the cloud is flat, as a 2D laser map is; objects need a 3D scan")
    return PreprocessedCloud(transform, xyz, points.rgb, [Tile(indices, bounds)])


def can_reuse_frame(previous: PreprocessedCloud, voxels: CoarseVoxelGrid, up: np.ndarray) -> bool:
    """Whether gravity is unchanged, and most of the previous map's voxels are still occupied."""
    if previous.voxels is None or previous.floor is None or len(previous.tiles) < 2:  # one tile is never reused
        return False
    if previous.transform.rotation[2] @ up < np.cos(np.radians(MAX_FRAME_REUSE_TILT_DEGREES)):
        return False
    step = len(previous.voxels.centroids) // 5000 + 1
    previous_xyz = previous.voxels.centroids[::step] + np.outer(previous.floor.voxel_offsets[::step], (0, 0, 1))
    current_keys = grid.compute_voxel_keys(previous.transform.apply(voxels.centroids), 0.25)
    return bool(np.isin(grid.compute_voxel_keys(previous_xyz, 0.25), current_keys).mean() > MIN_FRAME_REUSE_OVERLAP)


def _estimate_map_frame(voxels: CoarseVoxelGrid, up: np.ndarray) -> tuple[RigidTransform, FloorEstimate]:
    leveling = RigidTransform(compute_leveling_rotation(up))
    rotation = RigidTransform.from_yaw(-estimate_wall_yaw(voxels.normals @ leveling.rotation.T)) @ leveling
    # Columns are hashed, so the floor is estimated near the origin.
    local_transform = RigidTransform(translation=-rotation.apply(voxels.centroids[0]).round(-1)) @ rotation
    voxels = voxels.transform(local_transform)
    floor = estimate_floor(voxels)
    offsets = np.abs(floor.voxel_offsets[floor.is_valid])
    main_level_xy = voxels.centroids[floor.is_valid][offsets <= np.median(offsets), :2]
    center = np.percentile(main_level_xy, [5, 95], axis=0).mean(0)
    height = floor.storey_heights[0] - FLOOR_HEIGHT_IN_TILE
    floor = replace(
        floor,
        storey_heights=tuple(level - height for level in floor.storey_heights),
        level_heights=tuple(level - height for level in floor.level_heights),
    )
    return RigidTransform(translation=-np.array([*center, height])) @ local_transform, floor
