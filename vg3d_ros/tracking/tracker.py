"""Gives each object of a map the id that it had in the previous map, or a new one."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vg3d_ros.geometry.overlap import compute_iou
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.models.base import InstanceEstimates
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.tracking.alignment import align_maps
from vg3d_ros.tracking.association import MATCH_GATES, STRICT_GATES, UNMATCHED, match_by_overlap
from vg3d_ros.tracking.history import History, smooth_estimates
from vg3d_ros.tracking.objects import SIZE_PADDING, ObjectSet
from vg3d_ros.tracking.observation import Detections, DetectorKey, fuse_detections
from vg3d_ros.tracking.relocation import match_moved_objects
from vg3d_ros.tracking.track_table import NO_ID, TrackTable

# Ids count up from a random start in this range, so those of two runs differ. 15 digits are exact in a float64.
FIRST_ID_RANGE = range(10**14, 9 * 10**14)
MIN_LOOKUP_IOU = 0.25


@dataclass(frozen=True, eq=False)
class TrackSet:
    """The tracker's state after one map. It refers to no earlier map."""

    objects: ObjectSet  # those of this map, in the map frame before the floor is flattened
    table: TrackTable
    histories: Mapping[DetectorKey, History]
    class_names: Sequence[str]
    cloud: PreprocessedCloud
    sequence_id: int  # shared by consecutive maps whose alignment is verified
    motion: RigidTransform  # from the caller's frame at the first map of the sequence to that at this map

    @cached_property
    def visible_indices(self) -> dict[int, int]:
        """The index into `objects` of each id."""
        return {object_id: index for index, object_id in enumerate(self.table.ids[: len(self.objects)].tolist())}

    def find_id(self, corners: np.ndarray) -> int:
        """Returns the id of the object that best overlaps (K, 3) `corners` in the caller's frame, or NO_ID."""
        corners = self.cloud.transform.apply(corners)
        bounds = np.array([corners.min(0) - SIZE_PADDING / 2, corners.max(0) + SIZE_PADDING / 2])
        ious = compute_iou(bounds, self.objects.padded_bounds)
        return int(self.table.ids[ious.argmax()]) if ious.max(initial=0) >= MIN_LOOKUP_IOU else NO_ID


@dataclass(frozen=True, eq=False)
class TrackingUpdate:
    tracks: TrackSet
    instance_ids: Mapping[DetectorKey, np.ndarray]  # the object id of each instance of a detector
    estimates: Mapping[DetectorKey, InstanceEstimates]  # smoothed


@dataclass(frozen=True, eq=False)
class _Association:
    table: TrackTable  # after the new map
    previous_indices: np.ndarray  # of each row in the previous table, or UNMATCHED
    ious: np.ndarray  # of each row's box with its previous one; 0 for a new or lost track
    motion: RigidTransform | None  # from the caller's previous frame to the current one; None if not verified


class Tracker:
    """Its only state is the next id, so that several updates of one map never share a new id."""

    def __init__(self) -> None:
        self._next_id = secrets.choice(FIRST_ID_RANGE)
        self._lock = threading.Lock()

    def update_tracks(self, detections: Mapping[DetectorKey, Detections], previous: TrackSet | None) -> TrackingUpdate:
        """The first entry of `detections` defines the map frame."""
        cloud = next(iter(detections.values())).cloud
        class_names = list(dict.fromkeys(name for entry in detections.values() for name in entry.class_names))
        observation = fuse_detections(detections, class_names)
        objects = observation.objects
        association = _associate_objects(objects, cloud, previous)
        table = association.table
        is_new = table.ids == NO_ID
        table.ids[is_new] = self._allocate_ids(np.count_nonzero(is_new))

        estimates = {}
        histories = {}
        for key, indices in observation.object_indices.items():
            history = previous.histories[key].select_tracks(association.previous_indices) if previous else None
            estimates[key], histories[key] = smooth_estimates(
                detections[key].estimates, indices, history, association.ious
            )

        if previous is None or association.motion is None:
            sequence_id = int(self._allocate_ids(1)[0])
            motion = RigidTransform()
        else:
            sequence_id = previous.sequence_id
            motion = association.motion @ previous.motion
        tracks = TrackSet(objects, table, histories, class_names, cloud, sequence_id, motion)
        instance_ids = {key: table.ids[indices] for key, indices in observation.object_indices.items()}
        return TrackingUpdate(tracks, instance_ids, estimates)

    def _allocate_ids(self, count: int | np.integer) -> np.ndarray:
        with self._lock:
            first_id = self._next_id
            self._next_id += int(count)
            return np.arange(first_id, self._next_id, dtype=np.int64)


def _associate_objects(objects: ObjectSet, cloud: PreprocessedCloud, previous: TrackSet | None) -> _Association:
    if previous is None:
        unmatched = np.full(len(objects), UNMATCHED)
        return _Association(TrackTable.from_objects(objects), unmatched, np.zeros(len(objects)), None)
    alignment = align_maps(previous.cloud, previous.objects, cloud, objects)
    table = previous.table.apply_transform(alignment.motion)
    predicted = ObjectSet.concatenate_sets(
        [previous.objects.apply_transform(alignment.motion), table.references[table.missed_counts > 0]]
    )
    matches = match_by_overlap(objects, predicted, MATCH_GATES if alignment.is_verified else STRICT_GATES)
    matches, arrival_ages = match_moved_objects(objects, table, matches, alignment)

    previous_indices = np.concatenate([matches, table.list_lost_indices(matches)])
    matched_indices = np.flatnonzero(matches != UNMATCHED)
    ious = np.zeros(len(previous_indices))
    ious[matched_indices] = compute_iou(
        objects.padded_bounds[matched_indices], predicted.padded_bounds[matches[matched_indices]]
    )
    motion = cloud.transform.inverse @ alignment.motion @ previous.cloud.transform if alignment.is_verified else None
    return _Association(table.advance_tracks(objects, matches, arrival_ages), previous_indices, ious, motion)
