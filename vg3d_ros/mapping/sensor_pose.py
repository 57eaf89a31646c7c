"""Finds where the sensor was when it measured a cloud, also if the cloud was published in another frame."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.frame_policy import FramePolicy, PosedCloud, has_base_name, has_sensor_name

# By descending priority. `body` is FAST-LIO's IMU, which is in or beside the lidar.
SENSOR_FRAME_PATTERNS = (
    re.compile(r"(lidar|velodyne|livox|ouster|hesai|os_sensor)[^/]*$", re.IGNORECASE),
    re.compile(r"(^|/)body$"),
    re.compile(r"optical"),
)
MAX_SENSOR_SPREAD_METRES = 0.1  # frames that are further apart belong to different sensors


@dataclass(frozen=True, eq=False)
class SensorPose:
    transform: RigidTransform  # from the sensor's frame to the cloud's
    is_camera: bool  # the sensor's frame is optical


def find_sensor_pose(cloud: PosedCloud, policy: FramePolicy) -> SensorPose | None:
    """Returns None if TF has no such sensor, or several. Raises MissingTransformError if its pose has not arrived."""
    is_on_base = has_base_name(cloud.source_frame)
    if not is_on_base and (cloud.is_from_camera or cloud.is_from_moving_sensor or has_sensor_name(cloud.source_frame)):
        return SensorPose(cloud.source_pose, cloud.is_from_camera)
    if not cloud.time:  # the latest pose need not be this cloud's
        return None
    transforms = policy.transforms
    frames = [
        frame
        for frame in transforms.get_descendant_frames(cloud.source_frame)
        if is_on_base or transforms.has_dynamic_link(cloud.source_frame, frame, cloud.time)
    ]
    matches = ([frame for frame in frames if pattern.search(frame)] for pattern in SENSOR_FRAME_PATTERNS)
    sensor_frames = next(filter(None, matches), None)
    if sensor_frames is None:
        return None
    poses = [transforms.lookup_transform(cloud.source_frame, frame, cloud.time) for frame in sensor_frames]
    if np.linalg.norm(np.ptp([pose.translation for pose in poses], axis=0)) > MAX_SENSOR_SPREAD_METRES:
        return None
    return SensorPose(cloud.source_pose @ poses[0], policy.is_optical(sensor_frames[0]))
