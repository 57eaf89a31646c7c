"""Drives to a table and aligns a gripper above a mug on it.

    python3 fetch_from_table.py "the table by the window" "the mug" \\
        --ros-args -r camera:=/camera/camera/depth/color/points

It sends the table's approach pose to Nav2, and then publishes `pregrasp_pose` in base_link for your arm's planner.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time
from rclpy.utilities import remove_ros_args
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground

from vg3d_ros.cloud.point_cloud2 import decode_message

TIMEOUT_SECONDS = 60
NAVIGATION_TIMEOUT_SECONDS = 600
SETTLING_DURATION = Duration(seconds=0.5)  # the base still decelerates when Nav2 reports success
PREGRASP_CLEARANCE_METRES = 0.15


def spin_until(node: Node, condition: Callable[[], object], timeout_seconds: float) -> bool:
    deadline = time.monotonic() + timeout_seconds
    while not condition() and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.1)
    return bool(condition())


def wait_or_exit(node: Node, condition: Callable[[], object], description: str) -> None:
    if not spin_until(node, condition, TIMEOUT_SECONDS):
        sys.exit(f"waited {TIMEOUT_SECONDS} s for {description}")


def call_ground_service(node: Node, request: Ground.Request) -> Ground.Response:
    """Exits unless the status is FOUND with exactly one answer."""
    client = node.create_client(Ground, "vg3d/ground")
    wait_or_exit(node, client.service_is_ready, "the service vg3d/ground")
    future = client.call_async(request)
    wait_or_exit(node, future.done, f'the answer to "{request.query}"')
    node.destroy_client(client)
    grounding = future.result().grounding
    if grounding.status != Grounding.FOUND:
        sys.exit(f"{request.query}: {grounding.reason}")
    if grounding.answer_count > 1:
        sys.exit(f"{request.query}: {grounding.answer_count} objects were found; describe one of them")
    return future.result()


def navigate_to_pose(node: Node, pose: PoseStamped) -> None:
    """Returns once the robot has arrived, and exits on any other outcome."""
    client = ActionClient(node, NavigateToPose, "navigate_to_pose")
    wait_or_exit(node, client.server_is_ready, "the action navigate_to_pose")
    goal_future = client.send_goal_async(NavigateToPose.Goal(pose=pose))
    wait_or_exit(node, goal_future.done, "Nav2 to accept the goal")
    goal_handle = goal_future.result()
    if not goal_handle.accepted:
        sys.exit("Nav2 rejected the goal")
    result_future = goal_handle.get_result_async()
    if not spin_until(node, result_future.done, NAVIGATION_TIMEOUT_SECONDS):
        wait_or_exit(node, goal_handle.cancel_goal_async().done, "Nav2 to cancel the goal")
        sys.exit(f"the robot did not arrive within {NAVIGATION_TIMEOUT_SECONDS} s")
    if result_future.result().status != GoalStatus.STATUS_SUCCEEDED:
        sys.exit("the Nav2 goal was aborted or cancelled")


def wait_for_camera_cloud(node: Node, min_time: Time) -> PointCloud2:
    """Returns the first cloud that was captured after `min_time`."""
    clouds = []

    def on_cloud(cloud: PointCloud2) -> None:
        if Time.from_msg(cloud.header.stamp) > min_time:
            clouds.append(cloud)

    topic = node.resolve_topic_name("camera")
    wait_or_exit(node, lambda: node.get_publishers_info_by_topic(topic), f"a publisher on {topic}")
    # Best effort loses large clouds, and a reliable subscription does not match a best-effort publisher.
    reliability = node.get_publishers_info_by_topic(topic)[0].qos_profile.reliability
    subscription = node.create_subscription(
        PointCloud2, "camera", on_cloud, QoSProfile(depth=1, reliability=reliability)
    )
    wait_or_exit(node, lambda: clouds, f"a cloud on {topic} that is stamped after the arrival")
    node.destroy_subscription(subscription)
    return clouds[0]


def compute_pregrasp_pose(response: Ground.Response) -> Pose:
    """Returns a pose above the target, with its z axis pointing down."""
    points = decode_message(response.target_cloud)
    position = Point(
        x=float(np.median(points["x"])),
        y=float(np.median(points["y"])),
        z=float(points["z"].max()) + PREGRASP_CLEARANCE_METRES,
    )
    box_orientation = response.grounding.candidates[0].pose.orientation
    yaw = Rotation.from_quat([getattr(box_orientation, axis) for axis in "xyzw"]).as_euler("xyz")[2]
    x, y, z, w = Rotation.from_euler("xz", (np.pi, yaw)).as_quat().tolist()
    return Pose(position=position, orientation=Quaternion(x=x, y=y, z=z, w=w))


def main(table_query: str, mug_query: str) -> None:
    node = Node("fetch_from_table")
    pregrasp_publisher = node.create_publisher(PoseStamped, "pregrasp_pose", 1)
    wait_or_exit(node, pregrasp_publisher.get_subscription_count, "a subscriber to pregrasp_pose")

    table = call_ground_service(node, Ground.Request(query=table_query)).grounding
    if not table.has_approach_pose:
        sys.exit(f"{table_query}: {table.reason}")
    navigate_to_pose(node, PoseStamped(header=table.header, pose=table.approach_pose))

    cloud = wait_for_camera_cloud(node, node.get_clock().now() + SETTLING_DURATION)
    response = call_ground_service(node, Ground.Request(query=mug_query, cloud=cloud, output_frame="base_link"))
    pregrasp_publisher.publish(PoseStamped(header=response.target_cloud.header, pose=compute_pregrasp_pose(response)))
    pregrasp_publisher.wait_for_all_acked(Duration(seconds=TIMEOUT_SECONDS))


if __name__ == "__main__":
    rclpy.init()
    main(*remove_ros_args()[1:])
