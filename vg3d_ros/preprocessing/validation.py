"""Refuses clouds whose precision, density or size the networks cannot handle."""

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.preprocessing.coarse_grid import MAX_RANGE, CoarseVoxelGrid

MAX_FLOAT32_COORDINATE = 2.0**17  # metres; from here, float32 values are 1.6 cm apart
MIN_INLIER_FRACTION = 0.3
MIN_MEAN_OCTANT_COUNT = 1.6  # a surface sampled every 5 cm has about 3, every 7 cm 1.9, and every 10 cm 1.2
MAX_POINT_SPACING = 0.07  # metres; what MIN_MEAN_OCTANT_COUNT amounts to
MAX_PLAUSIBLE_THICKNESS = 5.0  # metres; a sparse cloud that is larger on every axis is probably in another unit
MIN_THICKNESS = 0.002  # metres of standard deviation
MIN_PLANAR_FRACTION = 0.06  # a noisy SLAM map has 0.1, and a scanned room over 0.3
MIN_SURFACE_CHECK_VOXEL_COUNT = 200
MAX_VOXELS_PER_BLOCK = 500_000  # 5 cm voxels
BLOCK_SIZE = (10.0, 10.0, 3.0)  # metres
MAX_FILLED_VOLUME = 10.0  # cubic metres, if they are also most of the cloud
MIN_FILLED_NEIGHBOR_COUNT = 26  # of 27; a surface has about 9, and a corner up to 20

UNITS_REMEDY = "if it is not in metres, give its unit (units=, or --units mm, cm, in or ft)"


def check_precision(xyz: np.ndarray, unit_length: float) -> None:
    """Refuses coordinates that were rounded to float32 far from the origin, even if they are float64 now.

    `xyz` is in the caller's unit, which is `unit_length` metres.
    """
    sample = xyz[:: len(xyz) // 2000 + 1]
    for values in sample[np.isfinite(sample).all(1)].T:
        if len(values) and (magnitude := abs(np.median(values))) * unit_length >= MAX_FLOAT32_COORDINATE:
            with np.errstate(over="ignore"):
                is_rounded = (values.astype(np.float32) == values).all()
            if is_rounded and np.subtract(*np.percentile(values, [98, 2])) < MAX_RANGE / 10:
                step = np.spacing(np.float32(magnitude)) * unit_length
                raise InputError(
                    f"the coordinates have float32 precision at {magnitude:,.0f} from the origin, so they are rounded "
                    f"to {step * 100:.0f} cm; export them as float64, or subtract an offset before they become float32"
                )


def check_density(xyz: np.ndarray, voxels: CoarseVoxelGrid) -> None:
    """Refuses a cloud that is too sparse for 5 cm voxels, or that looks so because of its unit."""
    point_counts = voxels.point_counts
    has_inliers = point_counts.sum() >= MIN_INLIER_FRACTION * len(xyz)
    if has_inliers and np.average(voxels.octant_counts, weights=point_counts) >= MIN_MEAN_OCTANT_COUNT:
        return
    sample = xyz[:: len(xyz) // 2000 + 1].astype(np.float64)
    extents = np.ptp(np.percentile(sample, [2, 98], axis=0), axis=0)
    spacing = _estimate_point_spacing(xyz)
    if extents.min() > MAX_PLAUSIBLE_THICKNESS or spacing > 1:
        raise InputError(
            f"read as metres, the cloud spans {extents.max():,.0f} m and its points are {spacing:.2f} m apart; "
            f"{UNITS_REMEDY}. If it is, it is too sparse: the limit is {MAX_POINT_SPACING} m"
        )
    raise InputError(
        f"the cloud is too sparse: its points are about {spacing * 100:.0f} cm apart; map or export it with voxels "
        f"of 5 cm or less, or accumulate more scans; {UNITS_REMEDY}"
    )


def _estimate_point_spacing(xyz: np.ndarray) -> float:
    """The median distance to the fourth nearest neighbour, which is the pitch of a regular grid on a surface."""
    distances = np.abs(xyz - xyz[len(xyz) // 2]).max(1)
    local_count = min(len(xyz), 20_000)
    local_xyz = np.unique(xyz[np.argpartition(distances, local_count - 1)[:local_count]], axis=0)
    return float(np.median(KDTree(local_xyz).query(local_xyz, [min(5, len(local_xyz))])[0]))


def check_shape(xyz: np.ndarray, voxels: CoarseVoxelGrid) -> None:
    """Refuses a planar cloud, and one whose far parts would be dropped."""
    step = len(xyz) // 20_000 + 1
    sample = xyz[::step].astype(np.float64)
    is_distant = np.abs(sample - np.median(sample, axis=0)).max(1) > MAX_RANGE
    if is_distant.mean() > 0.02:
        raise InputError(f"the cloud spans more than {MAX_RANGE / 1000:.0f} km; encode each site separately")
    inliers = sample[voxels.point_voxels[::step] >= 0]
    if np.linalg.eigvalsh(np.cov(inliers.T))[0] < MIN_THICKNESS**2:
        raise InputError("the cloud is flat, as a 2D laser map is; objects need a 3D scan")


def check_surfaces(voxels: CoarseVoxelGrid) -> None:
    """Refuses noise, in which the networks would see objects."""
    voxel_count = len(voxels.centroids)
    planar_fraction = len(voxels.planar_indices) / voxel_count
    if voxel_count >= MIN_SURFACE_CHECK_VOXEL_COUNT and planar_fraction < MIN_PLANAR_FRACTION:
        raise InputError(
            f"the cloud looks like noise: only {planar_fraction:.0%} of its 10 cm voxels lie on a surface; check the "
            f"poses that it was fused with, and {UNITS_REMEDY}"
        )


def check_voxel_count(voxels: CoarseVoxelGrid) -> None:
    """Bounds the time and memory of one tile, which grow with its voxels and their neighbours."""
    remedy = "remove noise and vegetation, or crop the cloud"
    is_filled = voxels.neighbor_counts >= MIN_FILLED_NEIGHBOR_COUNT
    filled_volume = is_filled.sum() / 1000
    if filled_volume > MAX_FILLED_VOLUME and is_filled.mean() > 0.5:
        raise InputError(
            f"the points fill a volume of {filled_volume:,.0f} m³ instead of lying on surfaces, and the limit is "
            f"{MAX_FILLED_VOLUME:.0f} m³ of filled voxels; {remedy}"
        )
    if voxels.octant_counts.sum() > MAX_VOXELS_PER_BLOCK:
        block_indices = grid.find_unique_keys(grid.compute_voxel_keys(voxels.centroids / BLOCK_SIZE, 1.0))[1]
        voxel_count = int(np.bincount(block_indices, voxels.octant_counts).max())
        if voxel_count > MAX_VOXELS_PER_BLOCK:
            raise InputError(
                f"the cloud has {voxel_count:,} occupied 5 cm voxels within 10 x 10 x 3 m, and the limit is "
                f"{MAX_VOXELS_PER_BLOCK:,}; {remedy}"
            )
