"""The bundled family's input voxels. No feature depends on x or y, so the origin does not matter."""

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.normals import compute_local_covariances
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.sparse.voxels import Voxels

FEATURE_COUNT = 16
COLOR_CHANNELS = slice(0, 3)
HAS_COLOR_CHANNEL = 3
HEIGHT_CHANNEL = 4
OFFSET_CHANNELS = slice(5, 8)  # of the centroid within its voxel
COVARIANCE_CHANNELS = slice(8, 14)
IS_TABLETOP_CHANNEL = 14
BIAS_CHANNEL = 15
COVARIANCE_ENTRIES = [0, 4, 8, 1, 2, 5]  # the distinct entries of a flattened symmetric 3 x 3 matrix


def voxelize_surface_features(
    xyz: np.ndarray, rgb: np.ndarray | None, voxel_size: float, is_tabletop: bool = False
) -> VoxelizedCloud:
    """A voxel's features are its colour if any, its height above the floor, and the local surface shape."""
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, voxel_size))
    voxels = Voxels(keys)
    centroids = grid.compute_group_means(xyz, voxel_indices, len(keys))
    colors = None if rgb is None else grid.compute_group_means(rgb, voxel_indices, len(keys)) / 255
    pairs = voxels.neighbor_map.pairs
    covariances = compute_local_covariances(centroids, pairs.sources, pairs.targets).reshape(-1, 9)

    # The constants bring each feature to about zero mean and unit variance.
    features = np.zeros((len(keys), FEATURE_COUNT), np.float32)
    if colors is not None:
        gray = colors.mean(1, keepdims=True)
        features[:, COLOR_CHANNELS] = 3 * (gray - 0.5) + 6 * (colors - gray)
        features[:, HAS_COLOR_CHANNEL] = 1
    features[:, HEIGHT_CHANNEL] = centroids[:, 2].clip(-0.5, 3.5) * 1.5 - 1.5
    features[:, OFFSET_CHANNELS] = 2 * (centroids / voxel_size - voxels.coordinates) - 1
    features[:, COVARIANCE_CHANNELS] = 4 * covariances[:, COVARIANCE_ENTRIES] - (4 / 3, 4 / 3, 4 / 3, 0, 0, 0)
    features[:, IS_TABLETOP_CHANNEL] = is_tabletop
    features[:, BIAS_CHANNEL] = 1
    return VoxelizedCloud(voxels, features, centroids, colors, np.arange(len(keys)), voxel_indices)


def build_feature_transform(symmetry: np.ndarray) -> np.ndarray:
    """Returns the matrix that multiplies the features when `symmetry`, a swap or flip of x and y, multiplies xyz."""
    products = np.kron(symmetry, symmetry).reshape(3, 3, 9)
    symmetric_products = (products + products.swapaxes(0, 1) * (1 - np.eye(3))[..., None]).reshape(9, 9)
    transform = np.eye(FEATURE_COUNT)
    transform[OFFSET_CHANNELS, OFFSET_CHANNELS] = symmetry
    transform[COVARIANCE_CHANNELS, COVARIANCE_CHANNELS] = symmetric_products[
        np.ix_(COVARIANCE_ENTRIES, COVARIANCE_ENTRIES)
    ]
    return transform
