"""The checks that every cloud passes before it is encoded. Each input is corrected, or refused with its cause."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError
from vg3d_ros.options import Units, Up
from vg3d_ros.preprocessing import camera_view, validation
from vg3d_ros.preprocessing.coarse_grid import downsample_with_normals
from vg3d_ros.preprocessing.gravity_alignment import (
    MAX_SMALL_TILT_DEGREES,
    Z_AXIS,
    compute_leveling_rotation,
    list_up_candidates,
)
from vg3d_ros.preprocessing.hypothesis_selection import HypothesisSelection
from vg3d_ros.preprocessing.pipeline import VoxelizedInput
from vg3d_ros.preprocessing.plausibility import TileScorer
from vg3d_ros.preprocessing.tiling import TilingConfig
from vg3d_ros.result import Viewpoint

UNIT_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}  # metres
UP_VECTORS = {
    f"{sign}{name}": float(f"{sign}1") * np.eye(3)[axis] for axis, name in enumerate("xyz") for sign in ("", "-")
}


@dataclass(frozen=True, eq=False)
class ValidatedCloud:
    cloud: VoxelizedInput
    up: np.ndarray  # (3,) unit vector in the caller's frame
    sensor_viewpoint: Viewpoint | None  # if the cloud is one depth image in its camera's frame
    doubts: tuple[str, ...]  # evidence against the up axis or the scale that was too weak to act on

    @property
    def up_rotation(self) -> np.ndarray:
        """From the caller's frame to the one in which boxes are upright; a small tilt is left as it is."""
        is_upright = self.up @ Z_AXIS > np.cos(np.radians(MAX_SMALL_TILT_DEGREES))
        return np.eye(3) if is_upright else compute_leveling_rotation(self.up)


def validate_cloud(
    points: Points,
    up: Up | Literal["auto"],
    units: Units | Literal["auto"],
    tiling: TilingConfig,
    scorer: TileScorer | None,
) -> ValidatedCloud:
    """Checks precision, density, size, up axis and scale. An explicit `up` or `units` is not questioned."""
    for name, value, options in (("up", up, get_args(Up)), ("units", units, get_args(Units))):
        if value not in ("auto", *options):
            raise InputError(f"{name} must be auto or one of {', '.join(options)}, not {value!r}")
    unit_length = UNIT_LENGTHS.get(units, 1.0)
    validation.check_precision(points.xyz, unit_length)
    points = _invalidate_zero_points(points if unit_length == 1 else replace(points, xyz=points.xyz * unit_length))

    finite_indices = points.find_finite_indices()
    xyz = points.xyz if len(finite_indices) == len(points.xyz) else points.xyz[finite_indices]
    voxels = downsample_with_normals(xyz)
    validation.check_density(xyz, voxels)
    validation.check_shape(xyz, voxels)
    validation.check_voxel_count(voxels)
    validation.check_surfaces(voxels)
    cloud = VoxelizedInput(points, finite_indices, voxels)

    convention = camera_view.OPTICAL_CONVENTION if up == "optical" else camera_view.detect_camera_convention(xyz)
    if convention is not None and up in UP_VECTORS and UP_VECTORS[up] @ convention[1] < 1:
        convention = None
    normals = voxels.normals[:: len(voxels.normals) // 50_000 + 1]
    # A body frame, with x forward, may equally be a map frame that starts at the robot, so it is expected to be level.
    is_camera = convention is not None and convention[1] @ Z_AXIS == 0
    if convention is not None and is_camera:
        expected_up = camera_view.compute_expected_up(convention)
        up_candidates = list_up_candidates(normals, expected_up, camera_view.MAX_PITCH_ERROR_DEGREES)
    else:
        up_candidates = list_up_candidates(normals, UP_VECTORS.get(up, Z_AXIS), MAX_SMALL_TILT_DEGREES)

    if is_camera:  # a camera looks down at the floor and at table tops
        center = voxels.centroids.mean(0)
        up_candidates[1:] = [candidate for candidate in up_candidates[1:] if center @ candidate < 0]

    selection = HypothesisSelection(cloud, up_candidates, tiling, scorer)
    up_index, up_doubt = selection.select_up_index() if up == "auto" else (0, None)
    # A depth camera measures in metres, and one view shows too little to say otherwise.
    scale_doubt = selection.check_scale(up_index) if units == "auto" and convention is None else None
    sensor_viewpoint = Viewpoint(np.zeros(3), convention[0]) if convention is not None and is_camera else None
    doubts = tuple(doubt for doubt in (up_doubt, scale_doubt) if doubt)
    return ValidatedCloud(cloud, up_candidates[up_index], sensor_viewpoint, doubts)


def _invalidate_zero_points(points: Points) -> Points:
    """Some drivers write (0, 0, 0) for a pixel without depth."""
    indices = np.flatnonzero(points.xyz[:, 2] == 0)
    indices = indices[~points.xyz[indices].any(1)]
    if len(indices) < 2:
        return points
    xyz = points.xyz.copy()
    xyz[indices] = np.nan
    return replace(points, xyz=xyz)
