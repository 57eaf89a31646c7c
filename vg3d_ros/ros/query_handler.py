"""Answers one request from one map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from vg3d_ros.cloud import records
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.boxes import find_points_around
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.grounder import Grounder
from vg3d_ros.mapping.transform_buffer import convert_to_seconds
from vg3d_ros.msg import Grounding
from vg3d_ros.options import Mode
from vg3d_ros.result import Candidate, Result, Status, Viewpoint
from vg3d_ros.ros.follow_up_context import convert_to_result
from vg3d_ros.ros.map_encoder import MapSnapshot
from vg3d_ros.ros.markers import format_marker_labels
from vg3d_ros.ros.messages import (
    EMPTY_CLOUD,
    create_candidate_message,
    create_cloud_message,
    create_grounding_message,
    create_point,
    create_pose,
    create_vector,
)
from vg3d_ros.ros.parameters import Settings
from vg3d_ros.ros.scene_frames import SceneFrames
from vg3d_ros.srv import Ground

MAX_OUTPUT_TRANSFORM_AGE_SECONDS = 10.0


@dataclass(frozen=True)
class QueryResult:
    response: Ground.Response
    marker_labels: Sequence[str] = ()  # one for each leading candidate that RViz displays


def create_empty_result(grounding: Grounding) -> QueryResult:
    cloud = create_cloud_message(EMPTY_CLOUD, grounding.header)
    return QueryResult(Ground.Response(grounding=grounding, target_cloud=cloud, obstacle_cloud=cloud))


@dataclass(frozen=True)
class QueryHandler:
    grounder: Grounder
    frames: SceneFrames
    settings: Settings

    @property
    def map(self) -> MapSnapshot:
        return self.frames.map

    def handle_request(self, request: Ground.Request) -> QueryResult:
        """`request.mode` must be set. Raises an exception where the status must be FAILED."""
        self._check_map_age()
        output_frame = request.output_frame or self.settings.output_frame or self.map.frame
        map_to_output = self.frames.lookup_from_map(output_frame, MAX_OUTPUT_TRANSFORM_AGE_SECONDS)
        scene_to_output = map_to_output @ self.map.map_to_scene.inverse
        viewpoint, viewpoint_error = self.frames.resolve_viewpoint(
            request.viewpoint, request.forward, self.settings.camera_frame
        )
        result = self._ground_request(request, viewpoint)

        grounding = create_grounding_message(result, Header(frame_id=output_frame, stamp=self.frames.now.to_msg()))
        grounding.query = request.query
        grounding.model = request.mode
        grounding.map_stamp = self.map.stamp
        self._set_candidates(grounding, result, scene_to_output, is_tracked=not request.cloud.fields)
        if result.status == Status.FOUND:
            self._set_approach_pose(grounding, result.candidates[0], viewpoint, scene_to_output)
        if viewpoint is not None:
            _set_viewpoint(grounding, viewpoint, scene_to_output)
        elif result.status != Status.NO_REQUEST:
            grounding.reason += f"; no viewpoint: {viewpoint_error}"

        target = result.candidates[0] if result.status == Status.FOUND and request.mode == "mask" else None
        target_cloud, obstacle_cloud = self._create_clouds(target, output_frame, map_to_output)
        response = Ground.Response(grounding=grounding, target_cloud=target_cloud, obstacle_cloud=obstacle_cloud)
        return QueryResult(response, format_marker_labels(request.query, result))

    def _ground_request(self, request: Ground.Request, viewpoint: Viewpoint | None) -> Result:
        mode = cast(Mode, request.mode)
        if request.object_id:
            return self.grounder.ground_object(self.map.scene, request.object_id, mode)
        region = self.frames.resolve_region(request.region_center, request.region_radius)
        previous = convert_to_result(request.previous)
        return self.grounder.ground(self.map.scene, request.query, mode, viewpoint, region, previous)

    def _set_candidates(
        self, grounding: Grounding, result: Result, scene_to_output: RigidTransform, is_tracked: bool
    ) -> None:
        mask_xyz = self.map.scene.xyz if grounding.model == "mask" else None
        name_targets = self.grounder.resolve_names(self.map.scene)
        for candidate in result.candidates:
            message = create_candidate_message(candidate, mask_xyz, scene_to_output, name_targets)
            message.id = candidate.id if is_tracked else 0
            grounding.candidates.append(message)

    def _set_approach_pose(
        self, grounding: Grounding, target: Candidate, viewpoint: Viewpoint | None, scene_to_output: RigidTransform
    ) -> None:
        settings = self.settings
        start = viewpoint.position if viewpoint else None
        pose = self.map.scene.find_approach_pose(
            target, settings.robot_radius, settings.standoff_distance, settings.robot_height, start
        )
        if pose is None:
            grounding.reason += (
                f"; no approach pose: no reachable floor within standoff_distance ({settings.standoff_distance:g} m)"
                f" is clear for robot_radius ({settings.robot_radius:g} m)"
            )
            return
        robot_to_scene = RigidTransform(Rotation.from_quat(pose.orientation).as_matrix(), pose.position)
        grounding.has_approach_pose = True
        grounding.approach_pose = create_pose(scene_to_output @ robot_to_scene)

    def _check_map_age(self) -> None:
        max_age = self.map.get_max_age(self.settings)
        age = self.frames.now.nanoseconds / 1e9 - convert_to_seconds(self.map.stamp)
        if max_age and abs(age) > max_age:
            raise InputError(f"the newest cloud is {age:.1f} s old, and max_cloud_age is {max_age:g} s")

    def _create_clouds(
        self, target: Candidate | None, output_frame: str, map_to_output: RigidTransform
    ) -> list[PointCloud2]:
        """Returns the target cloud and the obstacle cloud, which are empty if `target` is None."""
        target_indices = obstacle_indices = np.zeros(0, int)
        if target:
            target_indices = target.indices
            radius = self.settings.obstacle_radius
            obstacle_indices = find_points_around(self.map.scene.xyz, target.bounds, radius, target_indices)
        clouds = [records.select_indices(self.map.records, indices) for indices in (target_indices, obstacle_indices)]
        header = Header(frame_id=output_frame, stamp=self.map.stamp)
        if output_frame != self.map.frame:
            clouds = [records.transform_cloud(cloud, map_to_output) for cloud in clouds]
            if self.map.time is None:
                header.stamp = self.frames.now.to_msg()
        return [create_cloud_message(cloud, header) for cloud in clouds]


def _set_viewpoint(grounding: Grounding, viewpoint: Viewpoint, scene_to_output: RigidTransform) -> None:
    grounding.has_viewpoint = True
    grounding.viewpoint = create_point(scene_to_output.apply(np.asarray(viewpoint.position)))
    if viewpoint.forward is not None:
        grounding.forward = create_vector(scene_to_output.rotation @ viewpoint.forward)
