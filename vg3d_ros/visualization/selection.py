"""Selects what to display of a result or of a large cloud, and in which colours."""

from collections.abc import Sequence

import numpy as np

from vg3d_ros.cloud.points import Points
from vg3d_ros.result import Candidate, Result, Status


def select_displayed_candidates(result: Result) -> Sequence[Candidate]:
    """Returns the answers or, if the status is UNCERTAIN, the top candidate."""
    return result.candidates[:1] if result.status == Status.UNCERTAIN else result.answers


def collect_point_indices(candidates: Sequence[Candidate]) -> np.ndarray:
    """Returns the sorted union of the candidates' point indices."""
    return np.unique(np.concatenate([np.zeros(0, int), *(candidate.indices for candidate in candidates)]))


def subsample_finite_indices(xyz: np.ndarray, max_count: int) -> np.ndarray:
    indices = Points(xyz).find_finite_indices()
    return indices[:: len(indices) // max_count + 1]


def compute_point_colors(points: Points, bounds: np.ndarray) -> np.ndarray:
    """Returns RGB from 0 to 1. A cloud without colour is shaded by height."""
    if points.rgb is not None:
        return points.rgb / 255
    low, high = bounds[:, 2]
    relative_heights = ((points.xyz[:, 2:] - low) / (high - low + 1e-6)).clip(0, 1)
    return 0.35 + 0.55 * relative_heights.repeat(3, 1)
