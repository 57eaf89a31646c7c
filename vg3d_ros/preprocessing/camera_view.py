"""Recognises a cloud that is one depth image in its camera's frame."""

import numpy as np

from vg3d_ros.geometry import grid

MAX_HALF_FIELD_OF_VIEW_DEGREES = 68.0
MAX_DEPTH = 20.0  # metres
MIN_DEPTH = 0.1
MAX_OCCLUDED_FRACTION = 0.12
ANGULAR_BIN_SIZE = 0.025  # tangent units, about 1.5 degrees
EXPECTED_PITCH_DEGREES = 30.0  # downwards
MAX_PITCH_ERROR_DEGREES = 42.0

# Forward and up axes: ROS optical frames, OpenGL cameras and ROS body frames.
CAMERA_CONVENTIONS = np.array([[(0, 0, 1), (0, -1, 0)], [(0, 0, -1), (0, 1, 0)], [(1, 0, 0), (0, 0, 1)]], float)
OPTICAL_CONVENTION = CAMERA_CONVENTIONS[0]


def detect_camera_convention(xyz: np.ndarray) -> np.ndarray | None:
    """Returns the (2, 3) forward and up axes if a camera at the origin could have seen all of `xyz` at once."""
    sample = xyz[:: len(xyz) // 20_000 + 1].astype(np.float64)
    ranges = np.linalg.norm(sample, axis=1)
    for convention in CAMERA_CONVENTIONS:
        depths = sample @ convention[0]
        is_visible = depths > np.maximum(ranges * np.cos(np.radians(MAX_HALF_FIELD_OF_VIEW_DEGREES)), MIN_DEPTH)
        is_visible &= depths < MAX_DEPTH
        if is_visible.mean() > 0.98 and _is_single_view(sample[is_visible], depths[is_visible], convention[0]):
            return convention
    return None


def compute_expected_up(convention: np.ndarray) -> np.ndarray:
    """Returns gravity's opposite in the frame of a camera with the typical downward pitch."""
    forward, up = convention
    pitch = np.radians(EXPECTED_PITCH_DEGREES)
    return np.cos(pitch) * up - np.sin(pitch) * forward


def _is_single_view(xyz: np.ndarray, depths: np.ndarray, forward: np.ndarray) -> bool:
    """Whether the points surround the optical axis, and few lie far behind another on the same ray."""
    image_points = xyz / depths[:, None] - forward
    low, high = np.percentile(image_points, [1, 99], axis=0)
    if (low > 0.1).any() or (high < -0.1).any():
        return False
    keys, bin_indices = grid.find_unique_keys(grid.compute_voxel_keys(image_points, ANGULAR_BIN_SIZE))
    min_depths = grid.compute_group_minima(depths, bin_indices, len(keys))
    return bool((depths > 1.1 * min_depths[bin_indices] + 0.1).mean() < MAX_OCCLUDED_FRACTION)
