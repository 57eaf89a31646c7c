"""Transforms between a map's scene and the frames that a request names."""

from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import PointStamped, Vector3
from rclpy.time import Time

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.frame_policy import FramePolicy
from vg3d_ros.mapping.transform_buffer import MissingTransformError
from vg3d_ros.result import Region, Viewpoint
from vg3d_ros.ros.map_encoder import MapSnapshot
from vg3d_ros.ros.messages import to_array

MAX_POSE_AGE_SECONDS = 1.0
# Localisers stamp transforms in the future. A stamp beyond this limit predates a backward jump of the clock.
MAX_POSTDATING_SECONDS = 5.0


@dataclass(frozen=True)
class SceneFrames:
    policy: FramePolicy
    map: MapSnapshot
    now: Time

    def lookup_from_map(self, frame: str, max_age_seconds: float) -> RigidTransform:
        if self.map.time is not None:
            return self.policy.transforms.lookup_transform(frame, self.map.frame, self.map.time)
        now = self.now.nanoseconds / 1e9
        return self.policy.transforms.lookup_transform(
            frame, self.map.frame, stamp_range=(now - max_age_seconds, now + MAX_POSTDATING_SECONDS)
        )

    def resolve_viewpoint(
        self, position: PointStamped, forward: Vector3, camera_frame: str
    ) -> tuple[Viewpoint | None, str]:
        """Returns the viewpoint in the scene's frame, or None and the cause. `position` counts if it has a frame."""
        if position.header.frame_id:
            pose = self._lookup_to_scene(position.header.frame_id)
            direction = pose.rotation @ to_array(forward)
            return Viewpoint(pose.apply(to_array(position.point)), direction if direction.any() else None), ""
        scene = self.map.scene
        if scene.sensor_viewpoint is not None:
            return scene.sensor_viewpoint, ""
        is_camera_cloud = self.policy.is_optical(self.map.frame)
        if is_camera_cloud and self.map.map_to_scene.is_identity and RigidTransform(scene.up_rotation).is_identity:
            return Viewpoint(np.zeros(3), np.array([1.0, 0, 0])), ""  # z is up, despite the frame's name
        frame = self.map.frame if is_camera_cloud else camera_frame
        if not frame:
            return None, "camera_frame is empty"
        try:
            pose = self._lookup_to_scene(frame)
        except MissingTransformError:
            return None, f"no transform from '{frame}' to '{self.map.frame}' within {MAX_POSE_AGE_SECONDS} s"
        return Viewpoint(pose.translation, pose.rotation[:, 2 if self.policy.is_optical(frame) else 0]), ""

    def resolve_region(self, center: PointStamped, radius: float) -> Region | None:
        """Returns the region in the scene's frame, or None if `radius` is 0."""
        if radius == 0:
            return None
        return Region(self._lookup_to_scene(center.header.frame_id).apply(to_array(center.point)), radius)

    def _lookup_to_scene(self, frame: str) -> RigidTransform:
        return self.map.map_to_scene @ self.lookup_from_map(frame or self.map.frame, MAX_POSE_AGE_SECONDS).inverse
