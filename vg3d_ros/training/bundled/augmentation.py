"""Augments a simulated scan to resemble a real map, and voxelizes it. Lengths are in metres."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_ros.geometry import grid
from vg3d_ros.models.bundled.voxelization import voxelize_surface_features
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.preprocessing.tiling import TABLETOP_EXTENT, TABLETOP_SCALE
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan import Scan
from vg3d_ros.simulation.shape import build_yaw_matrix
from vg3d_ros.training.bundled.sensor_noise import (
    add_reconstruction_noise,
    jitter_colors,
    remove_unscanned_regions,
    resample_points,
)

COLOR_DROPOUT_PROBABILITY = 0.3
AXIS_ALIGNED_PROBABILITY = 0.85  # of a room; a tabletop has a uniform yaw
AXIS_WARP_PROBABILITY = 0.7
MISSING_FLOOR_PROBABILITY = 0.04
# The floor is removed only if this many points are above this height.
MIN_UPPER_POINT_COUNT = 3000
UPPER_POINT_HEIGHT = 0.8


@dataclass(frozen=True)
class AugmentedScan:
    scan: Scan  # in the frame of the voxels
    cloud: VoxelizedCloud
    instance_ids: np.ndarray  # (V,) indices into `scan.objects`


def augment_scan(
    scan: Scan, rng: RandomGenerator, voxel_size: float, max_voxel_count: int | None = None
) -> AugmentedScan:
    is_tabletop = scan.table_height is not None
    if is_tabletop:
        scan = _apply_random_pose(_normalize_tabletop(scan), rng, axis_aligned_probability=0)
    else:
        scan = _warp_axes(_remove_floor(scan, rng), rng)
        scan = _apply_random_pose(scan, rng, AXIS_ALIGNED_PROBABILITY)
        scan = remove_unscanned_regions(scan, rng)
    if max_voxel_count:
        scan = _crop_around_object(scan, rng, voxel_size, max_voxel_count)
    scan = add_reconstruction_noise(scan, rng, voxel_size)
    scan = resample_points(scan, rng, voxel_size)
    if not rng.bernoulli(COLOR_DROPOUT_PROBABILITY) and scan.has_colour:
        scan = replace(scan, rgb=jitter_colors(scan, rng))
    else:
        scan = replace(scan, has_colour=False)
    cloud = voxelize_surface_features(scan.xyz, scan.rgb if scan.has_colour else None, voxel_size, is_tabletop)
    instance_ids = np.empty(len(cloud.voxels), np.int64)
    instance_ids[cloud.input_to_point] = scan.instance_ids
    return AugmentedScan(scan, cloud, instance_ids)


def _normalize_tabletop(scan: Scan) -> Scan:
    """Crops, centres and scales the scan like a tabletop tile. Instance 0 is the table."""
    table_xyz = scan.xyz[scan.instance_ids == 0]
    center_xy = (table_xyz if len(table_xyz) else scan.xyz)[:, :2].mean(0)
    center = np.array([*center_xy, scan.table_height], np.float32)
    is_inside = (scan.xyz > center + TABLETOP_EXTENT[0]) & (scan.xyz < center + TABLETOP_EXTENT[1])
    scan = scan.select_points(np.flatnonzero(is_inside.all(1)))
    return replace(scan, xyz=(scan.xyz - center) * TABLETOP_SCALE)


def _remove_floor(scan: Scan, rng: RandomGenerator) -> Scan:
    """Simulates a map without a floor, whose lowest points are then taken for it."""
    heights = scan.xyz[:, 2]
    if not rng.bernoulli(MISSING_FLOOR_PROBABILITY) or (heights > UPPER_POINT_HEIGHT).sum() <= MIN_UPPER_POINT_COUNT:
        return scan
    min_height = rng.uniform(0.1, 0.7)
    scan = scan.select_points(np.flatnonzero(heights > min_height))
    return replace(scan, xyz=scan.xyz - (0, 0, min_height))


def _warp_axes(scan: Scan, rng: RandomGenerator) -> Scan:
    """Warps each axis sinusoidally, which changes proportions and preserves axis-aligned planes and contacts."""
    if not rng.bernoulli(AXIS_WARP_PROBABILITY):
        return scan
    frequencies, phases = np.array([(rng.uniform(2.5, 9), rng.uniform(0, 7)) for _ in "xyz"], np.float32).T
    max_slopes = np.array([rng.uniform(0, 0.25), rng.uniform(0, 0.25), rng.uniform(0, 0.18)], np.float32)
    displacements = max_slopes / frequencies * (np.sin(scan.xyz * frequencies + phases) - np.sin(phases))
    return replace(scan, xyz=scan.xyz + displacements)


def _apply_random_pose(scan: Scan, rng: RandomGenerator, axis_aligned_probability: float) -> Scan:
    """Moves the scan to the frame that preprocessing would give, with its alignment errors."""
    if rng.bernoulli(axis_aligned_probability):
        yaw = rng.randrange(4) * np.pi / 2 + rng.gauss(0, 0.025)
    else:
        yaw = rng.uniform(0, 2 * np.pi)
    y_sign = 1 if scan.user_queries else rng.choice([-1, 1])  # A flip would invalidate a user's "left".
    tilt = Rotation.from_rotvec([rng.gauss(0, 0.006), rng.gauss(0, 0.006), 0]).as_matrix()
    scales = [rng.uniform(0.9, 1.1), y_sign * rng.uniform(0.9, 1.1), rng.uniform(0.94, 1.06)]
    translation = (rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4), rng.gauss(0.025, 0.015))
    center = (*scan.xyz[::16, :2].mean(0), 0)
    xyz = (scan.xyz - center) @ (np.diag(scales) @ build_yaw_matrix(yaw) @ tilt) + translation
    objects = [replace(instance, heading=y_sign * instance.heading + yaw) for instance in scan.objects]
    return replace(scan, xyz=xyz.astype(np.float32), objects=objects)


def _crop_around_object(scan: Scan, rng: RandomGenerator, voxel_size: float, max_voxel_count: int) -> Scan:
    """Keeps the largest square around a random object that has at most `max_voxel_count` voxels."""
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(scan.xyz, voxel_size))
    if len(keys) <= max_voxel_count:
        return scan
    coordinates = grid.unpack_keys(keys)
    instance_id = rng.choice(np.flatnonzero(np.bincount(scan.instance_ids)).tolist())
    center = coordinates[voxel_indices[np.argmax(scan.instance_ids == instance_id)]]
    distances = np.maximum(np.abs(coordinates[:, 0] - center[0]), np.abs(coordinates[:, 1] - center[1]))
    distance_limit = np.partition(distances, max_voxel_count)[max_voxel_count]
    return scan.select_points(np.flatnonzero(distances[voxel_indices] < distance_limit))
