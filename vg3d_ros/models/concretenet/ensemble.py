"""Test-time ensembling: one mask from those of several rotations."""

from collections.abc import Sequence

import numpy as np

MIN_VOTER_IOU = 0.9


def vote_on_masks(masks: Sequence[np.ndarray]) -> tuple[int, np.ndarray]:
    """Takes masks as point indices. Returns the one with the highest total IoU, and the majority of those like it."""
    point_indices = np.unique(np.concatenate(masks))
    membership = np.array([np.isin(point_indices, mask) for mask in masks], float)
    intersections = membership @ membership.T
    sizes = intersections.diagonal()
    ious = intersections / (np.add.outer(sizes, sizes) - intersections).clip(1)
    reference_index = int(ious.sum(1).argmax())
    is_voter = ious[reference_index] > MIN_VOTER_IOU
    return reference_index, point_indices[2 * membership[is_voter].sum(0) > is_voter.sum()]
