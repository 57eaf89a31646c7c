"""Recognises an object that was carried to another position.

A track has departed if its complete view is missing and that box is vacant. An object has arrived if its box was
vacant in the map before its first detection. A move is a departure and an arrival, in this order or at once, that
are similar to each other and to no other. Both may take several maps, while a mapper clears and fills the two boxes.
"""

import numpy as np

from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.tracking.alignment import MapAlignment
from vg3d_ros.tracking.association import UNMATCHED
from vg3d_ros.tracking.objects import ObjectSet, compute_class_similarity, compute_pairwise_appearance
from vg3d_ros.tracking.track_table import NO_ARRIVAL, TrackTable

MIN_MOVED_SIMILARITY = 0.6
MIN_POSSIBLE_SIMILARITY = 0.4
MIN_ARRIVAL_CLASS_SIMILARITY = 0.2  # to a departing track; the first view of an arrival may be partial
MAX_ARRIVAL_AGE = 10  # maps
MAX_CHECKED_COUNT = 64  # new objects; with more, no move is recognised
SUPPORT_HEIGHT_FRACTION = 0.25  # of a box; this lowest part may contain the floor or a table top
MAX_VACANT_POINT_RATIO = 0.5  # to the number of points of the object itself
# Metres added to a box. Without points in the result, the position is unmapped rather than vacant.
ARRIVAL_PADDING = np.array([[0, 0, -1.0], [0, 0, 0]])
DEPARTURE_PADDING = np.array([[-0.3], [0.3]])  # the object hid what was under it


def match_moved_objects(
    objects: ObjectSet, tracks: TrackTable, matches: np.ndarray, alignment: MapAlignment
) -> tuple[np.ndarray, np.ndarray]:
    """Returns `matches`, each object's track index, with the moves applied, and each object's arrival age.

    An object at the position of a lost track loses that match if it may instead be another, moved object.
    """
    complete_matches = matches[tracks.compute_complete_mask(objects, matches)]
    track_indices = np.setdiff1d(np.flatnonzero(tracks.references.is_reliable), complete_matches)
    if not alignment.is_verified or not len(track_indices):
        return matches, np.full(len(objects), NO_ARRIVAL)
    departing = tracks.references[track_indices]
    is_revived = np.append(tracks.missed_counts > 0, False)[matches]
    arrival_ages = np.append(tracks.arrival_ages + 1, NO_ARRIVAL)[matches]
    new_indices = np.flatnonzero(is_revived | (matches == UNMATCHED))
    arrival_ages[new_indices[_compute_arrival_mask(objects[new_indices], departing, alignment)]] = 0

    object_indices = np.flatnonzero((arrival_ages <= MAX_ARRIVAL_AGE) & objects.is_reliable)
    arrived = objects[object_indices]
    similarities = compute_pairwise_appearance(arrived, departing)
    is_possible = (
        (similarities >= MIN_POSSIBLE_SIMILARITY)
        & (arrival_ages[object_indices, None] <= tracks.reference_ages[track_indices])
        & (matches[object_indices, None] != track_indices)
    )
    object_counts = _count_body_points(alignment.current, arrived.bounds, is_possible.any(1))
    remaining_counts = _count_remaining_points(
        alignment.current, departing.bounds, is_possible.any(0), DEPARTURE_PADDING
    )
    is_possible &= remaining_counts < MAX_VACANT_POINT_RATIO * object_counts[:, None]

    is_unique = (is_possible.sum(1, keepdims=True) == 1) & (is_possible.sum(0) == 1) & ~is_revived[object_indices, None]
    rows, columns = np.nonzero(is_possible & is_unique & (similarities >= MIN_MOVED_SIMILARITY))
    ambiguous_indices = object_indices[(is_possible & ~is_unique).any(1)]
    matches = np.where(np.isin(matches, track_indices[columns]), UNMATCHED, matches)  # the remnants
    matches[ambiguous_indices[is_revived[ambiguous_indices]]] = UNMATCHED
    matches[object_indices[rows]] = track_indices[columns]
    arrival_ages[np.concatenate([np.flatnonzero(is_revived), ambiguous_indices, object_indices[rows]])] = NO_ARRIVAL
    return matches, arrival_ages


def _compute_arrival_mask(objects: ObjectSet, departing: ObjectSet, alignment: MapAlignment) -> np.ndarray:
    similarities = compute_class_similarity(objects[np.arange(len(objects))[:, None]], departing)
    is_checked = (similarities >= MIN_ARRIVAL_CLASS_SIMILARITY).any(1)
    if is_checked.sum() > MAX_CHECKED_COUNT:
        return np.zeros(len(objects), bool)
    previous_bounds = objects.apply_transform(alignment.motion.inverse).bounds
    previous_counts = _count_remaining_points(alignment.previous, previous_bounds, is_checked, ARRIVAL_PADDING)
    return previous_counts < MAX_VACANT_POINT_RATIO * _count_body_points(alignment.current, objects.bounds, is_checked)


def _count_remaining_points(
    cloud: PreprocessedCloud, bounds: np.ndarray, is_selected: np.ndarray, padding: np.ndarray
) -> np.ndarray:
    """As `_count_body_points`, but infinite for a box whose position is unmapped."""
    is_mapped = _count_points(cloud, bounds + padding, is_selected) > 0
    return np.where(is_mapped, _count_body_points(cloud, bounds, is_mapped), np.inf)


def _count_body_points(cloud: PreprocessedCloud, bounds: np.ndarray, is_selected: np.ndarray) -> np.ndarray:
    body_bounds = bounds.copy()
    body_bounds[:, 0, 2] += SUPPORT_HEIGHT_FRACTION * (bounds[:, 1, 2] - bounds[:, 0, 2])
    return _count_points(cloud, body_bounds, is_selected)


def _count_points(cloud: PreprocessedCloud, bounds: np.ndarray, is_selected: np.ndarray) -> np.ndarray:
    """(N, 2, 3) `bounds` are in the map frame before the floor is flattened. Those not selected get 0."""
    counts = np.zeros(len(bounds), np.int64)
    for index in np.flatnonzero(is_selected):
        # The offsets vary slowly, and the tree of the flattened voxels exists already.
        floor_offset = cloud.find_floor_offsets(bounds[index].mean(0), is_flattened=True)
        counts[index] = len(cloud.find_points_inside(bounds[index] - (0, 0, floor_offset)))
    return counts
