"""Detects from the clouds alone that their frame moves, if TF does not show it."""

import numpy as np

from vg3d_ros.mapping.registration import MIN_POINT_COUNT, Surface, select_finite_points

INITIAL_CHECK_COUNT = 10  # every one of the first clouds is checked
CHECK_INTERVAL = 5  # and then one in this many
MIN_STATIONARY_OVERLAP = 0.5
DIRECTION_BIN_RADIANS = np.radians(15)
MIN_SENSOR_BIN_COUNT = 12  # a field of view of 60 by 45 degrees
MIN_SENSOR_VIEW_IOU = 0.4
MIN_SAME_VIEW_IOU = 0.75
MIN_THICKNESS_METRES = 0.15  # the minimum standard deviation; adjacent thin slices of a room resemble each other


class MotionDetector:
    """Compares clouds with the first one.

    Increments in a fixed frame need not overlap, so a low overlap shows motion only if the frame is a sensor's: by its
    name, or because every cloud covers the same directions from the origin.
    """

    def __init__(self, has_sensor_name: bool) -> None:
        self._has_sensor_name = has_sensor_name
        self._is_view_constant = True
        self._reference: Surface | None = None
        self._reference_bins: set[int] = set()
        self._cloud_count = 0

    def detect_motion(self, xyz: np.ndarray) -> bool:
        self._cloud_count += 1
        is_due = self._cloud_count <= INITIAL_CHECK_COUNT or self._cloud_count % CHECK_INTERVAL == 0
        if not (is_due and (self._has_sensor_name or self._is_view_constant)):
            return False
        xyz = select_finite_points(xyz)
        if len(xyz) < MIN_POINT_COUNT:
            return False
        surface = Surface(xyz)
        bins = _find_direction_bins(surface.sample)
        if self._reference is None:
            self._reference = surface
            self._reference_bins = bins
            return False
        view_iou = len(bins & self._reference_bins) / len(bins | self._reference_bins)
        self._is_view_constant &= view_iou >= MIN_SENSOR_VIEW_IOU
        is_thin = np.linalg.eigvalsh(np.cov(surface.sample.T))[0] < MIN_THICKNESS_METRES**2
        if not self._has_sensor_name and (is_thin or not self._is_view_constant):
            return False
        is_sensor = self._has_sensor_name or (view_iou >= MIN_SAME_VIEW_IOU and len(bins) >= MIN_SENSOR_BIN_COUNT)
        overlap = max(self._reference.measure_overlap(surface.sample), surface.measure_overlap(self._reference.sample))
        return (is_sensor and overlap < MIN_STATIONARY_OVERLAP) or surface.is_displaced_copy(self._reference.sample)


def _find_direction_bins(xyz: np.ndarray) -> set[int]:
    azimuths = np.arctan2(xyz[:, 1], xyz[:, 0]) // DIRECTION_BIN_RADIANS
    elevations = np.arctan2(xyz[:, 2], np.hypot(xyz[:, 0], xyz[:, 1])) // DIRECTION_BIN_RADIANS
    return set((azimuths * 1000 + elevations).astype(int).tolist())
