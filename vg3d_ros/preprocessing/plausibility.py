"""Scores how much a cloud looks like an upright indoor scene in metres, under a hypothetical up axis and scale.

A score is a sum of logits. Differences of about 1 are noise on a room, and more is on a part of one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.preprocessing.coarse_grid import CoarseVoxelGrid, downsample_with_normals, group_into_columns
from vg3d_ros.preprocessing.floor import find_lowest_floor
from vg3d_ros.preprocessing.gravity_alignment import compute_leveling_rotation
from vg3d_ros.preprocessing.pipeline import VoxelizedInput, preprocess_cloud
from vg3d_ros.preprocessing.tiling import Tile, TilingConfig

PROBE_RADIUS = 5.0  # metres
MAX_PROBE_POINTS = 100_000
MAX_FURNITURE_TOP_HEIGHT = 1.05  # metres

# Returns a network's recognition logit for a tile's points in the map frame.
TileScorer = Callable[[Points, Tile], float]


@dataclass(frozen=True, eq=False)
class HeightProfile:
    """Heights above the floor, in metres."""

    surface_heights: np.ndarray  # of the horizontal voxels
    top_height: float
    column_count: int  # voxel columns of the footprint

    def compute_coverage(self, low: float, high: float) -> float:
        """Returns the area of horizontal surfaces between two heights, relative to the footprint."""
        return float(((self.surface_heights > low) & (self.surface_heights <= high)).sum() / self.column_count)

    def compute_layout_score(self) -> float:
        """Rewards a large floor. Walls and furniture fronts that pass for shelves high above it are penalised."""
        floor = self.compute_coverage(-0.1, 0.1)
        raised = self.compute_coverage(0.3, np.inf)
        overhead = self.compute_coverage(MAX_FURNITURE_TOP_HEIGHT, self.top_height - 0.25)
        return 4 * floor - 3.5 * raised - 7.5 * overhead


def build_height_profile(xyz: np.ndarray, is_horizontal: np.ndarray) -> HeightProfile:
    heights = xyz[:, 2] - find_lowest_floor(xyz[:, 2], is_horizontal)
    column_count = len(group_into_columns(xyz - xyz[0], 0.1)[0])
    return HeightProfile(heights[is_horizontal], float(np.percentile(heights, 99.5)), column_count)


def build_profile_along(voxels: CoarseVoxelGrid, up: np.ndarray) -> HeightProfile:
    """Ignores storeys and floor levels, which makes it fast, and pessimistic for a cloud that has them."""
    leveled = voxels.transform(RigidTransform(compute_leveling_rotation(up)))
    return build_height_profile(leveled.centroids, leveled.compute_horizontal_mask())


@dataclass(frozen=True)
class ProbeScore:
    layout: float
    recognition: float  # 0 without a scorer
    voxel_count: int

    @property
    def total(self) -> float:
        return self.layout + self.recognition


def probe_hypothesis(
    cloud: VoxelizedInput, up: np.ndarray, scale: float, tiling: TilingConfig, scorer: TileScorer | None
) -> ProbeScore:
    """Preprocesses the middle of the cloud under the hypothesis, and scores its largest tile."""
    points = _crop_center(cloud, scale)
    voxels = downsample_with_normals(points.xyz)
    if not len(voxels.centroids):
        return ProbeScore(-np.inf, 0.0, 0)
    probe = preprocess_cloud(VoxelizedInput(points, np.arange(len(points.xyz)), voxels), up, tiling)
    if not probe.tiles or probe.voxels is None or probe.floor is None:
        return ProbeScore(-np.inf, 0.0, 0)
    tile = max(probe.tiles, key=lambda tile: (not tile.is_tabletop, len(tile.point_indices)))
    heights = probe.voxels.centroids[:, 2]
    is_in_storey = probe.floor.is_valid & (heights >= tile.core[0, 2]) & (heights < tile.core[1, 2])
    profile = build_height_profile(
        probe.voxels.centroids[is_in_storey], probe.voxels.compute_horizontal_mask()[is_in_storey]
    )
    recognition = scorer(Points(probe.xyz, probe.rgb).select_indices(tile.point_indices), tile) if scorer else 0.0
    return ProbeScore(profile.compute_layout_score(), recognition, int(is_in_storey.sum()))


def _crop_center(cloud: VoxelizedInput, scale: float) -> Points:
    """Returns the scaled points within PROBE_RADIUS of the occupied voxel nearest to the cloud's median."""
    voxels = cloud.voxels
    centroids = voxels.centroids
    center = centroids[np.abs(centroids - np.median(centroids, axis=0)).sum(1).argmin()]
    is_near = np.linalg.norm(centroids - center, axis=1) * scale < PROBE_RADIUS
    indices = cloud.finite_indices[np.append(is_near, False)[voxels.point_voxels]]
    points = cloud.points.select_indices(indices[:: len(indices) // MAX_PROBE_POINTS + 1])
    return Points(((points.xyz - center) * scale).astype(np.float32), points.rgb)
