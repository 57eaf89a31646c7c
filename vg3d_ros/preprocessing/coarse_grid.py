"""A cloud downsampled to coarse voxels with normals, on which all of its global properties are estimated."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.normals import compute_local_covariances, estimate_planar_normals
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.jit import compile_kernel

COARSE_VOXEL_SIZE = 0.1  # metres
COARSE_VOXEL_AREA = COARSE_VOXEL_SIZE**2
MAX_RANGE = 10_000.0  # metres from the cloud's median; the voxel keys reach 13 km
MIN_NEIGHBORHOOD_POINTS = 3  # in the 3 x 3 x 3 voxels around a point that is not an outlier
MIN_HORIZONTAL_NORMAL_Z = 0.97


@dataclass(frozen=True, eq=False)
class CoarseVoxelGrid:
    """The occupied voxels of a cloud, without isolated outliers."""

    point_voxels: np.ndarray  # (N,) each point's voxel index, or -1 for an outlier
    centroids: np.ndarray  # (V, 3) float64
    point_counts: np.ndarray  # (V,)
    octant_counts: np.ndarray  # (V,) occupied 5 cm voxels in each, from 1 to 8
    neighbor_counts: np.ndarray  # (V,) occupied voxels among the 3 x 3 x 3 around each
    planar_indices: np.ndarray  # (F,) voxels whose neighbourhood is a plane
    normals: np.ndarray  # (F, 3) of those voxels, of either sign

    def transform(self, transform: RigidTransform) -> CoarseVoxelGrid:
        return replace(self, centroids=transform.apply(self.centroids), normals=self.normals @ transform.rotation.T)

    def compute_normal_z(self) -> np.ndarray:
        """Returns the (V,) absolute z of each voxel's normal, and 0 for a voxel that is not planar."""
        normal_z = np.zeros(len(self.centroids))
        normal_z[self.planar_indices] = np.abs(self.normals[:, 2])
        return normal_z

    def compute_horizontal_mask(self) -> np.ndarray:
        return self.compute_normal_z() > MIN_HORIZONTAL_NORMAL_Z


def downsample_with_normals(xyz: np.ndarray) -> CoarseVoxelGrid:
    """`xyz` is (N, 3) and finite."""
    # The origin is rounded to 10 m, so that the voxels stay fixed while a map grows.
    origin = np.median(xyz[:: len(xyz) // 2000 + 1], axis=0).astype(np.float64).round(-1)
    local_xyz = RigidTransform(translation=-origin).apply_as_float32(xyz)
    keys, point_voxels = grid.find_unique_keys(grid.compute_voxel_keys(local_xyz, COARSE_VOXEL_SIZE))
    neighbor_indices, center_indices = grid.find_neighbor_pairs(keys)
    point_counts = np.bincount(point_voxels)
    centroids = grid.compute_group_means(local_xyz, point_voxels, len(keys))

    is_inlier = np.bincount(center_indices, point_counts[neighbor_indices]) >= MIN_NEIGHBORHOOD_POINTS
    is_inlier &= np.abs(centroids).max(1) < MAX_RANGE
    planar_indices, normals = estimate_planar_normals(
        compute_local_covariances(centroids, neighbor_indices, center_indices)[is_inlier]
    )
    inlier_indices = np.where(is_inlier, is_inlier.cumsum() - 1, -1).astype(np.int32)
    return CoarseVoxelGrid(
        point_voxels=inlier_indices[point_voxels],
        centroids=centroids[is_inlier] + origin,
        point_counts=point_counts[is_inlier],
        octant_counts=_count_occupied_octants(local_xyz, point_voxels, len(keys))[is_inlier],
        neighbor_counts=np.bincount(center_indices)[is_inlier],
        planar_indices=planar_indices,
        normals=normals,
    )


def group_into_columns(xyz: np.ndarray, column_width: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sorted keys of the occupied vertical columns, and each point's column index."""
    return grid.find_unique_keys(grid.compute_voxel_keys(xyz * (1, 1, 0), column_width))


@compile_kernel()
def _count_occupied_octants(xyz: np.ndarray, point_voxels: np.ndarray, voxel_count: int) -> np.ndarray:
    masks = np.zeros(voxel_count, np.int64)
    counts = np.zeros(voxel_count, np.int64)
    for index, voxel in enumerate(point_voxels):
        octant = 0
        for axis in range(3):
            position = xyz[index, axis] / COARSE_VOXEL_SIZE
            octant = 2 * octant + (position - np.floor(position) >= 0.5)
        counts[voxel] += 1 - (masks[voxel] >> octant & 1)
        masks[voxel] |= 1 << octant
    return counts
