"""Checks that frames show the cloud where their poses say that it is."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.camera.projection import Projection, compare_with_depth_image
from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid

MIN_POINT_COUNT = 100
MIN_DEPTH_INLIER_FRACTION = 0.5
MIN_COLOR_CORRELATION = 0.4
MIN_MATCHED_FRAME_FRACTION = 1 / 3  # of those that can be judged
OUTLINE_SHIFT = 0.05  # image sizes
POSE_REMEDY = (
    "each pose must map the optical frame (x right, y down, z forward) to the cloud's frame, in metres, "
    "and the intrinsics must be those of the image"
)


class Mismatch(Enum):
    DEPTH = "the depth image disagrees with the cloud"
    COLOR = "the image's colours disagree with the cloud's"
    OUTLINES = "the image's regions disagree with the outlines of the cloud's objects"


@dataclass
class PoseChecker:
    """Uses the depth image if there is one, else the cloud's colours, else its objects' outlines."""

    rgb: np.ndarray | None  # (S, 3) of the surface's points
    object_indices: np.ndarray  # (S,) from 1; 0 for the background
    _matched_count: int = 0
    _unjudged_count: int = 0
    _mismatch_counts: Counter[Mismatch] = field(default_factory=Counter)

    def check_frame(self, frame: CameraFrame, front_surface: Projection) -> bool:
        """Returns whether the frame matches the cloud, and counts the outcome."""
        if len(front_surface.indices) < MIN_POINT_COUNT:
            self._unjudged_count += 1
            return False
        mismatch = self._find_mismatch(frame, front_surface)
        if mismatch is None:
            self._matched_count += 1
        else:
            self._mismatch_counts[mismatch] += 1
        return mismatch is None

    def raise_if_mismatched(self) -> None:
        """A few frames may fail because someone walks past. If most do, the matches are probably accidents."""
        mismatch_count = self._mismatch_counts.total()
        judged_count = self._matched_count + mismatch_count
        if self._unjudged_count and not judged_count:
            raise InputError(f"the poses do not match the cloud: no frame has the cloud in view; {POSE_REMEDY}")
        if self._matched_count < MIN_MATCHED_FRAME_FRACTION * judged_count:
            cause = self._mismatch_counts.most_common(1)[0][0].value
            raise InputError(
                f"the poses do not match the cloud: in {mismatch_count} of {judged_count} keyframes {cause}; "
                f"{POSE_REMEDY}"
            )

    def _find_mismatch(self, frame: CameraFrame, surface: Projection) -> Mismatch | None:
        if frame.depth is not None:
            is_valid, is_matched = compare_with_depth_image(surface, frame.depth)
            if is_valid.sum() >= MIN_POINT_COUNT:
                return None if is_matched[is_valid].mean() >= MIN_DEPTH_INLIER_FRACTION else Mismatch.DEPTH
        if self.rgb is not None:
            correlation = _compute_correlation(surface.sample_image(frame.image), self.rgb[surface.indices])
            return None if correlation >= MIN_COLOR_CORRELATION else Mismatch.COLOR
        return None if _has_aligned_outlines(frame, surface, self.object_indices) else Mismatch.OUTLINES


def _compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of two (P, 3) arrays of colours. Exposure and a colour cast cancel."""
    first = first - first.mean(0)
    second = second - second.mean(0)
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _has_aligned_outlines(frame: CameraFrame, surface: Projection, object_indices: np.ndarray) -> bool:
    """Whether the objects explain the image's colours better than at 8 shifts. A wrong pose passes 1 time in 9."""
    labels, groups = np.unique(object_indices[surface.indices], return_inverse=True)
    explained_fractions = {}
    for shift in itertools.product((-1, 0, 1), repeat=2):
        pixels = (surface.pixels + (OUTLINE_SHIFT * frame.size * shift).astype(int)).clip(0, frame.size - 1)
        colors = replace(surface, pixels=pixels).sample_image(frame.image).astype(float)
        predicted = grid.compute_group_means(colors, groups, len(labels))[groups]
        explained_fractions[shift] = predicted.var(0).sum() / (colors.var(0).sum() + 1)
    return len(labels) > 1 and bool(explained_fractions.pop((0, 0)) > max(explained_fractions.values()))
