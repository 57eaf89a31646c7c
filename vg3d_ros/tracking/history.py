"""Smooths a detector's class probabilities and confidences along each track."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.models.base import InstanceEstimates

MAX_HISTORY_WEIGHT = 5.0  # maps; a new estimate always has at least 1 / (1 + this) of the weight
# The history counts fully above the second IoU of the old and new box, and not at all below the first: the estimate
# from a partial view must not outvote that from the whole object.
HISTORY_IOU_RANGE = (0.4, 0.7)


@dataclass(frozen=True, eq=False)
class History:
    """One row for each track. The columns of the values are the class probabilities, the confidence and the score."""

    smoothed_values: np.ndarray
    latest_values: np.ndarray
    weights: np.ndarray  # the effective number of maps in `smoothed_values`

    def select_tracks(self, indices: np.ndarray) -> History:
        """The index -1 gives a row without history."""

        def select_rows(array: np.ndarray) -> np.ndarray:
            return np.concatenate([array, np.zeros((1, *array.shape[1:]), array.dtype)])[indices]

        return History(select_rows(self.smoothed_values), select_rows(self.latest_values), select_rows(self.weights))


def smooth_estimates(
    estimates: InstanceEstimates, track_indices: np.ndarray, history: History | None, ious: np.ndarray
) -> tuple[InstanceEstimates, History]:
    """`track_indices` has one entry for each instance; `history` and `ious` have one for each track."""
    values = np.column_stack([estimates.class_probabilities, estimates.confidences, estimates.scores])
    if history is None:
        zeros = np.zeros((len(ious), values.shape[1]), values.dtype)
        history = History(zeros, zeros, np.zeros(len(ious)))
    old_values = history.smoothed_values[track_indices]
    old_weights = history.weights[track_indices]
    weights = old_weights.clip(max=MAX_HISTORY_WEIGHT) * np.interp(ious[track_indices], HISTORY_IOU_RANGE, (0, 1))
    smoothed = values + (weights / (weights + 1))[:, None] * (old_values - values)
    # An unchanged tile repeats its estimate, which is no new evidence.
    is_repeated = (values == history.latest_values[track_indices]).all(1)
    smoothed[is_repeated] = old_values[is_repeated]

    updated = history.select_tracks(np.arange(len(ious)))
    updated.smoothed_values[track_indices] = smoothed
    updated.latest_values[track_indices] = values
    updated.weights[track_indices] = np.where(is_repeated, old_weights, weights + 1)
    smoothed_estimates = replace(
        estimates, class_probabilities=smoothed[:, :-2], confidences=smoothed[:, -2], scores=smoothed[:, -1]
    )
    return smoothed_estimates, updated
