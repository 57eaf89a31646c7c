"""Describes a named object or region by the objects around it, and finds it again in a map without shared ids."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.result import Region, Vector
from vg3d_ros.tracking.names_file import NameRecord, StoredObject, StoredRegion
from vg3d_ros.tracking.objects import (
    ObjectSet,
    compute_pairwise_appearance,
)
from vg3d_ros.tracking.registration import (
    MAX_LOCAL_DISPLACEMENT,
    MIN_INLIER_COUNT,
    Registration,
    compute_position_tolerances,
    register_objects,
)
from vg3d_ros.tracking.tracker import TrackSet

NEIGHBOR_COUNT = 10
STORED_DECIMAL_COUNT = 3
MAX_RECORD_DISPLACEMENT = 0.1  # metres that a name's target may move before its record is outdated
MAX_NEIGHBOR_DISPLACEMENT = 0.2  # metres
MIN_UNCHANGED_NEIGHBOR_FRACTION = 0.6
MIN_SIMILARITY = 0.4
MAX_POSITION_ERROR = 1.5  # in position tolerances
MAX_OFFSET_FRACTION = 0.5  # of the object's length; keeps the name off an equal object beside it
MIN_SCORE_RATIO = 2.0  # of the best candidate to the next


def describe_object(name: str, tracks: TrackSet, index: int) -> NameRecord:
    neighbors = _describe_neighbors(tracks, tracks.objects.centers[index], index)
    return NameRecord(name=name, object=_store_object(tracks, index), neighbors=neighbors)


def describe_region(name: str, tracks: TrackSet, region: Region) -> NameRecord:
    center = np.asarray(region.center, float)
    neighbors = _describe_neighbors(tracks, tracks.cloud.transform.apply(center), None)
    stored_region = StoredRegion(center=center.tolist(), radius=region.radius)
    return NameRecord(name=name, region=stored_region, neighbors=neighbors)


def is_outdated(saved: NameRecord, current: NameRecord) -> bool:
    """Whether the target has moved, or many neighbours are new. A view with fewer neighbours outdates nothing."""
    if np.linalg.norm(np.subtract(saved.center, current.center)) >= MAX_RECORD_DISPLACEMENT:
        return True
    if not saved.neighbors or len(current.neighbors) < len(saved.neighbors):
        return len(current.neighbors) > len(saved.neighbors)
    distances = cdist([entry.center for entry in current.neighbors], [entry.center for entry in saved.neighbors])
    return bool((distances.min(1) <= MAX_NEIGHBOR_DISPLACEMENT).mean() < MIN_UNCHANGED_NEIGHBOR_FRACTION)


def find_object(record: NameRecord, tracks: TrackSet, motion: RigidTransform) -> int | None:
    """Returns the id of the one object that fits the record's pose, appearance and neighbours.

    `motion` is what is known of the transform from the record's frame to the caller's current one.
    """
    assert record.object is not None
    stored = _load_objects([record.object, *record.neighbors], tracks, motion)
    registration = _register_constellation(stored, tracks)
    if not registration.is_supported or registration.is_ambiguous:
        return None
    stored = stored.apply_transform(registration.transform)
    objects = tracks.objects
    indices = np.flatnonzero(np.linalg.norm(objects.centers - stored.centers[0], axis=1) <= MAX_LOCAL_DISPLACEMENT)
    scores = _score_candidates(stored, objects[indices])
    if not scores.any() or (scores * MIN_SCORE_RATIO > scores.max()).sum() > 1:
        return None
    return int(tracks.table.ids[indices[scores.argmax()]])


def find_region(record: NameRecord, tracks: TrackSet, motion: RigidTransform) -> Region | None:
    """Returns the region in the caller's frame, or None if its neighbours are not in the map."""
    assert record.region is not None
    center = motion.apply(np.array(record.center))
    if not record.neighbors:
        return Region(center, record.region.radius)
    registration = _register_constellation(_load_objects(record.neighbors, tracks, motion), tracks)
    if not registration.is_supported or registration.is_ambiguous:
        return None
    if not registration.transform.is_identity:
        center = (tracks.cloud.transform.inverse @ registration.transform @ tracks.cloud.transform).apply(center)
    return Region(center, record.region.radius)


def _score_candidates(stored: ObjectSet, candidates: ObjectSet) -> np.ndarray:
    """`stored` is the named object, then its neighbours. A candidate that cannot be the named object scores 0."""
    named = stored[np.zeros(1, int)]
    distances = cdist(stored.centers, candidates.centers)
    tolerance = min(
        MAX_POSITION_ERROR * compute_position_tolerances(named).item(), MAX_OFFSET_FRACTION * named.sizes.max()
    )
    similarities = compute_pairwise_appearance(stored, candidates)
    fits = similarities * np.exp(-((distances / compute_position_tolerances(stored)[:, None]) ** 2) / 2)
    is_neighbor = fits.argmax(0) > 0
    is_possible = (distances[0] <= tolerance) & (similarities[0] >= MIN_SIMILARITY) & ~is_neighbor
    return is_possible * fits[0] * candidates.confidences


def _register_constellation(stored: ObjectSet, tracks: TrackSet) -> Registration:
    """A constellation that is too small to be distinctive must be at its stored pose."""
    max_displacement = MAX_LOCAL_DISPLACEMENT if len(stored) >= MIN_INLIER_COUNT else 0.0
    objects = tracks.objects
    low = stored.centers.min(0) - MAX_LOCAL_DISPLACEMENT
    high = stored.centers.max(0) + MAX_LOCAL_DISPLACEMENT
    is_near = ((low <= objects.centers) & (objects.centers <= high)).all(1)
    return register_objects(stored, objects[is_near], RigidTransform(), max_displacement)


def _describe_neighbors(tracks: TrackSet, center: np.ndarray, own_index: int | None) -> tuple[StoredObject, ...]:
    objects = tracks.objects
    indices = np.flatnonzero(objects.is_reliable)
    indices = indices[indices != own_index]
    order = np.argsort(np.linalg.norm(objects.centers[indices] - center, axis=1), kind="stable")
    return tuple(_store_object(tracks, index) for index in indices[order[:NEIGHBOR_COUNT]])


def _store_object(tracks: TrackSet, index: int) -> StoredObject:
    entry = tracks.objects[np.array(index)]
    return StoredObject(
        label=tracks.class_names[int(entry.class_probabilities.argmax())],
        center=_round_vector(tracks.cloud.transform.inverse.apply(entry.centers)),
        size=_round_vector(entry.sorted_sizes),
        color=None if np.isnan(entry.colors).any() else _round_vector(entry.colors.clip(0, 1)),
    )


def _round_vector(vector: Vector) -> tuple[float, float, float]:
    return tuple(np.asarray(vector, float).round(STORED_DECIMAL_COUNT).tolist())


def _load_objects(entries: Sequence[StoredObject], tracks: TrackSet, motion: RigidTransform) -> ObjectSet:
    """Returns them in the map frame of `tracks`."""
    return ObjectSet(
        centers=(tracks.cloud.transform @ motion).apply(np.array([entry.center for entry in entries])),
        sizes=np.array([entry.size for entry in entries]),
        class_probabilities=np.array(
            [[name == entry.label for name in tracks.class_names] for entry in entries], np.float32
        ),
        colors=np.array([entry.color or (np.nan,) * 3 for entry in entries]),
        confidences=np.ones(len(entries)),
    )
