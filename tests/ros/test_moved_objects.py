"""A simulated lidar, published as FAST-LIO publishes it, through the real node."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import PointCloud2
from simulated_sensors import NEW_CHAIR_POSITION, OLD_CHAIR_POSITION, SimulatedRoom, create_lidar, list_loop_poses
from vg3d_ros.msg import Grounding

from vg3d_ros.cloud import point_cloud2
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message, to_array
from vg3d_ros.ros.qos import create_qos_profile

PRESET_PATH = Path(__file__).parents[2] / "config" / "fast_lio.yaml"


def test_carried_chair_is_found_only_at_its_new_position():
    lidar = replace(create_lidar(32, 22), is_registered=True)
    rng = np.random.default_rng(0)
    with run_isolated_node(["--params-file", str(PRESET_PATH), "-r", "cloud_map:=/mapper"], "fatal") as client:
        publisher = client.node.create_publisher(PointCloud2, "/mapper", create_qos_profile(20))
        client.wait_until(publisher.get_subscription_count, "the subscription", 20)
        for position in (OLD_CHAIR_POSITION, NEW_CHAIR_POSITION):
            room = SimulatedRoom(position)
            for pose in list_loop_poses(16):
                cloud = point_cloud2.decode_message(lidar.create_messages(room, pose, 1, rng)[1])
                client.publish_transform("body", pose @ lidar.mount, "camera_init")
                message = create_cloud_message(cloud, client.create_header("camera_init"))
                client.publish_transform("body", pose @ lidar.mount, "camera_init")  # the two bracket the stamp
                publisher.publish(message)
                client.spin_for(0.05)
            client.wait_for_map(message)
            grounding = client.send_query("the chair").grounding
            assert grounding.status == Grounding.FOUND, grounding.reason
            assert to_array(grounding.candidates[0].pose.position)[:2] == pytest.approx(position, abs=0.2)
