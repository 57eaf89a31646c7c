"""`ros2 launch` starts the installed node."""

import os

import pytest
from node_client import get_top_bounds
from rooms import SOFA
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from vg3d_ros.msg import Grounding

from vg3d_ros.cloud import records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.isolation import run_isolated
from vg3d_ros.ros.qos import create_qos_profile

pytest.importorskip("ros2launch", reason="needs ros2launch")

LAUNCH_COMMAND = ["ros2", "launch", "--noninteractive", "vg3d_ros", "ground.launch.py"]


def test_launch_file_starts_a_node_that_answers(room):
    with run_isolated([*LAUNCH_COMMAND, "mode:=box", "load_single_model:=true"]) as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        grounding = client.send_query("the sofa").grounding
    assert (grounding.status, grounding.model) == (Grounding.FOUND, "box")
    assert room.compute_box_iou(get_top_bounds(grounding), SOFA) > 0.6


def test_namespaced_tf_applies_to_the_node_and_rviz(room, tmp_path, monkeypatch):
    # A package named rviz2 whose executable records its arguments: the real one needs a display.
    arguments_path = tmp_path / "arguments.txt"
    executable = tmp_path / "lib/rviz2/rviz2"
    index_entry = tmp_path / "share/ament_index/resource_index/packages/rviz2"
    for path, text in ((executable, f'#!/bin/sh\necho "$@" >{arguments_path}\n'), (index_entry, "")):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    executable.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)

    command = [*LAUNCH_COMMAND, "namespace:=robot1", "use_namespaced_tf:=true", "rviz:=true"]
    with run_isolated(command, namespace="robot1") as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        client.publish_static_transform("camera_link", RigidTransform())  # on the global /tf_static
        grounding = client.send_query("the sofa").grounding
        assert (grounding.status, grounding.model, grounding.has_viewpoint) == (Grounding.FOUND, "mask", False)

        client.subscribe_to_topic(TFMessage, "/robot1/tf_static", latched=True)
        client.subscribe_to_topic(PointCloud2, "/robot1/vg3d/map_cloud", latched=True)
        tf_messages = client.received_messages["/robot1/tf_static"]
        client.wait_until(lambda: tf_messages, "the view frame")
        view_frame = tf_messages[0].transforms[0].child_frame_id

        publisher = client.node.create_publisher(TFMessage, "/robot1/tf_static", create_qos_profile(1, latched=True))
        publisher.publish(TFMessage(transforms=[client.create_stamped_transform("camera_link", RigidTransform())]))
        client.wait_until(lambda: client.send_query("the sofa").grounding.has_viewpoint, "the namespaced pose")
    rviz_arguments = arguments_path.read_text().split()
    assert rviz_arguments[rviz_arguments.index("-f") + 1] == view_frame == "robot1/vg3d_view"
    assert {"/tf:=tf", "/tf_static:=tf_static", "__ns:=/robot1"} <= set(rviz_arguments)
