"""ConcreteNet's input voxels."""

from dataclasses import replace

import numpy as np

from vg3d_ros.geometry import grid, superpoints
from vg3d_ros.geometry.resampling import resample_cloud
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.sparse.voxels import Voxels

MIN_GRID_SIZE = 128  # voxels on each axis
SCANNET_VERTICES_PER_VOXEL = 3.5  # in each occupied 5 cm voxel


def voxelize_mean(xyz: np.ndarray, rgb: np.ndarray | None, voxel_size: float) -> VoxelizedCloud:
    """A voxel's features are its points' mean colour and mean position, relative to the cloud's centroid."""
    centroid = xyz.mean(0)
    centered_xyz = xyz - centroid
    colors = np.zeros_like(xyz) if rgb is None else rgb / np.float32(127.5) - 1
    cloud = voxelize_normalized(centered_xyz, colors, centered_xyz * np.float32(1 / voxel_size))
    return replace(cloud, origin=centroid)


def voxelize_normalized(centered_xyz: np.ndarray, colors: np.ndarray, grid_positions: np.ndarray) -> VoxelizedCloud:
    """`colors` are from -1 to 1, and `grid_positions` are in voxels. The grid starts at their minimum corner."""
    coordinates = (grid_positions - grid_positions.min(0)).astype(np.int64)
    keys, voxel_indices = grid.find_unique_keys(grid.pack_keys(coordinates))
    features = grid.compute_group_means(np.concatenate([colors, centered_xyz], 1), voxel_indices, len(keys))
    voxels = Voxels(keys, shape=np.maximum(coordinates.max(0) + 1, MIN_GRID_SIZE))
    return VoxelizedCloud(voxels, features, centered_xyz, None, voxel_indices, np.arange(len(centered_xyz)))


def voxelize_at_scannet_density(xyz: np.ndarray, rgb: np.ndarray | None, voxel_size: float) -> VoxelizedCloud:
    """Also adds superpoints, in place of those of ScanNet's meshes."""
    occupied_count = len(grid.find_unique_keys(grid.compute_voxel_keys(xyz, 0.05))[0])
    resampled = resample_cloud(xyz, rgb, int(SCANNET_VERTICES_PER_VOXEL * occupied_count))
    cloud = voxelize_mean(resampled.xyz, resampled.rgb, voxel_size)
    return replace(
        cloud, input_to_point=resampled.nearest_indices, superpoints=superpoints.segment_cloud(resampled.xyz)
    )
