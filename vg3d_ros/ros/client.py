"""A client of the node in a subprocess, for the demo and the benchmarks."""

from __future__ import annotations

import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.action import ActionClient
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from vg3d_ros.action import FindObject
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.msg import Grounding
from vg3d_ros.ros.messages import create_cloud_message, create_transform, is_target_update
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.srv import Ground, NameObject

HISTORY_DEPTH = 5000  # messages; more than any burst of queries
DISCOVERY_DELAY_SECONDS = 0.3


@dataclass(frozen=True)
class QueryResponse:
    grounding: Grounding
    target: PointCloud2 | None  # None if the target cloud is not subscribed to, or was not published


@dataclass(frozen=True)
class ActiveGoal:
    handle: Any
    result_future: Any
    feedback: list[FindObject.Feedback]  # grows while the client spins


class NodeClient:
    def __init__(self, node: Any, executor: Any, process: subprocess.Popen[bytes], environment: dict[str, str]) -> None:
        """A subprocess that is started with `environment` joins the same ROS domain."""
        self.node = node
        self.process = process
        self.environment = environment
        self.grounding_topic = node.resolve_topic_name("vg3d/grounding")
        self.target_topic = node.resolve_topic_name("vg3d/target_cloud")
        self._executor = executor
        self.simulated_time: Time | None = None
        self._clock_publisher = node.create_publisher(Clock, "/clock", create_qos_profile(1))
        self.received_messages: dict[str, list[Any]] = defaultdict(list)
        self.subscriptions: dict[str, Any] = {}
        self._static_transforms: dict[str, TransformStamped] = {}
        self._query_publisher = node.create_publisher(String, "vg3d/query", create_qos_profile(HISTORY_DEPTH))
        self._static_tf_publisher = node.create_publisher(TFMessage, "/tf_static", create_qos_profile(1, latched=True))
        self._tf_publisher = node.create_publisher(TFMessage, "/tf", create_qos_profile(100))
        self._service = node.create_client(Ground, "vg3d/ground")
        self.map_publisher = node.create_publisher(PointCloud2, "cloud_map", create_qos_profile(1, latched=True))

    @cached_property
    def _name_service(self) -> Any:
        return self.node.create_client(NameObject, "vg3d/name_object")

    @cached_property
    def _action_client(self) -> ActionClient:
        return ActionClient(self.node, FindObject, "vg3d/find_object", feedback_sub_qos_profile=create_qos_profile(100))

    def wait_until(self, condition: Callable[[], object], description: str, timeout: float = 60) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            if self.process.poll() is not None:
                raise OSError(f"the node exited with status {self.process.returncode} while waiting for {description}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {timeout:g} s for {description}")
            self._executor.spin_once(0.02)

    def spin_for(self, duration: float) -> None:
        end = time.monotonic() + duration
        self.wait_until(lambda: time.monotonic() > end, "time to pass", duration + 1)

    def wait_for_future(self, future: Any, description: str) -> Any:
        self.wait_until(future.done, description)
        return future.result()

    def is_node_ready(self) -> bool:
        return bool(self._query_publisher.get_subscription_count() and self._service.service_is_ready())

    def subscribe_to_topic(self, message_type: type, topic: str, latched: bool = False) -> None:
        self.subscriptions[topic] = self.node.create_subscription(
            message_type, topic, self.received_messages[topic].append, create_qos_profile(HISTORY_DEPTH, latched)
        )
        self.wait_until(lambda: self.node.count_publishers(topic), topic)
        self.spin_for(DISCOVERY_DELAY_SECONDS)

    def subscribe_to_targets(self) -> None:
        self.subscribe_to_topic(PointCloud2, self.target_topic)

    def create_header(self, frame: str) -> Header:
        return Header(frame_id=frame, stamp=(self.simulated_time or self.node.get_clock().now()).to_msg())

    def set_clock(self, seconds: float) -> None:
        """For a node with use_sim_time."""
        self.simulated_time = Time(seconds=seconds)
        self._clock_publisher.publish(Clock(clock=self.simulated_time.to_msg()))

    def send_map(self, cloud: np.ndarray, frame: str = "map") -> None:
        """Publishes `cloud`, and waits until the node has encoded it."""
        message = create_cloud_message(cloud, self.create_header(frame), dense=False)
        self.map_publisher.publish(message)
        self.wait_for_map(message)

    def wait_for_map(self, message: PointCloud2) -> None:
        def is_encoded() -> bool:
            self.spin_for(0.05)
            return self.call_service(Ground.Request()).grounding.map_stamp == message.header.stamp

        self.wait_until(is_encoded, "the map to be encoded")

    def create_stamped_transform(self, child: str, pose: RigidTransform, parent: str = "map") -> TransformStamped:
        return TransformStamped(
            header=self.create_header(parent), child_frame_id=child, transform=create_transform(pose)
        )

    def publish_static_transform(self, child: str, pose: RigidTransform, parent: str = "map") -> None:
        self._static_transforms[child] = self.create_stamped_transform(child, pose, parent)
        self._static_tf_publisher.publish(TFMessage(transforms=list(self._static_transforms.values())))
        self.spin_for(DISCOVERY_DELAY_SECONDS)

    def publish_transform(self, child: str, pose: RigidTransform, parent: str = "map") -> None:
        self._tf_publisher.publish(TFMessage(transforms=[self.create_stamped_transform(child, pose, parent)]))

    def publish_query(self, sentence: str) -> None:
        self._query_publisher.publish(String(data=sentence))

    def send_query(self, sentence: str) -> QueryResponse:
        """Publishes `sentence` and waits for its answer."""
        groundings = self.received_messages[self.grounding_topic]
        targets = self.received_messages[self.target_topic]
        groundings.clear()
        targets.clear()
        self.publish_query(sentence)
        self.wait_until(lambda: groundings, "an answer")
        if self.target_topic in self.subscriptions and is_target_update(groundings[0]):
            self.wait_until(lambda: targets, "the target cloud")
        return QueryResponse(groundings[0], targets[0] if targets else None)

    def send_request(self, request: Ground.Request) -> Any:
        """Returns the future of the response."""
        return self._service.call_async(request)

    def call_service(self, request: Any, service: Any = None) -> Any:
        service = service or self._service
        self.wait_until(service.service_is_ready, service.srv_name)
        return self.wait_for_future(service.call_async(request), "the service")

    def name_object(self, **fields: Any) -> NameObject.Response:
        return self.call_service(NameObject.Request(**fields), self._name_service)

    def send_goal(self, goal: FindObject.Goal) -> ActiveGoal:
        """Returns once the node has accepted `goal`."""
        feedback: list[FindObject.Feedback] = []
        self.wait_until(self._action_client.server_is_ready, "the action server")
        future = self._action_client.send_goal_async(goal, lambda message: feedback.append(message.feedback))
        handle = self.wait_for_future(future, "the goal's acceptance")
        return ActiveGoal(handle, handle.get_result_async(), feedback)
