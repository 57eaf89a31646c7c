"""Validates a caller's arrays, and converts them to canonical dtypes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vg3d_ros.errors import InputError

MAX_POINT_COUNT = 30_000_000
MIN_POINT_COUNT = 50
# Integer colours that peak between 255 and this would be almost black as 16-bit values, so they are refused.
MIN_16_BIT_COLOR_PEAK = 4096
MAX_UNIT_COLOR_PEAK = 1.5  # Float colours that peak below this are on the scale from 0 to 1.
PALETTE_SAMPLE_COUNT = 2000
MAX_FALSE_COLOR_COUNT = 4


@dataclass(frozen=True, eq=False)
class Points:
    xyz: np.ndarray  # (N, 3) float32 or float64; may hold NaNs and infinities
    rgb: np.ndarray | None = None  # (N, 3) bytes
    superpoints: np.ndarray | None = None  # (N,) ids of the segments of a mesh

    @staticmethod
    def from_arrays(xyz: ArrayLike, rgb: ArrayLike | None = None, superpoints: ArrayLike | None = None) -> Points:
        """Copies the arrays, so that the caller may modify them afterwards."""
        xyz = np.asarray(xyz)
        if xyz.ndim != 2 or xyz.shape[1] != 3 or xyz.dtype.kind not in "fiu":
            raise InputError(f"xyz must be an (N, 3) array of numbers, not {xyz.dtype} of shape {xyz.shape}")
        check_point_count(len(xyz))
        xyz = np.array(xyz, np.float32 if xyz.dtype == np.float32 else np.float64, order="C")
        if superpoints is not None and np.shape(superpoints) != (len(xyz),):
            raise InputError(f"superpoints must have one number for each point, not the shape {np.shape(superpoints)}")
        colors = None if rgb is None else convert_colors_to_bytes(np.asarray(rgb), len(xyz))
        return Points(xyz, colors, None if superpoints is None else np.array(superpoints))

    def select_indices(self, indices: np.ndarray) -> Points:
        rgb = None if self.rgb is None else self.rgb.take(indices, 0)
        superpoints = None if self.superpoints is None else self.superpoints.take(indices, 0)
        return Points(self.xyz.take(indices, 0), rgb, superpoints)

    def find_finite_indices(self) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            indices = np.flatnonzero(np.isfinite(self.xyz[:, 0] + self.xyz[:, 1] + self.xyz[:, 2]))
        if len(indices) < MIN_POINT_COUNT:
            cause = f"has only {len(indices)} finite points" if len(self.xyz) else "is empty"
            raise InputError(f"the cloud {cause}; at least {MIN_POINT_COUNT} points are needed")
        return indices

    def get_real_colors(self, indices: np.ndarray) -> np.ndarray | None:
        """Returns `rgb`, or None if it is uniform or false colour, such as green for the ground and red elsewhere."""
        if self.rgb is None:
            return None
        palette = np.unique(self.rgb[indices[:: len(indices) // PALETTE_SAMPLE_COUNT + 1]], axis=0)
        is_false_color = len(palette) <= MAX_FALSE_COLOR_COUNT and np.isin(palette, (0, 255)).all()
        return None if len(palette) < 2 or is_false_color else self.rgb


def check_point_count(point_count: int) -> None:
    if point_count > MAX_POINT_COUNT:
        raise InputError(
            f"the cloud has {point_count:,} points and the limit is {MAX_POINT_COUNT:,}; downsample it to 2 cm"
        )


def convert_colors_to_bytes(rgb: np.ndarray, point_count: int) -> np.ndarray:
    if rgb.shape not in ((point_count, 3), (point_count, 4)) or rgb.dtype.kind not in "fiu":
        raise InputError(
            f"rgb must be a ({point_count}, 3) array of numbers like xyz, not {rgb.dtype} of shape {rgb.shape}"
        )
    rgb = rgb[:, :3]
    if rgb.dtype == np.uint8:
        return np.array(rgb, order="C")
    rgb = np.nan_to_num(rgb, posinf=0, neginf=0)
    low = rgb.min(initial=0)
    high = rgb.max(initial=0)
    min_peak = 256 if rgb.dtype == np.uint16 else MIN_16_BIT_COLOR_PEAK
    if low >= 0 and min_peak <= high <= 65535 and np.array_equal(rgb, rgb.round()):
        return np.ascontiguousarray(rgb.astype(np.uint16) >> 8, np.uint8)
    if low < -0.01 or high > 255.5:
        raise InputError(
            f"colours must be from 0 to 1, from 0 to 255 or 16-bit integers, but these run from {low:g} to {high:g}"
        )
    scale = 255 if rgb.dtype.kind == "f" and high < MAX_UNIT_COLOR_PEAK else 1
    return np.ascontiguousarray((rgb.astype(np.float32) * scale).clip(0, 255).round(), np.uint8)
