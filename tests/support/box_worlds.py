"""Maps of boxes with exact detections, for testing the tracker without a network."""

from dataclasses import dataclass, replace

import numpy as np

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.models.base import InstanceEstimates
from vg3d_ros.preprocessing.pipeline import wrap_as_single_tile
from vg3d_ros.tracking.observation import Detections

CLASSES = ("chair", "table", "sofa", "shelf", "stool")
DETECTOR = ("mask", 0)
UNIT_GRID = np.mgrid[:1:5j, :1:5j, :1:5j].reshape(3, -1).T


@dataclass(frozen=True)
class BoxObject:
    label: str
    position: tuple[float, float]
    size: tuple[float, float, float] = (0.5, 0.5, 0.9)
    color: tuple[float, float, float] = (0.5, 0.5, 0.5)
    confidence: float = 0.9
    class_probabilities: tuple[float, ...] | None = None
    is_detected: bool = True

    @property
    def bounds(self):
        low = np.append(np.subtract(self.position, np.array(self.size[:2]) / 2), 0)
        return np.array([low, low + self.size])

    def move_to(self, x, y):
        return replace(self, position=(x, y))


FURNITURE = {
    "table": BoxObject("table", (1.5, 1.2), (1.4, 0.8, 0.75)),
    "sofa": BoxObject("sofa", (2.0, 4.0), (1.9, 0.9, 0.8)),
    "shelf": BoxObject("shelf", (5.3, 2.0), (0.4, 1.2, 1.8)),
    "stool": BoxObject("stool", (4.6, 4.1), (0.35, 0.35, 0.5)),
    "chair": BoxObject("chair", (3.0, 0.6)),
    "twin": BoxObject("chair", (3.7, 0.6)),
}


def create_motion(shift, yaw_degrees):
    rotation = RigidTransform.from_yaw(np.radians(yaw_degrees))
    return RigidTransform(translation=np.array([0.8 * shift, 0.6 * shift, 0])) @ rotation


def detect_objects(objects, motion=None, floor_size=6.0):
    """`objects` are in the map frame, and `motion` is from there to the caller's frame."""
    floor = np.mgrid[0:floor_size:0.2, 0:floor_size:0.2, :1].reshape(3, -1).T
    cloud = wrap_as_single_tile(
        Points.from_arrays(np.concatenate([floor, *(item.bounds[0] + UNIT_GRID * item.size for item in objects)]))
    )
    detected = [item for item in objects if item.is_detected]
    confidences = np.array([item.confidence for item in detected])
    estimates = InstanceEstimates(
        instance_indices=np.arange(len(detected)),
        bounds=np.array([item.bounds for item in detected]).reshape(-1, 2, 3),
        colors=np.array([item.color for item in detected]).reshape(-1, 3),
        class_probabilities=np.array(
            [item.class_probabilities or np.equal(CLASSES, item.label) for item in detected], float
        ).reshape(-1, len(CLASSES)),
        confidences=confidences,
        scores=confidences,
    )
    return {DETECTOR: Detections(estimates, CLASSES, replace(cloud, transform=(motion or RigidTransform()).inverse))}


def track_world(tracker, world, previous=None, **options):
    """`world` maps keys to objects. Returns the tracks, and each detected key's id."""
    update = tracker.update_tracks(detect_objects(list(world.values()), **options), previous)
    keys = [key for key, item in world.items() if item.is_detected]
    return update.tracks, dict(zip(keys, update.instance_ids[DETECTOR].tolist(), strict=True))


def remove_objects(world, *keys):
    return {key: item for key, item in world.items() if key not in keys}
