"""Selects keyframes from a stream of frames, by motion and sharpness."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.errors import InputError

MIN_TRANSLATION = 0.15  # metres
MIN_ROTATION_DEGREES = 10.0
SHARPNESS_IMAGE_WIDTH = 320  # pixels; downscaling averages the sensor noise out


@dataclass(frozen=True, eq=False)
class Keyframe:
    frame: CameraFrame
    sharpness: float


def select_keyframes(frames: Iterable[CameraFrame]) -> Iterator[Keyframe]:
    """Yields the sharpest of each run of frames whose poses are near the run's first. It holds one frame at a time."""
    best = None
    start_pose = np.eye(4)
    for frame in frames:
        if not isinstance(frame, CameraFrame):
            raise InputError(f"frames must hold CameraFrame objects, not {type(frame).__name__}")
        if best is not None and _has_moved(start_pose, frame.pose):
            yield best
            best = None
        if best is None:
            start_pose = frame.pose
        sharpness = compute_sharpness(frame.image)
        if best is None or sharpness > best.sharpness:
            # A generator may overwrite its buffers with the next frame.
            depth = None if frame.depth is None else frame.depth.copy()
            best = Keyframe(replace(frame, image=frame.image.copy(), depth=depth), sharpness)
    if best is not None:
        yield best


def compute_sharpness(image: np.ndarray) -> float:
    """Returns the energy ratio of the second to the first derivative along the blurrier axis. Contrast cancels."""
    factor = max(round(image.shape[1] / SHARPNESS_IMAGE_WIDTH), 1)
    gray = np.asarray(Image.fromarray(image).convert("L").reduce(factor), np.float32)
    gradients = [np.diff(gray, axis=axis) for axis in (0, 1)]
    return min(
        float(np.square(np.diff(gradient, axis=axis)).mean() / (np.square(gradient).mean() + 1))
        for axis, gradient in enumerate(gradients)
    )


def _has_moved(first: np.ndarray, second: np.ndarray) -> bool:
    cosine = (np.trace(first[:3, :3].T @ second[:3, :3]) - 1) / 2
    distance = np.linalg.norm(first[:3, 3] - second[:3, 3])
    return bool(distance > MIN_TRANSLATION or cosine < np.cos(np.radians(MIN_ROTATION_DEGREES)))
