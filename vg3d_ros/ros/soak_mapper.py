"""The simulated mapper of the soak test."""

from __future__ import annotations

import random
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from builtin_interfaces.msg import Time
from numpy.lib.recfunctions import append_fields
from sensor_msgs.msg import PointCloud2

from vg3d_ros.cloud import records
from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.client import NodeClient
from vg3d_ros.ros.messages import create_cloud_message
from vg3d_ros.ros.qos import create_qos_profile

CAMERA_POSE = RigidTransform(translation=np.array([1.5, 2.2, 1.2]))
MAX_MAP_BACKLOG = 12  # an answer from a map older than this many is stale


@dataclass(frozen=True)
class PublishedMap:
    index: int
    stamp: Time
    cloud: np.ndarray  # with each point's row in the field "index"


class SoakMapper:
    """Publishes the clock, the camera's pose and the maps. Each of `stages` begins with the points of the first."""

    def __init__(self, client: NodeClient, stages: Sequence[Points], rng: random.Random, counts: Counter[str]) -> None:
        self._client = client
        self._rng = rng
        self._counts = counts
        self._stages = [_create_indexed_cloud(points) for points in stages]
        self._stage_index = 0
        self._map_pose = RigidTransform()
        self._clock_offset = 1000 - time.monotonic()
        self._published_maps: deque[PublishedMap] = deque(maxlen=MAX_MAP_BACKLOG)

    def find_published_map(self, stamp: Time) -> PublishedMap | None:
        return next((item for item in reversed(self._published_maps) if item.stamp == stamp), None)

    def advance_clock(self) -> None:
        self._client.set_clock(time.monotonic() + self._clock_offset)
        self._client.publish_transform("camera_link", self._map_pose @ CAMERA_POSE)

    def jump_clock(self) -> None:
        self._counts["time jumps"] += 1
        self._clock_offset = self._rng.uniform(10, 2000) - time.monotonic()

    def publish_map(self) -> PointCloud2:
        self.advance_clock()
        cloud = records.transform_cloud(self._stages[self._stage_index], self._map_pose)
        message = create_cloud_message(cloud, self._client.create_header("map"))
        self._counts["maps"] += 1
        self._published_maps.append(PublishedMap(self._counts["maps"], message.header.stamp, cloud))
        self._client.map_publisher.publish(message)
        return message

    def publish_malformed_cloud(self) -> None:
        self._counts["malformed clouds"] += 1
        message = create_cloud_message(self._stages[0], self._client.create_header("map"))
        name, value = self._rng.choice([("data", message.data[:999]), ("fields", message.fields[1:]), ("width", 0)])
        setattr(message, name, value)
        self._client.map_publisher.publish(message)

    def grow_map(self) -> None:
        self._stage_index = (self._stage_index + 1) % len(self._stages)
        self.publish_map()

    def close_loop(self) -> None:
        self._counts["loop closures"] += 1
        rotation = RigidTransform.from_yaw(self._rng.uniform(-3, 3)).rotation
        self._map_pose = RigidTransform(rotation, np.array([self._rng.uniform(-9, 9), 3, 0]))
        self.publish_map()

    def move_points(self, indices: np.ndarray, offset: np.ndarray) -> None:
        """`offset` is in the frame of the first map."""
        self._counts["object moves"] += 1
        for stage in self._stages:
            stage[indices] = records.transform_cloud(stage[indices], RigidTransform(translation=offset))
        self.publish_map()

    def restart_publisher(self) -> None:
        self._counts["publisher restarts"] += 1
        node = self._client.node
        node.destroy_publisher(self._client.map_publisher)
        qos_profile = create_qos_profile(1, latched=self._rng.random() < 0.5)
        self._client.map_publisher = node.create_publisher(PointCloud2, "cloud_map", qos_profile)
        self._client.wait_until(self._client.map_publisher.get_subscription_count, "the subscription")
        self.publish_map()


def _create_indexed_cloud(points: Points) -> np.ndarray:
    indices = np.arange(len(points.xyz), dtype="u4")
    return append_fields(records.from_arrays(points.xyz, points.rgb), "index", indices, usemask=False)
