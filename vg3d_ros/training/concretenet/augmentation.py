"""ConcreteNet's point cloud augmentation."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates, uniform_filter

from vg3d_ros.geometry.transforms import RigidTransform

ELASTIC_DISTORTIONS = ((6, 40), (20, 160))  # granularity and magnitude, in the paper's voxels
PAPER_VOXEL_SIZE = 0.02  # metres
MAX_POINT_COUNT = 250_000
INITIAL_CROP_SIZE = 512  # voxels
CROP_SIZE_STEP = 32  # voxels


@dataclass(frozen=True)
class Augmentation:
    matrix: np.ndarray  # (3, 3), which right-multiplies the positions
    colors: np.ndarray  # (N, 3)
    grid_positions: np.ndarray  # (N, 3) in voxels, with elastic distortion; they only decide each point's voxel


def sample_augmentation(
    centered_xyz: np.ndarray, colors: np.ndarray, voxel_size: float, rng: np.random.RandomState
) -> Augmentation:
    jitter = np.eye(3) + 0.1 * rng.randn(3, 3)
    matrix = jitter @ RigidTransform.from_yaw(2 * np.pi * rng.rand()).rotation.T
    colors = colors + 0.1 * rng.randn(3)
    grid_positions = centered_xyz @ matrix / voxel_size
    for granularity, magnitude in np.array(ELASTIC_DISTORTIONS) * PAPER_VOXEL_SIZE / voxel_size:
        grid_positions = _apply_elastic_distortion(grid_positions, granularity, magnitude, rng)
    return Augmentation(matrix, colors, grid_positions - grid_positions.min(0))


def sample_crop_mask(grid_positions: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Shrinks a random window in x and y until it holds at most MAX_POINT_COUNT points."""
    keep_mask = np.ones(len(grid_positions), bool)
    crop_size = np.full(3, INITIAL_CROP_SIZE)
    while keep_mask.sum() > MAX_POINT_COUNT:
        min_corner = (grid_positions.max(0) - crop_size).clip(0) * rng.rand(3)
        keep_mask = ((grid_positions >= min_corner) & (grid_positions < min_corner + crop_size)).all(1)
        crop_size[:2] = np.maximum(crop_size[:2] - CROP_SIZE_STEP, CROP_SIZE_STEP)
    return keep_mask


def _apply_elastic_distortion(
    positions: np.ndarray, granularity: float, magnitude: float, rng: np.random.RandomState
) -> np.ndarray:
    lattice_shape = (np.abs(positions).max(0) // granularity).astype(int) + 3
    lattice_positions = (positions / (2 * granularity) + (lattice_shape - 1) / 2).T
    displacements = []
    for _ in "xyz":
        noise = rng.randn(*lattice_shape)
        for _ in range(2):
            noise = uniform_filter(noise, 3, mode="constant")
        displacements.append(map_coordinates(noise, lattice_positions, order=1))
    return positions + magnitude * np.column_stack(displacements)
