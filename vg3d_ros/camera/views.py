"""Crops an object out of a keyframe, and keeps each object's best views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vg3d_ros.camera.encoder import IMAGE_SIZE
from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.camera.keyframes import Keyframe

MIN_VISIBLE_FRACTION = 0.2  # of the object's points, which include its far side
MIN_VISIBLE_POINT_COUNT = 5
MIN_OBJECT_SIZE = 20  # pixels along the longer side
CROP_MARGIN = 0.15  # object sizes on each side
MAX_CROP_ASPECT_RATIO = 1.5
SHARPNESS_EXPONENT = 0.5
MIN_VIEW_ANGLE_DEGREES = 12.0  # between two views of one object
MIN_REPLACEMENT_GAIN = 1.5  # in quality, to replace a view that is already embedded


@dataclass(frozen=True, eq=False)
class View:
    quality: float  # comparable only between views of one object
    direction: np.ndarray  # (3,) unit vector from the object to the camera


@dataclass(frozen=True, eq=False)
class CroppedView(View):
    image: np.ndarray  # (IMAGE_SIZE, IMAGE_SIZE, 3)


@dataclass(frozen=True, eq=False)
class EmbeddedView(View):
    embedding: np.ndarray  # (D,)
    object_length: float  # metres, when the view was taken


def rate_view(keyframe: Keyframe, xyz: np.ndarray, pixels: np.ndarray) -> View | None:
    """`pixels` are those of the visible ones among the object's points `xyz`. Returns None for a useless view."""
    visible_fraction = len(pixels) / len(xyz)
    if len(pixels) < MIN_VISIBLE_POINT_COUNT or visible_fraction < MIN_VISIBLE_FRACTION:
        return None
    size = np.ptp(pixels, axis=0)
    if size.max() < MIN_OBJECT_SIZE:
        return None
    resolution = min(np.sqrt(size.prod()) / IMAGE_SIZE, 1)
    quality = visible_fraction**2 * resolution * keyframe.sharpness**SHARPNESS_EXPONENT
    offset = keyframe.frame.pose[:3, 3] - xyz.mean(0)
    return View(float(quality), offset / np.linalg.norm(offset)) if quality > 0 else None


def find_slot(views: Sequence[View], view: View, max_count: int) -> int | None:
    """Returns the index at which `view` belongs, which is len(views) to append it, or None if it adds nothing."""
    min_cosine = np.cos(np.radians(MIN_VIEW_ANGLE_DEGREES))
    similar_indices = [index for index, other in enumerate(views) if other.direction @ view.direction > min_cosine]
    if not similar_indices and len(views) < max_count:
        return len(views)
    qualities = [other.quality * (MIN_REPLACEMENT_GAIN if isinstance(other, EmbeddedView) else 1) for other in views]
    index = max(similar_indices, key=qualities.__getitem__) if similar_indices else int(np.argmin(qualities))
    return index if view.quality > qualities[index] else None


def crop_object(frame: CameraFrame, pixels: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Returns the region around `pixels`, rotated in steps of 90 degrees so that the cloud's `up` points up."""
    low, high = np.percentile(pixels, [1, 99], axis=0)
    size = (high - low + 1) * (1 + 2 * CROP_MARGIN)
    size = np.maximum(size, size.max() / MAX_CROP_ASPECT_RATIO)
    left, top = np.maximum((low + high + 1 - size) / 2, 0)
    right, bottom = np.minimum((low + high + 1 + size) / 2, frame.size)
    crop = Image.fromarray(frame.image).resize((IMAGE_SIZE, IMAGE_SIZE), box=(left, top, right, bottom))
    up_x, up_y, _ = up @ frame.pose[:3, :3]
    return np.rot90(np.asarray(crop), round(np.arctan2(up_x, -up_y) / (np.pi / 2)))
