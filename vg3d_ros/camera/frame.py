"""One posed camera image."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vg3d_ros.errors import InputError

MIN_IMAGE_SIZE = 32  # pixels
FIELD_OF_VIEW_RANGE = (5.0, 150.0)  # degrees
MAX_FOCAL_LENGTH_RATIO = 2.0
MAX_PRINCIPAL_POINT_OFFSET = 0.22  # image sizes from the centre; intrinsics for half the resolution are 0.25 off
ROTATION_TOLERANCE = 0.01
MAX_MEDIAN_DEPTH = 100.0  # metres


@dataclass(frozen=True, eq=False)
class CameraFrame:
    """A rectified image with its pose. The arrays are not copied."""

    image: np.ndarray  # (H, W, 3) RGB bytes
    intrinsics: np.ndarray  # (3, 3)
    pose: np.ndarray  # (4, 4) from the optical frame (x right, y down, z forward) to the cloud's, in metres
    depth: np.ndarray | None = None  # (H, W) metres along z; 0 or NaN where invalid

    def __post_init__(self) -> None:
        object.__setattr__(self, "image", _validate_image(self.image))
        object.__setattr__(self, "intrinsics", _validate_intrinsics(self.intrinsics, self.size))
        object.__setattr__(self, "pose", _validate_pose(self.pose))
        if self.depth is not None:
            object.__setattr__(self, "depth", _validate_depth(self.depth, self.image.shape[:2]))

    @property
    def size(self) -> np.ndarray:
        """The width and height in pixels."""
        return np.array(self.image.shape[1::-1])


def _validate_image(value: np.ndarray) -> np.ndarray:
    image = np.asarray(value)
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
        raise InputError(f"image must be (H, W, 3) RGB of uint8, not {image.shape} of {image.dtype}")
    if min(image.shape[:2]) < MIN_IMAGE_SIZE:
        raise InputError(f"image must be at least {MIN_IMAGE_SIZE} pixels high and wide, not {image.shape[:2]}")
    return image


def _convert_matrix(name: str, value: np.ndarray, size: int) -> np.ndarray:
    try:
        matrix = np.array(value, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a {size} x {size} matrix of numbers: {error}") from error
    if matrix.shape != (size, size):
        raise InputError(f"{name} must be a {size} x {size} matrix, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} must be finite, not {matrix.tolist()}")
    return matrix


def _validate_intrinsics(value: np.ndarray, image_size: np.ndarray) -> np.ndarray:
    intrinsics = _convert_matrix("intrinsics", value, 3)
    focal_lengths = intrinsics.diagonal()[:2]
    if (focal_lengths <= 0).any():
        raise InputError(f"intrinsics must have positive focal lengths, not {focal_lengths}; calibrate the camera")
    if not np.allclose([intrinsics[1, 0], *intrinsics[2]], (0, 0, 0, 1)):
        raise InputError(f"intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {intrinsics.tolist()}")
    if focal_lengths.max() > MAX_FOCAL_LENGTH_RATIO * focal_lengths.min():
        raise InputError(f"intrinsics must have similar focal lengths, not {focal_lengths}")
    width, height = image_size
    field_of_view = np.degrees(2 * np.arctan(width / 2 / focal_lengths[0]))
    if not FIELD_OF_VIEW_RANGE[0] <= field_of_view <= FIELD_OF_VIEW_RANGE[1]:
        raise InputError(f"intrinsics give a field of view of {field_of_view:.0f} degrees; fx and fy must be in pixels")
    if (np.abs(intrinsics[:2, 2] / image_size - 0.5) > MAX_PRINCIPAL_POINT_OFFSET).any():
        raise InputError(
            f"intrinsics have the principal point {intrinsics[:2, 2]}, far from the centre of a {width} x {height} "
            "image; scale them to this image's resolution"
        )
    return intrinsics


def _validate_pose(value: np.ndarray) -> np.ndarray:
    pose = _convert_matrix("pose", value, 4)
    if not np.allclose(pose[3], (0, 0, 0, 1), atol=1e-5):
        raise InputError(f"pose must have the last row (0, 0, 0, 1), not {pose[3]}; it may be transposed")
    rotation = pose[:3, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=ROTATION_TOLERANCE) or np.linalg.det(rotation) < 0:
        raise InputError("pose must be a rigid transform, but its upper left 3 x 3 block scales, shears or mirrors")
    return pose


def _validate_depth(value: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    depth = np.asarray(value)
    if depth.shape != shape:
        raise InputError(f"depth must be registered to the image and have its shape {shape}, not {depth.shape}")
    if depth.dtype.kind != "f":
        raise InputError(f"depth must be floating-point metres, not {depth.dtype}; divide millimetres by 1000")
    samples = depth[::8, ::8]
    samples = samples[np.isfinite(samples) & (samples > 0)]
    if len(samples) and (median := np.median(samples)) > MAX_MEDIAN_DEPTH:
        raise InputError(f"depth must be in metres, but its median is {median:.0f}; divide millimetres by 1000")
    return depth
