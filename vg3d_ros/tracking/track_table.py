"""What the tracker remembers of each object."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.tracking.objects import SIZE_PADDING, ObjectSet

NO_ID = 0
NO_ARRIVAL = np.inf
MAX_MISSED_MAP_COUNT = 50
MAX_UNRELIABLE_MISSED_MAP_COUNT = 3
MIN_REFERENCE_QUALITY_RATIO = 0.7  # of a detection to its track's reference, to replace that
MAX_REFERENCE_AGE = 10  # maps, after which any detection replaces the reference


@dataclass(frozen=True, eq=False)
class TrackTable:
    """One row for each track: first the visible objects in order, then the lost ones. Ages are numbers of maps."""

    ids: np.ndarray
    references: ObjectSet  # the latest complete view; an object that is being cleared leaves a remnant
    reference_ages: np.ndarray
    missed_counts: np.ndarray  # consecutive maps without a detection
    arrival_ages: np.ndarray  # since the object appeared in space that was seen to be vacant, or NO_ARRIVAL

    @staticmethod
    def from_objects(objects: ObjectSet) -> TrackTable:
        zeros = np.zeros(len(objects), np.int64)
        return TrackTable(zeros + NO_ID, objects, zeros, zeros, zeros + NO_ARRIVAL)

    def apply_transform(self, transform: RigidTransform) -> TrackTable:
        return replace(self, references=self.references.apply_transform(transform))

    def list_lost_indices(self, matches: np.ndarray) -> np.ndarray:
        """Returns the tracks that are not in `matches` and do not expire."""
        limits = np.where(self.references.is_reliable, MAX_MISSED_MAP_COUNT, MAX_UNRELIABLE_MISSED_MAP_COUNT)
        return np.setdiff1d(np.flatnonzero(self.missed_counts < limits), matches)

    def compute_complete_mask(self, objects: ObjectSet, matches: np.ndarray) -> np.ndarray:
        """Returns whether each object replaces the reference of its track. The match -1 starts a track."""
        reference_qualities = np.append(_compute_qualities(self.references) * MIN_REFERENCE_QUALITY_RATIO, 0)
        is_outdated = np.append(self.reference_ages >= MAX_REFERENCE_AGE, True)
        return is_outdated[matches] | (_compute_qualities(objects) >= reference_qualities[matches])

    def advance_tracks(self, objects: ObjectSet, matches: np.ndarray, arrival_ages: np.ndarray) -> TrackTable:
        """Returns the table after a map with these objects. New tracks have NO_ID."""
        lost_indices = self.list_lost_indices(matches)
        indices = np.concatenate([matches, lost_indices])
        is_complete = np.append(self.compute_complete_mask(objects, matches), np.zeros(len(lost_indices), bool))
        reference_indices = np.where(is_complete, np.arange(len(indices)), len(objects) + indices)
        return TrackTable(
            ids=np.append(self.ids, NO_ID)[indices],
            references=ObjectSet.concatenate_sets([objects, self.references])[reference_indices],
            reference_ages=np.where(is_complete, 0, np.append(self.reference_ages + 1, 0)[indices]),
            missed_counts=np.append(np.zeros(len(objects), np.int64), self.missed_counts[lost_indices] + 1),
            arrival_ages=np.append(arrival_ages, np.full(len(lost_indices), NO_ARRIVAL)),
        )


def _compute_qualities(objects: ObjectSet) -> np.ndarray:
    return objects.confidences * (objects.sizes + SIZE_PADDING).prod(1)
