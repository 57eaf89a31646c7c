"""Projects points into a frame, and finds those that are not occluded."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.jit import compile_kernel

# Lengths are metres.
SURFACE_VOXEL_SIZE = 0.03
DEPTH_RANGE = (0.15, 10.0)
DEPTH_TOLERANCE = 0.06
RELATIVE_DEPTH_TOLERANCE = 0.03
DEPTH_BUFFER_WIDTH = 160  # cells
SPACING_SAMPLE_COUNT = 1000
SPACING_NEIGHBOR_COUNT = 4


@dataclass(frozen=True, eq=False)
class Surface:
    """A cloud with one point in each voxel."""

    point_indices: np.ndarray  # (S,) into the cloud
    xyz: np.ndarray  # (S, 3) float64
    spacing: float  # the typical distance between neighbours

    @staticmethod
    def from_cloud(xyz: np.ndarray) -> Surface:
        indices = np.flatnonzero(np.isfinite(xyz).all(1))
        offsets = xyz[indices] - np.median(xyz[indices[:: len(indices) // SPACING_SAMPLE_COUNT + 1]], axis=0)
        indices = indices[np.unique(grid.compute_voxel_keys(offsets, SURFACE_VOXEL_SIZE), return_index=True)[1]]
        points = xyz[indices].astype(float)
        samples = points[:: len(points) // SPACING_SAMPLE_COUNT + 1]
        distances = KDTree(points, balanced_tree=False).query(samples, [SPACING_NEIGHBOR_COUNT + 1])[0]
        return Surface(indices, points, float(np.median(distances)))


@dataclass(frozen=True, eq=False)
class Projection:
    """Of the P points that fall inside the image."""

    indices: np.ndarray  # (P,) into the points
    pixels: np.ndarray  # (P, 2) integer column and row
    depths: np.ndarray  # (P,)

    def select_points(self, mask: np.ndarray) -> Projection:
        return Projection(self.indices[mask], self.pixels[mask], self.depths[mask])

    def sample_image(self, image: np.ndarray) -> np.ndarray:
        return image[self.pixels[:, 1], self.pixels[:, 0]]


def project_points(xyz: np.ndarray, frame: CameraFrame) -> Projection:
    points = RigidTransform(frame.pose[:3, :3], frame.pose[:3, 3]).inverse.apply(xyz)
    indices = np.flatnonzero((points[:, 2] > DEPTH_RANGE[0]) & (points[:, 2] < DEPTH_RANGE[1]))
    points = points[indices]
    pixels = np.rint(points @ frame.intrinsics[:2].T / points[:, 2:]).astype(np.int64)
    return Projection(indices, pixels, points[:, 2]).select_points(((pixels >= 0) & (pixels < frame.size)).all(1))


def compare_with_depth_image(projection: Projection, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns which points have a valid measurement, and which agree with theirs."""
    measured = projection.sample_image(depth)
    is_valid = np.isfinite(measured) & (measured > 0)
    return is_valid, is_valid & (np.abs(measured - projection.depths) < _compute_tolerances(projection.depths))


class FrameVisibility:
    """A depth buffer of the cloud, as one frame sees it."""

    def __init__(self, surface: Surface, frame: CameraFrame) -> None:
        self.frame = frame
        self._spacing = surface.spacing
        self._scale = DEPTH_BUFFER_WIDTH / frame.size[0]
        projection = project_points(surface.xyz, frame)
        width, height = (frame.size * self._scale).astype(int) + 1
        self._depth_buffer = np.full((height, width), np.inf)
        radii = frame.intrinsics[0, 0] * self._scale * surface.spacing / 2 / projection.depths
        _splat_depths(projection.pixels * self._scale, radii, projection.depths, self._depth_buffer)
        self.front_surface = projection.select_points(self._compute_front_mask(projection))

    def find_visible_points(self, xyz: np.ndarray) -> Projection:
        """The depth image decides where it is valid, because it also shows occluders that the cloud lacks."""
        projection = project_points(xyz, self.frame)
        is_visible = self._compute_front_mask(projection)
        if self.frame.depth is not None:
            is_valid, is_matched = compare_with_depth_image(projection, self.frame.depth)
            is_visible = np.where(is_valid, is_matched, is_visible)
        return projection.select_points(is_visible)

    def _compute_front_mask(self, projection: Projection) -> np.ndarray:
        columns, rows = (projection.pixels * self._scale).astype(int).T
        tolerances = _compute_tolerances(projection.depths) + self._spacing
        return projection.depths < self._depth_buffer[rows, columns] + tolerances


def _compute_tolerances(depths: np.ndarray) -> np.ndarray:
    return DEPTH_TOLERANCE + RELATIVE_DEPTH_TOLERANCE * depths


@compile_kernel()
def _splat_depths(centers: np.ndarray, radii: np.ndarray, depths: np.ndarray, depth_buffer: np.ndarray) -> None:
    """Each point covers a square of its radius in cells, so that a near surface has no holes."""
    height, width = depth_buffer.shape
    for index in range(len(depths)):
        x = centers[index, 0]
        y = centers[index, 1]
        radius = radii[index]
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
                depth_buffer[row, column] = min(depth_buffer[row, column], depths[index])
