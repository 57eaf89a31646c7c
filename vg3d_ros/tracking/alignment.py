"""Aligns two consecutive maps: registers their objects, and verifies the result on their surfaces."""

from dataclasses import dataclass

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.tracking.objects import ObjectSet
from vg3d_ros.tracking.registration import register_objects

MIN_SURFACE_HEIGHT = 0.25  # metres; the floors of any two maps overlap
FLOOR_PERCENTILE = 2  # of the heights, in a cloud without a floor estimate
OVERLAP_VOXEL_SIZE = 0.2  # metres
MIN_SURFACE_OVERLAP = 0.5  # of the smaller map's voxels


@dataclass(frozen=True, eq=False)
class MapAlignment:
    previous: PreprocessedCloud
    current: PreprocessedCloud
    motion: RigidTransform  # from the previous map frame to the current one
    is_verified: bool  # False if the maps may show different places; `motion` then keeps the caller's frame fixed


def align_maps(
    previous: PreprocessedCloud, previous_objects: ObjectSet, current: PreprocessedCloud, current_objects: ObjectSet
) -> MapAlignment:
    """The surfaces reject a motion that fits only a group of furniture that was moved, or a similar group elsewhere."""
    prior = current.transform @ previous.transform.inverse
    registration = register_objects(
        previous_objects[previous_objects.is_reliable], current_objects[current_objects.is_reliable], prior
    )
    if registration.transform is prior and registration.is_supported:
        return MapAlignment(previous, current, prior, is_verified=True)

    previous_xyz = _extract_surface_points(previous)
    current_keys = _compute_occupied_keys(_extract_surface_points(current))

    def compute_overlap(motion: RigidTransform) -> float:
        keys = _compute_occupied_keys(motion.apply(previous_xyz))
        return np.isin(keys, current_keys, assume_unique=True).sum() / max(min(len(keys), len(current_keys)), 1)

    prior_overlap = compute_overlap(prior)
    if compute_overlap(registration.transform) > max(prior_overlap, MIN_SURFACE_OVERLAP):
        return MapAlignment(previous, current, registration.transform, is_verified=True)
    return MapAlignment(previous, current, prior, is_verified=prior_overlap > MIN_SURFACE_OVERLAP)


def _extract_surface_points(cloud: PreprocessedCloud) -> np.ndarray:
    """Returns points above the lowest floor, in the map frame before the floor is flattened."""
    if cloud.voxels is None or cloud.floor is None:
        xyz = cloud.xyz[cloud.tiles[0].point_indices]
        return xyz[xyz[:, 2] > np.percentile(xyz[:, 2], FLOOR_PERCENTILE) + MIN_SURFACE_HEIGHT]
    xyz = cloud.voxels.centroids + np.outer(cloud.floor.voxel_offsets, (0, 0, 1))
    return xyz[cloud.floor.is_valid & (cloud.voxels.centroids[:, 2] > MIN_SURFACE_HEIGHT)]


def _compute_occupied_keys(xyz: np.ndarray) -> np.ndarray:
    return np.unique(grid.compute_voxel_keys(xyz, OVERLAP_VOXEL_SIZE))
