"""Free-space carving: finds the map's points that a sensor sees through, such as those of a removed object.

A PointCloud2 has no intrinsics, so each cloud is projected into a spherical range image. A point is seen through if

1. every ray within the tolerance of it passes it, which allows for pose errors and range noise;
2. the next ray beyond the tolerance passes it too, on all four sides, which protects a floor at a grazing angle; and
3. one ray goes through the point itself, which protects a thin object between the rays of a sparse sensor.

In a dense image an empty pixel is a dropout, often on a dark or thin object, so it counts as a ray that does not pass.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.jit import compile_kernel
from vg3d_ros.mapping.frame_policy import OPTICAL_TO_BODY
from vg3d_ros.mapping.sensor_pose import SensorPose

# Lengths are metres, and angles radians.
COLUMN_COUNT = 720
ROW_COUNT = COLUMN_COUNT // 2
PIXEL_ANGLE = 2 * np.pi / COLUMN_COUNT
MIN_RANGE = 0.2
MAX_RANGE = 10.0
MAX_ELEVATION = np.radians(70)  # with MIN_RANGE, this keeps every search inside the image's rows
TOLERANCE_OFFSET = 0.03
TOLERANCE_PER_METRE = 0.015  # of range
MAX_RAY_GAP_PIXELS = 12  # searched beyond the tolerance for the next ray
MIN_DENSE_FRACTION = 0.9  # of the pixels with a return whose diagonal neighbour has one too
# A ray goes through a point if it is within these distances of it.
MAX_LATERAL_OFFSET = 0.012
MIN_LATERAL_ANGLE = 0.6 * PIXEL_ANGLE  # a pixel keeps only one of its rays
MAX_STEEPER_OFFSET = 0.025
MAX_SHALLOWER_OFFSET = 0.004  # a lidar's ring that is shallower than the point may be skimming a table top

# What a cloud says about a point.
UNOBSERVED = 0
BLOCKED = 1  # by the point's own surface, or by an occluder
SEEN_THROUGH = 2


@dataclass(frozen=True, eq=False)
class RangeImage:
    pose: RigidTransform  # from a frame at the sensor, with x forward and z up, to the map's frame
    is_camera: bool
    is_dense: bool
    pixels: np.ndarray  # (ROW_COUNT, COLUMN_COUNT, 3) range, row and column of the nearest return; 0 for none

    @staticmethod
    def from_points(xyz: np.ndarray, sensor: SensorPose) -> RangeImage:
        """`xyz` is (N, 3), in the map's frame."""
        pose = sensor.transform @ RigidTransform(OPTICAL_TO_BODY.T) if sensor.is_camera else sensor.transform
        pixels = _render_pixels(pose.inverse.apply_as_float32(xyz))
        has_return = pixels[..., 0] > 0
        neighbor_count = np.count_nonzero(has_return[1:, 1:] & has_return[:-1, :-1])
        is_dense = neighbor_count > MIN_DENSE_FRACTION * np.count_nonzero(has_return)
        return RangeImage(pose, sensor.is_camera, bool(is_dense), pixels)

    def sample_ray_endpoints(self) -> np.ndarray:
        """Returns (N, 3) points in the map's frame where free space ends, at most one for each 2 x 2 pixels."""
        return self.pose.apply(_sample_ray_endpoints(self.pixels))

    def classify_points(self, xyz: np.ndarray) -> np.ndarray:
        """Returns UNOBSERVED, BLOCKED or SEEN_THROUGH for each of the (N, 3) points in the map's frame."""
        return _classify_points(self.pose.inverse.apply_as_float32(xyz), self.pixels, self.is_camera, self.is_dense)


@compile_kernel(inline="always")
def _project_point(xyz: np.ndarray, index: int) -> tuple[float, float, float]:
    """Returns the range, and the fractional row and column."""
    horizontal_range = np.sqrt(xyz[index, 0] ** 2 + xyz[index, 1] ** 2)
    row = np.arctan2(xyz[index, 2], horizontal_range) / PIXEL_ANGLE + ROW_COUNT / 2
    column = np.arctan2(xyz[index, 1], xyz[index, 0]) / PIXEL_ANGLE + COLUMN_COUNT / 2
    return np.sqrt(horizontal_range**2 + xyz[index, 2] ** 2), row, min(max(column, 0.0), COLUMN_COUNT - 1e-3)


@compile_kernel()
def _render_pixels(xyz: np.ndarray) -> np.ndarray:
    pixels = np.zeros((ROW_COUNT, COLUMN_COUNT, 3), np.float32)
    for index in range(len(xyz)):
        distance, row, column = _project_point(xyz, index)
        if 0 < distance < np.inf and 0 <= row < ROW_COUNT:  # also not NaN
            pixel = pixels[int(row), int(column)]
            if pixel[0] == 0 or distance < pixel[0]:
                pixel[0] = distance
                pixel[1] = row
                pixel[2] = column
    return pixels


