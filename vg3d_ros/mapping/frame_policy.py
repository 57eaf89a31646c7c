"""Chooses the frame that a cloud is transformed into, and states whether that frame is fixed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.transform_buffer import LATEST, TransformBuffer, convert_to_seconds, normalize_frame

WORLD_NAMES = frozenset({"map", "odom", "world"})  # REP 105: upright and fixed
BASE_NAMES = frozenset({"base_link", "base_footprint"})  # REP 105: upright and mobile
FIXED_NAME_PATTERN = re.compile(r"map|odom|world|init|origin", re.IGNORECASE)
SENSOR_NAME_PATTERN = re.compile(
    r"cam(?!p)|depth|lidar|laser|sensor|scanner|velodyne|livox|ouster|hesai|kinect|zed|imu(?!l)|body|link",
    re.IGNORECASE,
)
OPTICAL_TO_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # REP 103
MAX_OPTICAL_MOUNT_ANGLE_RADIANS = np.radians(15)  # Azure Kinect's depth camera is pitched by 6 degrees


class Mobility(Enum):
    FIXED = auto()
    MOBILE = auto()  # a camera, or a frame on a robot's base
    UNKNOWN = auto()  # only the clouds can show whether it moves


@dataclass(frozen=True, eq=False)
class PosedCloud:
    records: np.ndarray  # every field, in `frame`
    frame: str
    mobility: Mobility  # of `frame`
    stamp: Any  # the message's builtin_interfaces/Time
    source_frame: str
    source_pose: RigidTransform  # from `source_frame` to `frame`
    is_from_camera: bool  # `source_frame` is optical
    is_from_moving_sensor: bool  # a link on /tf joins `source_frame` to `frame`, and it is not an odometry frame

    @property
    def time(self) -> float:
        return convert_to_seconds(self.stamp)

    def transform_to_frame(self, frame: str, transform: RigidTransform) -> PosedCloud:
        transformed_records = records.transform_cloud(self.records, transform)
        return replace(self, records=transformed_records, frame=frame, source_pose=transform @ self.source_pose)


def has_optical_name(frame: str) -> bool:
    """REP 103's naming for z forward and y down."""
    return "optical" in frame


def has_sensor_name(frame: str) -> bool:
    is_match = SENSOR_NAME_PATTERN.search(_remove_namespace(frame)) is not None
    return has_optical_name(frame) or (is_match and not _has_fixed_name(frame))


def has_base_name(frame: str) -> bool:
    return _remove_namespace(frame) in BASE_NAMES


def _has_fixed_name(frame: str) -> bool:
    return FIXED_NAME_PATTERN.search(_remove_namespace(frame)) is not None


def _remove_namespace(frame: str) -> str:
    return frame.rpartition("/")[2]


def _find_named_frame(frames: list[str], names: frozenset[str]) -> str | None:
    return next((frame for frame in frames if _remove_namespace(frame) in names), None)


class FramePolicy:
    def __init__(self, transforms: TransformBuffer, fixed_frame: str = "") -> None:
        self.transforms = transforms
        self._fixed_frame = normalize_frame(fixed_frame)

    def find_base_frame(self, frame: str, time: float = LATEST) -> str | None:
        return _find_named_frame(self.transforms.get_ancestor_frames(frame, time), BASE_NAMES)

    def is_optical(self, frame: str) -> bool:
        """By its name, or by a static link that rotates it from its parent as REP 103 rotates an optical frame."""
        if has_optical_name(frame):
            return True
        ancestors = self.transforms.get_ancestor_frames(frame)
        if len(ancestors) == 1 or self.transforms.is_dynamic(ancestors[0]) or not has_sensor_name(frame):
            return False
        rotation = self.transforms.lookup_transform(ancestors[1], frame).rotation
        return bool(np.trace(OPTICAL_TO_BODY.T @ rotation) > 1 + 2 * np.cos(MAX_OPTICAL_MOUNT_ANGLE_RADIANS))

    def find_fixed_frame(self, frame: str, time: float = LATEST) -> str | None:
        """Returns the fixed frame for clouds in `frame`, if the parameter, a name or TF identifies one."""
        ancestors = self.transforms.get_ancestor_frames(frame, time)
        if world_frame := self._fixed_frame or _find_named_frame(ancestors, WORLD_NAMES):
            return world_frame
        root = ancestors[-1]
        if has_base_name(root) or has_optical_name(root) or not self._is_root_fixed(ancestors):
            return None
        # A levelling transform may be published in either direction.
        static_children = [
            name for name in self.transforms.get_child_frames(root) if not self.transforms.is_dynamic(name)
        ]
        return _find_named_frame(static_children, WORLD_NAMES) or root

    def _is_root_fixed(self, ancestors: list[str]) -> bool:
        root = ancestors[-1]
        if _has_fixed_name(root):
            return True
        if has_sensor_name(root):  # some drivers publish their constant extrinsics on /tf
            return any(map(self.transforms.has_moved, ancestors))
        odometry_frames = [] if has_sensor_name(ancestors[0]) else self.transforms.get_child_frames(ancestors[0])
        return any(map(self.transforms.is_dynamic, ancestors + odometry_frames))

    def transform_message(self, message: Any, timeout: float = 0.0) -> PosedCloud:
        """Returns a PointCloud2 in its fixed frame, or in its own if it has none."""
        cloud = point_cloud2.decode_message(message)
        source_frame = normalize_frame(message.header.frame_id)
        time = convert_to_seconds(message.header.stamp)
        fixed_frame = self.find_fixed_frame(source_frame, time)
        is_from_camera = self.is_optical(source_frame)
        if fixed_frame is not None:
            mobility = Mobility.FIXED
        elif is_from_camera or self.find_base_frame(source_frame, time):
            mobility = Mobility.MOBILE
        else:
            mobility = Mobility.UNKNOWN
        if fixed_frame != source_frame or has_sensor_name(source_frame):
            cloud = _remove_zero_points(cloud)
        frame = fixed_frame or source_frame
        pose = self.transforms.lookup_transform(frame, source_frame, time, timeout=timeout)
        if frame != source_frame:
            cloud = records.transform_cloud(cloud, pose)
        is_dynamic = self.transforms.has_dynamic_link(frame, source_frame, time)
        is_moving = is_dynamic and (is_from_camera or not _has_fixed_name(source_frame))
        return PosedCloud(cloud, frame, mobility, message.header.stamp, source_frame, pose, is_from_camera, is_moving)


def _remove_zero_points(cloud: np.ndarray) -> np.ndarray:
    """Drivers store a pixel or a ray without a return as (0, 0, 0)."""
    is_valid = (cloud["x"] != 0) | (cloud["y"] != 0) | (cloud["z"] != 0)
    return cloud if is_valid.all() else records.select_indices(cloud, np.flatnonzero(is_valid))
