"""Estimates gravity and the direction of the walls from surface normals."""

import numpy as np
from scipy.spatial.transform import Rotation

Z_AXIS = np.array([0.0, 0.0, 1.0])
MAX_SMALL_TILT_DEGREES = 22.0
MIN_NORMAL_COUNT = 10
MIN_SUPPORT_GAIN = 0.15  # fraction of the normals that a larger tilt must explain in addition
MIN_RAMP_SUPPORT_GAIN = 0.03


def list_up_candidates(normals: np.ndarray, expected_up: np.ndarray, max_tilt_degrees: float) -> list[np.ndarray]:
    """Returns the unit vectors that could be up, the likeliest first.

    The first is the dominant normal within `max_tilt_degrees` of `expected_up`, unless the surfaces contradict that.
    The others are the signed axes of the surfaces' Manhattan frame.
    """
    nearby_normals = normals[np.abs(normals @ expected_up) > np.cos(np.radians(max_tilt_degrees))]
    nearest_up = _refine_axis(normals, _find_dominant_axis(nearby_normals, expected_up))
    # A ramp can be the largest plane, but the walls are orthogonal to the floor.
    other_normals = nearby_normals[np.abs(nearby_normals @ nearest_up) < np.cos(np.radians(5))]
    other_up = _refine_axis(normals, _find_dominant_axis(other_normals, nearest_up))
    if _compute_support(normals, other_up, 4) > _compute_support(normals, nearest_up, 4) + MIN_RAMP_SUPPORT_GAIN:
        nearest_up = other_up
    nearest_up *= np.sign(nearest_up @ expected_up)

    first_axis = _refine_axis(normals, _find_dominant_axis(normals, nearest_up))
    # A single plane leaves the rotation about its normal free, so the axis nearest to `expected_up` is the default.
    default_axis = _orthogonalize_vector(expected_up, first_axis)
    orthogonal_normals = normals[np.abs(normals @ first_axis) < np.sin(np.radians(8))]
    second_axis = _orthogonalize_vector(_find_dominant_axis(orthogonal_normals, default_axis), first_axis)
    axes = [first_axis, *(_refine_axis(normals, axis) for axis in (second_axis, np.cross(first_axis, second_axis)))]
    candidates = sorted((sign * axis for axis in axes for sign in (1, -1)), key=lambda up: -up @ expected_up)

    if _compute_support(normals, candidates[0]) > _compute_support(normals, nearest_up) + MIN_SUPPORT_GAIN:
        return candidates
    return [nearest_up, *(up for up in candidates if up @ nearest_up < np.cos(np.radians(10)))]


def compute_leveling_rotation(up: np.ndarray) -> np.ndarray:
    """Returns the (3, 3) shortest rotation that takes the unit vector `up` to +z."""
    axis = np.cross(up, Z_AXIS)
    sine = np.linalg.norm(axis)
    axis = axis / sine if sine > 1e-9 else np.array([1.0, 0.0, 0.0])
    return Rotation.from_rotvec(axis * np.arctan2(sine, up[2])).as_matrix()


def estimate_wall_yaw(normals: np.ndarray) -> float:
    """Returns the dominant direction of vertical surfaces, modulo 90 degrees, in radians."""
    wall_normals = normals[np.abs(normals[:, 2]) < 0.2]
    phases = np.exp(4j * np.arctan2(wall_normals[:, 1], wall_normals[:, 0]))  # equal for the four walls of a room
    seeds = np.exp(2j * np.pi * np.arange(24) / 24)
    mode = seeds[np.exp(8 * (phases[:, None] / seeds).real).sum(0).argmax()]
    for _ in range(3):  # mean shift with a von Mises kernel
        mode = np.exp(1j * np.angle(phases @ np.exp(12 * (phases / mode).real)))
    return float(np.angle(mode)) / 4


def _find_dominant_axis(normals: np.ndarray, default: np.ndarray) -> np.ndarray:
    if len(normals) < MIN_NORMAL_COUNT:
        return default
    sample = normals[:: len(normals) // 300 + 1]
    return sample[(np.abs(sample @ sample.T) > np.cos(np.radians(5))).sum(1).argmax()]


def _refine_axis(normals: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Fits the axis, up to sign, to the normals that are nearly parallel or nearly orthogonal to it."""
    for tolerance in np.radians([8, 5, 3, 3]):
        cosines = np.abs(normals @ axis)
        parallel = normals[cosines > np.cos(tolerance)]
        orthogonal = normals[cosines < np.sin(tolerance)]
        if len(parallel) >= MIN_NORMAL_COUNT:
            axis = np.linalg.eigh(parallel.T @ parallel - 0.3 * orthogonal.T @ orthogonal)[1][:, -1]
    return axis.copy()


def _orthogonalize_vector(vector: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Returns the unit vector orthogonal to `axis` that is nearest to `vector`; any, if the two are parallel."""
    return np.linalg.qr(np.column_stack([axis, vector]))[0][:, 1]


def _compute_support(normals: np.ndarray, up: np.ndarray, tolerance_degrees: float = 8) -> float:
    """Returns the fraction of the surfaces that are horizontal or vertical."""
    cosines = np.abs(normals @ up)
    tolerance = np.radians(tolerance_degrees)
    is_aligned = (cosines > np.cos(tolerance)) | (cosines < np.sin(tolerance))
    return float(is_aligned.sum() / (len(normals) + MIN_NORMAL_COUNT))
