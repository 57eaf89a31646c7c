"""ESS3D's input voxels."""

from dataclasses import replace

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.resampling import resample_cloud
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.sparse.voxels import Voxels

SCANNET_POINT_COUNT = 50_000  # in each room that ESS3D was trained on
SCANNET_MEAN_RGB = np.array([109.8, 97.2, 83.8])


def voxelize_first_point(xyz: np.ndarray, rgb: np.ndarray | None, voxel_size: float) -> VoxelizedCloud:
    """A voxel's features are the absolute position and the colour (0 to 255) of its first point."""
    point_keys = grid.pack_keys(np.floor(xyz / np.float32(voxel_size)))
    keys, first_indices, voxel_indices = np.unique(point_keys, return_index=True, return_inverse=True)
    colors = np.zeros((len(keys), 3)) if rgb is None else (rgb[first_indices] - SCANNET_MEAN_RGB) / 256
    features = np.concatenate([xyz[first_indices], colors], 1, dtype=np.float32)
    return VoxelizedCloud(Voxels(keys), features, xyz[first_indices], None, np.arange(len(keys)), voxel_indices)


def voxelize_at_scannet_density(xyz: np.ndarray, rgb: np.ndarray | None, voxel_size: float) -> VoxelizedCloud:
    resampled = resample_cloud(xyz, rgb, SCANNET_POINT_COUNT)
    cloud = voxelize_first_point(resampled.xyz, resampled.rgb, voxel_size)
    return replace(cloud, input_to_point=cloud.input_to_point[resampled.nearest_indices])
