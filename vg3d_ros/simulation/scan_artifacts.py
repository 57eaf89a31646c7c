"""The defects of a real reconstruction: missing parts, smoothing, holes, drift and ghost points."""

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.simulation.placed_object import PlacedObject
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import MeshPart, build_yaw_matrix
from vg3d_ros.simulation.smooth_noise import sample_smooth_noise

_THIN_PART_CATEGORY_SUFFIXES = ("chair", "table", "desk", "stool", "lamp", "bench", "monitor", "fan")
_UNOCCLUDED_NEIGHBOR_COUNT = 10  # about that of a voxel on a plane, out of 27


def drop_thin_parts(rng: RandomGenerator, placed_object: PlacedObject) -> list[MeshPart]:
    """Returns the parts to render. Legs and rails are often too thin or too specular to give depth returns."""
    parts = placed_object.shape.parts
    if not placed_object.category.endswith(_THIN_PART_CATEGORY_SUFFIXES) or rng.bernoulli(0.62):
        return parts
    min_thickness = rng.uniform(0.04, 0.1)
    return [part for part in parts if np.median(part.size) > min_thickness] or parts


def smooth_and_filter_voxels(
    rng: RandomGenerator, voxel_keys: np.ndarray, xyz: np.ndarray, rgb: np.ndarray, smoothing_gain: float
) -> np.ndarray:
    """Blends each voxel's `xyz` and `rgb` with its neighbors', in place. Returns a mask that drops isolated voxels."""
    neighbor_indices, voxel_indices = grid.find_neighbor_pairs(voxel_keys)
    mean_xyz = grid.compute_group_means(xyz[neighbor_indices], voxel_indices, len(voxel_keys))
    mean_rgb = grid.compute_group_means(rgb[neighbor_indices], voxel_indices, len(voxel_keys))
    xyz += (mean_xyz - xyz) * rng.uniform(0.1, 0.6) * smoothing_gain
    rgb += (mean_rgb - rgb) * rng.uniform(0.3, 1)
    max_outlier_neighbor_count = rng.choice([1, 2, 3, 4])
    return np.bincount(voxel_indices) > max_outlier_neighbor_count


def sample_ambient_occlusion(rng: RandomGenerator, xyz: np.ndarray, voxel_size: float) -> np.ndarray:
    """Returns (N,) brightness gains, which are lower where more of the surrounding voxels are occupied."""
    voxel_keys, point_voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, voxel_size))
    neighbor_indices, voxel_indices = grid.find_neighbor_pairs(voxel_keys)
    neighbor_counts = np.bincount(voxel_indices)
    smoothed_counts = grid.compute_group_means(neighbor_counts[neighbor_indices, None], voxel_indices, len(voxel_keys))
    occlusion = (smoothed_counts[point_voxel_indices, 0] - _UNOCCLUDED_NEIGHBOR_COUNT) / _UNOCCLUDED_NEIGHBOR_COUNT
    return 1 - rng.uniform(0.1, 0.6) * occlusion.clip(-0.15, 1)


def sample_coverage_mask(rng: RandomGenerator, xyz: np.ndarray, wavelength: float) -> np.ndarray:
    """Returns a keep mask with random holes."""
    return sample_smooth_noise(rng, xyz, wavelength)[:, 0] < rng.uniform(1.8, 3.5)


def sample_height_mask(rng: RandomGenerator, xyz: np.ndarray, is_ceiling_viewed: bool) -> np.ndarray:
    """Returns a keep mask that drops the points above a random, uneven height."""
    perturbed_heights = xyz[:, 2] + 0.25 * sample_smooth_noise(rng, xyz, 2)[:, 0]
    return perturbed_heights < rng.uniform(1.3, 3.6) + 2 * is_ceiling_viewed


def add_drift(rng: RandomGenerator, xyz: np.ndarray) -> None:
    """Warps `xyz` in place, at three scales."""
    coarse_warp = sample_smooth_noise(rng, xyz, 3) * rng.uniform(0.002, 0.028) * (1, 1, 0.5)
    medium_warp = sample_smooth_noise(rng, xyz, 0.7) * rng.uniform(0, 0.005)
    xyz += coarse_warp + medium_warp
    xyz += sample_smooth_noise(rng, xyz, 0.18) * rng.uniform(0, 0.002)


def add_ghost_points(room: Room, xyz: np.ndarray, instance_ids: np.ndarray, wall_instance_id: int) -> None:
    """Moves patches of points behind the walls, as reflections and tracking loss do, and labels them as wall."""
    rng = room.rng
    for _ in range(rng.choice([0, 0, 2, 5])):
        wall = room.sample_wall()
        source_centre = xyz[rng.randrange(len(xyz))]
        indices = np.flatnonzero(np.abs(xyz - source_centre).max(1) < rng.uniform(0.1, 0.45))[::2]
        wall_offset = (rng.uniform(0, wall.length), -rng.uniform(0.15, 0.8), rng.uniform(0.3, 1.9))
        patch = (xyz[indices] - source_centre) @ build_yaw_matrix(rng.uniform(0, 7))
        xyz[indices] = patch + 0.03 * sample_smooth_noise(rng, xyz[indices], 0.25) + wall.transform_points(wall_offset)
        instance_ids[indices] = wall_instance_id