@compile_kernel()
def _sample_ray_endpoints(pixels: np.ndarray) -> np.ndarray:
    endpoints = np.empty((ROW_COUNT * COLUMN_COUNT // 4, 3))
    count = 0
    for row in range(0, ROW_COUNT, 2):
        for column in range(0, COLUMN_COUNT, 2):
            distance = max(
                pixels[row, column, 0],
                pixels[row, column + 1, 0],
                pixels[row + 1, column, 0],
                pixels[row + 1, column + 1, 0],
            )
            if distance > MIN_RANGE:
                length = min(distance * (1 - TOLERANCE_PER_METRE) - TOLERANCE_OFFSET, MAX_RANGE)
                elevation = (row + 1 - ROW_COUNT / 2) * PIXEL_ANGLE
                azimuth = (column + 1 - COLUMN_COUNT / 2) * PIXEL_ANGLE
                endpoints[count, 0] = length * np.cos(elevation) * np.cos(azimuth)
                endpoints[count, 1] = length * np.cos(elevation) * np.sin(azimuth)
                endpoints[count, 2] = length * np.sin(elevation)
                count += 1
    return endpoints[:count]


@compile_kernel()
def _classify_points(xyz: np.ndarray, pixels: np.ndarray, is_camera: bool, is_dense: bool) -> np.ndarray:
    states = np.full(len(xyz), UNOBSERVED, np.uint8)
    for index in range(len(xyz)):
        distance, row, column = _project_point(xyz, index)
        if not (MIN_RANGE < distance < MAX_RANGE and abs(row - ROW_COUNT / 2) * PIXEL_ANGLE < MAX_ELEVATION):
            continue
        tolerance = TOLERANCE_OFFSET + TOLERANCE_PER_METRE * distance
        if 0 < pixels[int(row), int(column), 0] < distance + tolerance:  # the common case
            states[index] = BLOCKED
        else:
            states[index] = _classify_point(pixels, tolerance, distance, row, column, is_camera, is_dense)
    return states


@compile_kernel()
def _classify_point(
    pixels: np.ndarray, tolerance: float, distance: float, row: float, column: float, is_camera: bool, is_dense: bool
) -> int:
    row_size = distance * PIXEL_ANGLE  # metres at the point
    column_size = row_size * np.cos((row - ROW_COUNT / 2) * PIXEL_ANGLE)
    row_radius = int(tolerance / row_size + 0.5)
    column_radius = int(tolerance / column_size + 0.5)
    max_lateral_offset = max(MAX_LATERAL_OFFSET, MIN_LATERAL_ANGLE * distance)
    steeper_sign = 1 if row > ROW_COUNT / 2 else -1
    has_central_ray = False
    for row_index in range(int(row) - row_radius, int(row) + row_radius + 1):
        for column_index in range(int(column) - column_radius, int(column) + column_radius + 1):
            wrapped_index = column_index % COLUMN_COUNT
            ray_range = pixels[row_index, wrapped_index, 0]
            if ray_range == 0:
                if is_dense:
                    return UNOBSERVED
                continue
            vertical = (pixels[row_index, wrapped_index, 1] - row) * row_size * steeper_sign
            lateral = (pixels[row_index, wrapped_index, 2] + column_index - wrapped_index - column) * column_size
            if max(ray_range - distance, 0) ** 2 + vertical**2 + lateral**2 < tolerance**2:
                return BLOCKED
            if ray_range > distance + tolerance and abs(lateral) <= max_lateral_offset:
                # A camera samples every surface in view, even if its cloud is downsampled afterwards.
                has_central_ray |= is_camera or -MAX_SHALLOWER_OFFSET <= vertical <= MAX_STEEPER_OFFSET
    if not has_central_ray:
        return UNOBSERVED
    for sign in (-1, 1):
        vertical_range = _find_next_range(pixels, int(row), int(column), sign, 0, row_radius, column_radius)
        lateral_range = _find_next_range(pixels, int(row), int(column), 0, sign, column_radius, row_radius)
        if min(vertical_range, lateral_range) <= distance:
            return UNOBSERVED
    return SEEN_THROUGH


@compile_kernel()
def _find_next_range(
    pixels: np.ndarray, row: int, column: int, row_step: int, column_step: int, first_step: int, half_width: int
) -> float:
    """Walks a strip from a pixel in one direction. Returns the range of the first ray from `first_step` on, or 0."""
    for step in range(first_step, first_step + MAX_RAY_GAP_PIXELS + 1):
        for rank in range(2 * half_width + 1):
            offset = (rank + 1) // 2 * (1 if rank % 2 else -1)  # 0, 1, -1, 2, -2, ...
            row_index = row + step * row_step + offset * column_step
            ray_range = pixels[row_index, (column + step * column_step + offset * row_step) % COLUMN_COUNT, 0]
            if ray_range:
                return ray_range
    return 0.0
