"""Fuses what each mode and rotation detects in one map into one list of objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.models.base import InstanceEstimates
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.tracking.association import UNMATCHED, match_by_overlap
from vg3d_ros.tracking.objects import ObjectSet

DetectorKey = tuple[Mode, int]  # a mode and a rotation index
SECONDARY_CONFIDENCE_FACTOR = 0.5  # for an object that the first detector misses; many are duplicates


@dataclass(frozen=True, eq=False)
class Detections:
    estimates: InstanceEstimates
    class_names: Sequence[str]  # of the columns of the estimates' class probabilities
    cloud: PreprocessedCloud


@dataclass(frozen=True, eq=False)
class Observation:
    objects: ObjectSet  # in the first detector's map frame, before the floor is flattened
    object_indices: Mapping[DetectorKey, np.ndarray]  # for each instance of a detector, its index into `objects`


def fuse_detections(detections: Mapping[DetectorKey, Detections], class_names: Sequence[str]) -> Observation:
    """An object takes its box and class from the first detector that has it."""
    (first_key, first), *others = detections.items()
    objects = _convert_detections(first, class_names, first.cloud.transform)
    object_indices = {first_key: np.arange(len(objects))}
    for key, other in others:
        other_objects = _convert_detections(other, class_names, first.cloud.transform)
        indices = match_by_overlap(other_objects, objects)
        added = other_objects[indices == UNMATCHED]
        indices[indices == UNMATCHED] = len(objects) + np.arange(len(added))
        added = replace(added, confidences=SECONDARY_CONFIDENCE_FACTOR * added.confidences)
        objects = ObjectSet.concatenate_sets([objects, added])
        object_indices[key] = indices
    return Observation(objects, object_indices)


def _convert_detections(detections: Detections, class_names: Sequence[str], frame: RigidTransform) -> ObjectSet:
    """`frame` is the transform from the caller's frame to that of the result."""
    estimates = detections.estimates
    cloud = detections.cloud
    centers = estimates.bounds.mean(1)
    centers[:, 2] += cloud.find_floor_offsets(centers, is_flattened=True)
    probabilities = np.zeros((len(centers), len(class_names)), np.float32)
    probabilities[:, [class_names.index(name) for name in detections.class_names]] = estimates.class_probabilities
    sizes = estimates.bounds[:, 1] - estimates.bounds[:, 0]
    objects = ObjectSet(centers, sizes, probabilities, estimates.colors, estimates.confidences)
    return objects.apply_transform(frame @ cloud.transform.inverse)
