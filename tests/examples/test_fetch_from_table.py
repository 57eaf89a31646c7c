import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, GoalResponse
from rooms import OPTICAL_ROTATION, scan_two_tables
from sensor_msgs.msg import PointCloud2

from vg3d_ros.cloud import records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import convert_to_transform, create_cloud_message
from vg3d_ros.ros.qos import create_qos_profile

NavigateToPose = pytest.importorskip("nav2_msgs.action", reason="needs nav2_msgs").NavigateToPose

EXAMPLE_PATH = Path(__file__).parents[2] / "examples/fetch_from_table.py"
START_POSE = RigidTransform(translation=np.array([1.3, 2.8, 0]))
CAMERA_TO_BASE = RigidTransform(RigidTransform.from_yaw(-np.pi / 2).rotation @ OPTICAL_ROTATION, np.array([0, 0, 1.3]))


@pytest.fixture(scope="module")
def scan():
    return scan_two_tables()


@pytest.fixture(scope="module")
def client(scan):
    xyz, rgb, _ = scan
    with run_isolated_node(["-p", "camera_frame:=camera_optical"], "fatal") as client:
        client.node.create_subscription(PoseStamped, "/pregrasp_pose", client.received_messages["pregrasp"].append, 1)
        client.publish_static_transform("camera_optical", CAMERA_TO_BASE, "base_link")
        client.send_map(records.from_arrays(xyz[::3], rgb[::3]))
        yield client


@contextmanager
def run_example(client, execute_goal, goal_response=GoalResponse.ACCEPT):
    """Runs the example against a mock of Nav2's action server."""
    server = ActionServer(
        client.node, NavigateToPose, "navigate_to_pose", execute_goal, goal_callback=lambda _: goal_response
    )
    command = [sys.executable, EXAMPLE_PATH, "the table by the window", "the mug"]
    with subprocess.Popen(command, env=client.environment, stderr=subprocess.PIPE, text=True) as example:
        try:
            yield example
        finally:
            example.kill()
            server.destroy()


def test_the_robot_faces_the_table_and_reaches_over_the_mug_in_a_frame_taken_after_arrival(client, scan):
    xyz, rgb, instance_ids = scan
    mug_xyz = xyz[instance_ids == 2]
    visible_indices = np.flatnonzero(np.abs(xyz - mug_xyz.mean(0)).max(1) < 0.9)[::2]
    camera_publisher = client.node.create_publisher(PointCloud2, "/camera", create_qos_profile(1))
    pregrasps = client.received_messages["pregrasp"]
    goals = []

    def capture_cloud(base_to_map):
        client.publish_transform("base_link", base_to_map)
        camera_xyz = (base_to_map @ CAMERA_TO_BASE).inverse.apply(xyz[visible_indices])
        camera_cloud = records.from_arrays(camera_xyz.astype("f4"), rgb[visible_indices])
        message = create_cloud_message(camera_cloud, client.create_header("camera_optical"))
        client.publish_transform("base_link", base_to_map)
        return message

    def arrive_at_goal(goal_handle):
        goals.append(convert_to_transform(goal_handle.request.pose.pose))
        goal_handle.succeed()
        return NavigateToPose.Result()

    delayed_clouds = [capture_cloud(START_POSE)]

    def simulate_robot():
        if goals and camera_publisher.get_subscription_count():
            # The first cloud that the example receives was captured before the arrival.
            camera_publisher.publish(delayed_clouds.pop() if delayed_clouds else capture_cloud(goals[0]))
        client.publish_transform("base_link", goals[0] if goals else START_POSE)
        client.spin_for(0.2)
        return pregrasps

    with run_example(client, arrive_at_goal) as example:
        client.wait_until(lambda: simulate_robot() or example.poll(), "the pre-grasp pose")
        assert example.wait(10) == 0, example.stderr.read()
    [goal] = goals
    np.testing.assert_allclose([*goal.translation, *goal.rotation[:, 0]], [1.2, 1.45, 0, 0, -1, 0], atol=0.15)
    pregrasp = goal @ convert_to_transform(pregrasps[0].pose)
    np.testing.assert_allclose(pregrasp.translation, [*mug_xyz.mean(0)[:2], mug_xyz[:, 2].max() + 0.15], atol=0.04)
    np.testing.assert_allclose(pregrasp.rotation[:, 2], [0, 0, -1], atol=1e-6)


@pytest.mark.parametrize(
    ("goal_response", "expected_text"), [(GoalResponse.ACCEPT, "aborted"), (GoalResponse.REJECT, "rejected")]
)
def test_the_example_exits_if_navigation_fails(client, goal_response, expected_text):
    def abort_goal(goal_handle):
        goal_handle.abort()
        return NavigateToPose.Result()

    with run_example(client, abort_goal, goal_response) as example:
        client.wait_until(lambda: example.poll() is not None, "the example to exit", 30)
        assert example.returncode == 1
        assert expected_text in example.stderr.read()
