"""One-to-one matching of two sets of objects in the same frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.geometry.overlap import compute_containment, compute_iou
from vg3d_ros.tracking.objects import ObjectSet, compute_class_similarity, compute_color_distance

UNMATCHED = -1
NEIGHBOR_COUNT = 10  # nearest centres that are compared with each object
MAX_COLOR_DISTANCE = 0.5


@dataclass(frozen=True)
class MatchGate:
    """A pair may match if it reaches all three minima."""

    min_iou: float
    min_containment: float
    min_class_similarity: float


MATCH_GATES = (
    MatchGate(min_iou=0.6, min_containment=0.0, min_class_similarity=0.1),  # the same box with another label
    MatchGate(min_iou=0.25, min_containment=0.0, min_class_similarity=0.35),
    MatchGate(min_iou=0.05, min_containment=0.6, min_class_similarity=0.6),  # a partial view
)
# For maps that may show different places
STRICT_GATES = (MatchGate(min_iou=0.5, min_containment=0.0, min_class_similarity=0.7),)


def match_by_overlap(objects: ObjectSet, references: ObjectSet, gates: Sequence[MatchGate] = MATCH_GATES) -> np.ndarray:
    """Returns each object's index into `references`, or UNMATCHED. Greedy, by overlap, class and confidence."""
    matches = np.full(len(objects), UNMATCHED)
    if not len(objects) or not len(references):
        return matches
    object_indices, reference_indices = _find_overlapping_pairs(objects, references)
    affinities = _compute_affinities(objects[object_indices], references[reference_indices], gates)
    order = np.argsort(-affinities, kind="stable")[: np.count_nonzero(affinities)]
    is_taken = np.zeros(len(references), bool)
    for index, reference_index in zip(object_indices[order].tolist(), reference_indices[order].tolist(), strict=True):
        if matches[index] == UNMATCHED and not is_taken[reference_index]:
            matches[index] = reference_index
            is_taken[reference_index] = True
    return matches


def _find_overlapping_pairs(objects: ObjectSet, references: ObjectSet) -> tuple[np.ndarray, np.ndarray]:
    neighbor_ranks = np.arange(min(NEIGHBOR_COUNT, len(references))) + 1
    neighbors = KDTree(references.centers).query(objects.centers, neighbor_ranks)[1]
    is_overlapping = compute_iou(objects.padded_bounds[:, None], references.padded_bounds[neighbors]) > 0
    return np.nonzero(is_overlapping)[0], neighbors[is_overlapping]


def _compute_affinities(first: ObjectSet, second: ObjectSet, gates: Sequence[MatchGate]) -> np.ndarray:
    """Returns 0 for each pair that passes no gate."""
    ious = compute_iou(first.padded_bounds, second.padded_bounds)
    containments = compute_containment(first.padded_bounds, second.padded_bounds)
    similarities = compute_class_similarity(first, second)
    is_allowed = np.zeros(len(first), bool)
    for gate in gates:
        is_allowed |= (
            (ious >= gate.min_iou)
            & (containments >= gate.min_containment)
            & (similarities >= gate.min_class_similarity)
        )
    is_allowed &= compute_color_distance(first, second) < MAX_COLOR_DISTANCE
    return is_allowed * ious * similarities * np.sqrt(first.confidences * second.confidences)
