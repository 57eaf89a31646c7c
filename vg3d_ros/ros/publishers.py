"""The topics on which an answer is published."""

import importlib.util
import threading
import time
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from vg3d_ros.msg import Grounding
from vg3d_ros.ros.markers import create_markers
from vg3d_ros.ros.messages import is_target_update
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.query_handler import QueryResult

BURST_MESSAGE_COUNT = 16  # well within a subscriber's default socket buffer
BURST_SECONDS = 0.1  # answers that need inference are slower than BURST_MESSAGE_COUNT in this time
ACKNOWLEDGEMENT_POLL_SECONDS = 0.002


class ResultPublishers:
    def __init__(self, node: Node) -> None:
        # The clouds are volatile, so that a planner that starts late cannot grasp a stale target.
        volatile_qos = create_qos_profile(5)
        latched_qos = create_qos_profile(1, latched=True)
        self._target_publisher = node.create_publisher(PointCloud2, "~/target_cloud", volatile_qos)
        self._obstacle_publisher = node.create_publisher(PointCloud2, "~/obstacle_cloud", volatile_qos)
        self._marker_publisher = node.create_publisher(MarkerArray, "~/markers", latched_qos)
        self._grounding_publisher = node.create_publisher(Grounding, "~/grounding", latched_qos)
        self._grounding_lock = threading.Lock()
        self._burst_start_time = 0.0
        self._grounding_count = 0
        self._detection_publisher = None
        if importlib.util.find_spec("vision_msgs"):
            from vision_msgs.msg import Detection3DArray

            self._detection_publisher = node.create_publisher(Detection3DArray, "~/detections", volatile_qos)

    @property
    def has_cloud_subscribers(self) -> bool:
        return any(
            publisher.get_subscription_count() for publisher in (self._target_publisher, self._obstacle_publisher)
        )

    def publish_grounding(self, grounding: Grounding) -> None:
        with self._grounding_lock:
            if self._grounding_count % BURST_MESSAGE_COUNT == 0:
                self._wait_for_subscribers(self._burst_start_time + BURST_SECONDS)
                self._burst_start_time = time.monotonic()
            self._grounding_count += 1
            self._grounding_publisher.publish(grounding)

    def publish_markers(self, result: QueryResult) -> None:
        if is_target_update(result.response.grounding):
            self._marker_publisher.publish(create_markers(result.response.grounding, result.marker_labels))

    def publish_result(self, result: QueryResult) -> None:
        """Publishes on every topic, except that a NO_REQUEST other than a cancellation leaves the last target."""
        grounding = result.response.grounding
        if is_target_update(grounding):
            self._target_publisher.publish(result.response.target_cloud)
            self._obstacle_publisher.publish(result.response.obstacle_cloud)
            if self._detection_publisher is not None:
                self._detection_publisher.publish(_create_detections(grounding))
        self.publish_grounding(grounding)
        self.publish_markers(result)

    def _wait_for_subscribers(self, deadline: float) -> None:
        """Paces a burst, because a latched history of one cannot resend a lost answer.

        It polls, because rclpy holds the GIL while it waits for acknowledgements.
        """
        while time.monotonic() < deadline and not self._grounding_publisher.wait_for_all_acked(Duration()):
            time.sleep(ACKNOWLEDGEMENT_POLL_SECONDS)


def _create_detections(grounding: Grounding) -> Any:
    """Returns an empty Detection3DArray unless the status is FOUND, because that type has no status field."""
    from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray, ObjectHypothesisWithPose

    answers = grounding.candidates[: grounding.answer_count] if grounding.status == Grounding.FOUND else []
    detections = []
    for candidate in answers:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id = candidate.label
        result.hypothesis.score = candidate.score
        result.pose.pose = candidate.pose
        box = BoundingBox3D(center=candidate.pose, size=candidate.size)
        detections.append(Detection3D(header=grounding.header, results=[result], bbox=box))
    return Detection3DArray(header=grounding.header, detections=detections)
