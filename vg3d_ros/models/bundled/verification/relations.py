"""Checks where boxes are relative to other boxes. Lengths are metres, and a result is (targets, anchors)."""

import numpy as np

from vg3d_ros.geometry.overlap import compute_pairwise_containment
from vg3d_ros.geometry.transforms import project_ahead_and_left
from vg3d_ros.language.states import UNVERIFIABLE, build_states, check_at_most

# Each pair is the limit that satisfies, and the limit beyond which the relation is violated.
NEAR_GAPS = (0.7, 1.4)
NEAR_SPEAKER_GAPS = (1.5, 2.5)
DIRECTIONAL_GAPS = (1.3, 3.0)
OPPOSITE_GAPS = (3.5, 6.0)
STACKED_GAPS = (0.15, 0.6)  # on the floor plan
SUPPORT_GAPS = (0.15, 0.5)
MIN_SUPPORTED_FRACTION = 0.3  # of the footprint
MIN_CONTAINED_FRACTION = 0.5  # of the volume
MIN_OFFSET = 0.1  # between centres, for a direction
DISTANCE_TOLERANCE = 0.1
APPROXIMATE_DISTANCE_FRACTION = 0.25
MAX_BETWEEN_COSINE = -0.5  # of the angle between the two anchors, at the target


def compute_gaps(targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Returns the shortest distances between (N, 2, D) and (M, 2, D) bounds."""
    gaps = np.maximum(targets[:, None, 0], anchors[:, 0]) - np.minimum(targets[:, None, 1], anchors[:, 1])
    return np.linalg.norm(gaps.clip(0), axis=2)


def compute_planar_gaps(targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    return compute_gaps(targets[..., :2], anchors[..., :2])


def compute_planar_offsets(targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    return (targets.mean(1)[:, None] - anchors.mean(1))[..., :2]


def check_relation(kind: str, targets: np.ndarray, anchors: np.ndarray, viewer_xy: np.ndarray) -> np.ndarray:
    """Left, right, front and behind are as seen from `viewer_xy`."""
    gaps = compute_planar_gaps(targets, anchors)
    if kind in ("near", "far"):
        states = check_at_most(compute_gaps(targets, anchors), *NEAR_GAPS)
        return states if kind == "near" else -states
    if kind == "on":
        return _check_support(targets, anchors)
    if kind == "in":
        return _check_containment(targets, anchors)
    if kind == "carrying":
        return np.maximum(_check_support(anchors, targets), _check_containment(anchors, targets)).T
    if kind in ("above", "below"):
        rises = targets[:, None, 1, 2] - anchors[:, 1, 2]  # by the tops, since a table's box includes its legs
        is_higher = check_at_most(-rises if kind == "above" else rises, -0.05, 0.1)
        return np.minimum(is_higher, check_at_most(gaps, *STACKED_GAPS))
    if kind == "opposite":
        return check_at_most(gaps, *OPPOSITE_GAPS)
    if kind in ("left", "right", "front", "behind"):
        directions = anchors.mean(1)[:, :2] - viewer_xy
        directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-6)
        ahead, left = project_ahead_and_left(compute_planar_offsets(targets, anchors), directions)
        offsets = {"left": left, "right": -left, "front": -ahead, "behind": ahead}[kind]
        # The other side violates nothing, because the speaker may mean the anchor's own left or front.
        return np.minimum(build_states(offsets > MIN_OFFSET), check_at_most(gaps, *DIRECTIONAL_GAPS))
    return np.full(gaps.shape, UNVERIFIABLE)


def check_distance(kind: str, metres: float, targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """A distance is between the nearest points on the floor plan, but a speaker may mean the centres."""
    gaps = compute_planar_gaps(targets, anchors)
    center_distances = np.linalg.norm(compute_planar_offsets(targets, anchors), axis=2)
    if kind == "max distance":
        return check_at_most(gaps, metres, metres + DISTANCE_TOLERANCE)
    if kind == "min distance":
        return build_states(gaps >= metres, center_distances < metres - DISTANCE_TOLERANCE)
    errors = np.maximum(gaps - metres, metres - center_distances)
    tolerance = APPROXIMATE_DISTANCE_FRACTION * metres + DISTANCE_TOLERANCE
    return check_at_most(errors, tolerance, 2 * tolerance)


def check_between(targets: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns (targets, first anchors, second anchors)."""
    first_directions, second_directions = (
        offsets / np.linalg.norm(offsets, axis=2, keepdims=True).clip(1e-6)
        for offsets in (compute_planar_offsets(targets, first), compute_planar_offsets(targets, second))
    )
    return check_at_most(first_directions @ second_directions.transpose(0, 2, 1), MAX_BETWEEN_COSINE, 0.3)


def _check_support(targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """A supporting surface, such as a seat, may be below the top of the anchor's box."""
    gaps = compute_gaps(targets, anchors)
    is_raised = targets[:, None, 0, 2] > anchors[:, 0, 2] - 0.02
    is_raised &= targets[:, None, 0, 2] > np.minimum(anchors[:, 0, 2] + 0.2, anchors[:, 1, 2] - 0.15)
    overlaps = compute_pairwise_containment(targets[..., :2], anchors[..., :2])
    is_satisfied = is_raised & (gaps <= SUPPORT_GAPS[0]) & (overlaps > MIN_SUPPORTED_FRACTION)
    is_beside = (overlaps == 0) & ~is_raised
    return build_states(is_satisfied, is_beside | (gaps > SUPPORT_GAPS[1]))


def _check_containment(targets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    is_inside = compute_pairwise_containment(targets, anchors) > MIN_CONTAINED_FRACTION
    return build_states(is_inside, compute_gaps(targets, anchors) > SUPPORT_GAPS[1])
