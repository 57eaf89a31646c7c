"""Measures how well two clouds coincide, in place and after point-to-plane ICP."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.transforms import RigidTransform

VOXEL_SIZE_METRES = 0.05
SAMPLE_COUNT = 500
NEIGHBOR_COUNT = 8
MAX_PLANE_DISTANCE_METRES = 0.03
MAX_SURFACE_GAP_METRES = 0.25
MAX_CORRESPONDENCE_DISTANCE_METRES = 1.0
SPACING_TOLERANCE_FACTOR = 1.5
CAUCHY_SCALE_FACTOR = 4
ICP_ITERATION_COUNT = 20
ICP_CONVERGED_STEP = 1e-3
MIN_POINT_COUNT = 50  # smaller clouds are not compared
MIN_ALIGNED_OVERLAP = 0.8
MIN_OVERLAP_GAIN = 0.1
MIN_NEARBY_FRACTION = 0.6


def select_finite_points(xyz: np.ndarray) -> np.ndarray:
    return xyz[np.isfinite(xyz).all(1)].astype(float)


def sample_points(xyz: np.ndarray) -> np.ndarray:
    return xyz[np.random.default_rng(0).choice(len(xyz), min(len(xyz), SAMPLE_COUNT), replace=False)]


class Surface:
    """A cloud of at least MIN_POINT_COUNT finite points, downsampled for nearest-neighbour queries."""

    def __init__(self, xyz: np.ndarray) -> None:
        self.center = np.median(sample_points(xyz), axis=0)
        local_xyz = xyz - self.center
        keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(local_xyz, VOXEL_SIZE_METRES))
        self._xyz = grid.compute_group_means(local_xyz, voxel_indices, len(keys)) + self.center
        self._tree = KDTree(self._xyz, balanced_tree=False)
        self.sample = sample_points(self._xyz)
        self._spacing = np.median(self._tree.query(self.sample, [2])[0])

    def measure_coverage(self, xyz: np.ndarray, radius: float) -> float:
        """Returns the fraction of `xyz` within `radius` of a point."""
        return float(np.mean(self._tree.query(xyz, distance_upper_bound=radius)[0] < radius))

    def measure_overlap(self, xyz: np.ndarray) -> float:
        """Returns the fraction of `xyz` that lies on the surface."""
        distances, residuals, _ = self._match_planes(xyz)
        is_on_plane = (np.abs(residuals) < MAX_PLANE_DISTANCE_METRES) & (distances < MAX_SURFACE_GAP_METRES)
        return float(np.mean(is_on_plane | (distances < SPACING_TOLERANCE_FACTOR * self._spacing)))

    def align_points(self, xyz: np.ndarray) -> np.ndarray:
        """Returns `xyz` after the rigid motion onto the surface that ICP finds."""
        for _ in range(ICP_ITERATION_COUNT):
            distances, residuals, normals = self._match_planes(xyz)
            scale = max(np.median(np.abs(residuals)), MAX_PLANE_DISTANCE_METRES) * CAUCHY_SCALE_FACTOR
            weights = (distances < MAX_CORRESPONDENCE_DISTANCE_METRES) / (1 + (residuals / scale) ** 2)  # Cauchy
            center = xyz.mean(0)
            jacobian = np.hstack([np.cross(xyz - center, normals), normals])
            weighted = jacobian.T * weights
            # The damping keeps a plane from sliding along itself.
            step = np.linalg.solve(weighted @ jacobian + np.eye(6), -weighted @ residuals)
            xyz = RigidTransform(Rotation.from_rotvec(step[:3]).as_matrix(), center + step[3:]).apply(xyz - center)
            if np.abs(step).max() < ICP_CONVERGED_STEP:
                break
        return xyz

    def is_displaced_copy(self, xyz: np.ndarray) -> bool:
        """Whether `xyz` is near the surface, and lies on it clearly better after a rigid motion than in place."""
        min_overlap = max(self.measure_overlap(xyz) + MIN_OVERLAP_GAIN, MIN_ALIGNED_OVERLAP)
        return (
            min_overlap <= 1
            and self.measure_coverage(xyz, MAX_CORRESPONDENCE_DISTANCE_METRES) >= MIN_NEARBY_FRACTION
            and self.measure_overlap(self.align_points(xyz)) >= min_overlap
        )

    def _match_planes(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns each point's distance to its nearest neighbour and to the plane there (signed), and the normal."""
        distances, indices = self._tree.query(xyz, range(1, min(NEIGHBOR_COUNT, len(self._xyz)) + 1))
        neighbors = self._xyz[indices]
        offsets = neighbors - neighbors.mean(1, keepdims=True)
        normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)[1][:, :, 0]
        return distances[:, 0], ((xyz - neighbors[:, 0]) * normals).sum(1), normals
