"""Encodes one cloud into a map that queries can be answered from."""

from dataclasses import dataclass

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import PointCloud2

from vg3d_ros.cloud import records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.grounder import Grounder
from vg3d_ros.mapping.frame_policy import FramePolicy, Mobility, PosedCloud
from vg3d_ros.ros.parameters import Parameters, Settings
from vg3d_ros.scene import Scene

TF_TIMEOUT_SECONDS = 0.5  # from a cloud's arrival


@dataclass(frozen=True, eq=False)
class MapSnapshot:
    records: np.ndarray  # every field, in `frame`
    frame: str
    stamp: Time
    time: float | None  # for TF lookups from `frame`; None if that is fixed
    map_to_scene: RigidTransform  # from `frame` to the robot's base for a mobile sensor, otherwise the identity
    scene: Scene
    is_accumulated: bool

    def is_older_than(self, stamp: Time) -> bool:
        return (self.stamp.sec, self.stamp.nanosec) < (stamp.sec, stamp.nanosec)

    def get_max_age(self, settings: Settings) -> float:
        """Returns seconds, or 0 for no limit. With `accumulate: auto`, only a single frame expires."""
        return 0.0 if self.is_accumulated and settings.accumulate == "auto" else settings.max_cloud_age


@dataclass(frozen=True)
class MapEncoder:
    grounder: Grounder
    policy: FramePolicy
    parameters: Parameters

    def encode_message(self, message: PointCloud2) -> MapSnapshot:
        """For a request's own cloud, which must not affect the map's ids or names."""
        cloud = self.policy.transform_message(message, TF_TIMEOUT_SECONDS)
        return self.encode_cloud(cloud, None, None, update_names=False)

    def encode_cloud(
        self,
        cloud: PosedCloud,
        fused_records: np.ndarray | None,
        previous: MapSnapshot | None,
        update_names: bool = True,
    ) -> MapSnapshot:
        """Encodes `fused_records`, whose newest cloud is `cloud`, or `cloud` alone if they are None."""
        is_accumulated = fused_records is not None
        map_records = cloud.records if fused_records is None else fused_records
        is_fixed = is_accumulated or cloud.mobility is Mobility.FIXED
        transforms = self.policy.transforms
        settings = self.parameters.settings
        xyz = records.extract_positions(map_records)
        up = settings.up
        map_to_scene = RigidTransform()
        if not is_fixed and (base_frame := self.policy.find_base_frame(cloud.frame, cloud.time)):
            map_to_scene = transforms.lookup_transform(base_frame, cloud.frame, cloud.time, timeout=TF_TIMEOUT_SECONDS)
            xyz = map_to_scene.apply_as_float32(xyz)
            up = "z"
        rgb = records.extract_colors(map_records)
        previous_scene = previous.scene if previous else None
        scene = self.grounder.encode(xyz, rgb, previous_scene, up=up, units=settings.units, update_names=update_names)
        is_root = len(transforms.get_ancestor_frames(cloud.frame)) == 1
        map_time = None if is_fixed or (is_root and not cloud.is_from_camera) else cloud.time
        return MapSnapshot(map_records, cloud.frame, cloud.stamp, map_time, map_to_scene, scene, is_accumulated)
