"""An encoded map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vg3d_ros.approach.occupancy import OccupancyMap
from vg3d_ros.approach.pose_search import Robot, find_approach_pose
from vg3d_ros.candidate_builder import CandidateBuilder
from vg3d_ros.errors import InputError
from vg3d_ros.models.base import Proposal
from vg3d_ros.options import Mode
from vg3d_ros.result import ApproachPose, Candidate, Vector, Viewpoint
from vg3d_ros.tile_cache import EncodedMap
from vg3d_ros.tracking.tracker import TrackSet

if TYPE_CHECKING:
    from vg3d_ros.image_fusion import SceneImages

NO_OBJECTS_MESSAGE = 'these box weights detect no objects without a sentence; add "mask" to the Grounder\'s modes'


@dataclass(frozen=True, eq=False)
class Scene:
    """A map that is ready for sentences. It is immutable, so threads may share it."""

    xyz: np.ndarray  # the encoded points, in metres in the caller's frame
    up_rotation: np.ndarray  # (3, 3) from that frame to an upright one
    sensor_viewpoint: Viewpoint | None  # the default viewpoint, if the cloud is one depth image in its camera's frame
    doubts: tuple[str, ...]  # about the cloud's up axis or scale; while there are any, no answer is `found`
    is_prepared: bool  # `prepare`, as given to `encode`; it applies to the sentences too
    _encoded_maps: dict[Mode, list[EncodedMap]] = field(repr=False)  # one for each rotation
    _tracks: TrackSet | None = field(repr=False)  # None if no model detects instances without a query
    _images: SceneImages | None = field(default=None, repr=False)  # None until a camera frame shows an object

    @cached_property
    def objects(self) -> list[Candidate]:
        """Everything that the mask mode found, or without it the box mode, by descending confidence."""
        if self._tracks is None:
            raise InputError(NO_OBJECTS_MESSAGE)
        mode: Mode = "mask" if "mask" in self._encoded_maps else "box"
        encoded_map = self._encoded_maps[mode][0]
        builder = create_candidate_builder(self, encoded_map, mode)
        instances = encoded_map.model.list_instances(encoded_map.merged_tiles[mode])
        candidates = [builder.build_candidate(proposal, confidence) for proposal, confidence in instances]
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def find_approach_pose(
        self,
        candidate: Candidate,
        robot_radius: float = 0.3,
        standoff_distance: float = 1.0,
        robot_height: float = 1.5,
        start: Vector | None = None,
    ) -> ApproachPose | None:
        """Returns a collision-free pose on the candidate's floor that faces it, or None if there is none.

        The pose is within `standoff_distance` metres of the candidate, preferably on the side nearest to
        `start`, which is the robot's (3,) position.
        """
        if not self.is_prepared:
            raise InputError("an approach pose needs the floor estimate; encode the cloud with prepare=True")
        robot = Robot(robot_radius, robot_height, standoff_distance)
        return find_approach_pose(self._occupancy_map, self.xyz, candidate, robot, start)

    @cached_property
    def _occupancy_map(self) -> OccupancyMap:
        return OccupancyMap(next(iter(self._encoded_maps.values()))[0].cloud)


def get_encoded_maps(scene: Scene, mode: Mode) -> Sequence[EncodedMap]:
    """For this package only. Returns one map for each rotation, and none if the scene lacks that mode."""
    return scene._encoded_maps.get(mode, ())


def get_tracks(scene: Scene) -> TrackSet | None:
    """For this package only."""
    return scene._tracks


def get_images(scene: Scene) -> SceneImages | None:
    """For this package only."""
    return scene._images


def create_candidate_builder(scene: Scene, encoded_map: EncodedMap, mode: Mode) -> CandidateBuilder:
    object_ids = encoded_map.object_ids.get(mode, {})
    return CandidateBuilder(scene.xyz, scene.up_rotation, encoded_map.cloud, object_ids, scene._tracks)


def find_proposal(scene: Scene, object_id: int, mode: Mode) -> tuple[Proposal, CandidateBuilder] | None:
    """Returns the object's instance in `mode`, or else in the other mode. In box mode it has no masks."""
    for source_mode in sorted(scene._encoded_maps, key=lambda other: other != mode):
        for encoded_map in scene._encoded_maps[source_mode]:
            ids = list(encoded_map.object_ids.get(source_mode, {}).values())
            if object_id in ids:
                instances = encoded_map.model.list_instances(encoded_map.merged_tiles[source_mode])
                proposal, _ = instances[ids.index(object_id)]
                builder = create_candidate_builder(scene, encoded_map, source_mode)
                return proposal if mode == "mask" else replace(proposal, masks=()), builder
    return None
