"""Each mapper's messages and TF tree, with its preset."""

from pathlib import Path

import numpy as np
import pytest
from mapping_inputs import ROOM_CENTER, create_pose, split_by_azimuth
from node_client import decode_positions
from numpy.testing import assert_allclose
from rooms import OPTICAL_ROTATION, SOFA, WEST_CHAIR
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground

from vg3d_ros.cloud import records
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.frame_policy import OPTICAL_TO_BODY
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message, to_array
from vg3d_ros.ros.qos import create_qos_profile

CONFIG_DIRECTORY = Path(__file__).parents[2] / "config"
CAMERA_POSE = RigidTransform(OPTICAL_ROTATION, np.array([1.5, 0.2, 1.2]))


def run_preset(name, *arguments):
    preset_arguments = ["--params-file", str(CONFIG_DIRECTORY / f"{name}.yaml"), "-r", "cloud_map:=/mapper"]
    return run_isolated_node([*preset_arguments, *arguments], "fatal")


def create_stream_publisher(client):
    publisher = client.node.create_publisher(PointCloud2, "/mapper", create_qos_profile(20))
    client.wait_until(publisher.get_subscription_count, "the subscription")
    return publisher


def create_padded_cloud(xyz, point_step, **fields):
    """Returns PCL's layout: x, y and z first, and each of `fields` given as (offset, values)."""
    columns = {axis: (4 * index, xyz[:, index]) for index, axis in enumerate("xyz")} | fields
    offsets = [offset for offset, _ in columns.values()]
    dtype = {"names": [*columns], "formats": ["f4"] * len(columns), "offsets": offsets, "itemsize": point_step}
    cloud = np.zeros(len(xyz), dtype)
    for name, (_, values) in columns.items():
        cloud[name] = values
    return cloud


def query_target_bounds(client, sentence, pose=None):
    xyz = decode_positions(client.call_service(Ground.Request(query=sentence)).target_cloud)
    return compute_bounds(pose.apply(xyz) if pose else xyz) if len(xyz) else np.zeros((2, 3))


@pytest.fixture(scope="module")
def whole_map_client():
    with run_preset("zed") as client:  # the defaults, except for camera_frame
        client.publish_static_transform("zed_camera_link", create_pose(ROOM_CENTER))
        yield client


@pytest.mark.parametrize("mapper", ["RTAB-Map", "RTAB-Map from a laser", "octomap", "ZED"])
def test_whole_map_is_grounded_with_a_viewpoint(whole_map_client, room, mapper):
    client = whole_map_client
    keys, indices = np.unique(grid.compute_voxel_keys(room.xyz, 0.05), return_index=True)
    xyz = room.xyz[indices]
    invalid_xyz = np.r_[room.xyz, [(np.nan,) * 3, (np.inf, -np.inf, np.inf)] * 500]

    def pack_colors(rgb):
        return records.from_arrays(np.zeros((len(rgb), 3)), rgb)["rgb"]

    false_colors = np.eye(3)[(xyz[:, 2] < 0.05) * 1] * 255
    cloud = {
        "RTAB-Map": create_padded_cloud(xyz, 32, rgb=(16, pack_colors(room.rgb[indices]))),
        "RTAB-Map from a laser": create_padded_cloud(xyz, 32, rgb=(16, pack_colors(false_colors))),
        "octomap": create_padded_cloud((grid.unpack_keys(keys) + 0.5) * 0.05, 16),
        "ZED": create_padded_cloud(invalid_xyz, 16, rgb=(12, pack_colors(np.resize(room.rgb, invalid_xyz.shape)))),
    }[mapper]
    publisher = client.node.create_publisher(PointCloud2, "/mapper", create_qos_profile(1, latched=mapper != "ZED"))
    client.spin_for(0.6 * (mapper == "ZED"))  # a volatile message is lost until discovery completes
    message = create_cloud_message(cloud, client.create_header("map"), dense=False)
    publisher.publish(message)
    client.wait_for_map(message)
    assert room.compute_box_iou(query_target_bounds(client, "the sofa"), SOFA) > 0.7
    assert_allclose(to_array(client.send_query("the sofa").grounding.viewpoint), ROOM_CENTER)
    client.node.destroy_publisher(publisher)


def test_fast_lio_increments_accumulate_expire_and_follow_a_levelled_map(room):
    tilt = RigidTransform(Rotation.from_euler("y", 12, degrees=True).as_matrix(), np.array([-1.0, -2, -0.8]))
    with run_preset("fast_lio", "-p", "use_sim_time:=true", "-p", "point_lifetime:=20") as client:
        publisher = create_stream_publisher(client)

        def publish_scans(xyz, start_time):
            for index in range(8):
                client.set_clock(start_time + index)
                scan = create_padded_cloud(tilt.apply(xyz[index::8]), 48, intensity=(32, 7), curvature=(36, 0))
                message = create_cloud_message(scan, client.create_header("camera_init"))
                publisher.publish(message)
                client.spin_for(0.03)
            client.wait_for_map(message)

        publish_scans(room.xyz, 100)
        assert room.compute_box_iou(query_target_bounds(client, "the sofa", tilt.inverse), SOFA) > 0.7
        publish_scans(room.xyz[room.instance_ids != SOFA], 125)
        assert client.send_query("the sofa").grounding.status == Grounding.NOT_FOUND
        client.publish_static_transform("camera_init", tilt.inverse)
        publish_scans(room.xyz, 5)  # a bag that loops
        assert client.send_query("the sofa").grounding.header.frame_id == "map"
        assert room.compute_box_iou(query_target_bounds(client, "the sofa"), SOFA) > 0.7


def test_depth_camera_without_a_fixed_frame_answers_from_its_newest_frame_until_it_expires(room):
    overhead_pose = RigidTransform(
        Rotation.from_euler("xz", (180, 30), degrees=True).as_matrix(), np.array([1.5, 1, 2.4])
    )
    with run_preset("depth_camera", "-p", "use_sim_time:=true") as client:
        publisher = create_stream_publisher(client)
        client.publish_static_transform("wrist_optical", overhead_pose, "base_link")
        for time, frame, pose, sentence, instance in (
            (50, "lone_optical", CAMERA_POSE, "the blue chair on my left", WEST_CHAIR),
            (51, "wrist_optical", overhead_pose, "the sofa", SOFA),
        ):
            client.set_clock(time)
            cloud = records.from_arrays(pose.inverse.apply(room.xyz).astype("f4"), room.rgb)
            message = create_cloud_message(cloud, client.create_header(frame))
            publisher.publish(message)
            client.wait_for_map(message)
            assert room.compute_box_iou(query_target_bounds(client, sentence, pose), instance) > 0.7

        def is_refused():
            client.set_clock(54)  # repeated, because /clock is best effort
            return client.send_query("the sofa").grounding.status == Grounding.FAILED

        client.wait_until(is_refused, "the node to receive the clock", 10)
        assert "max_cloud_age" in client.send_query("the sofa").grounding.reason


def test_azure_kinect_is_optical_and_accumulates_once_its_pose_is_on_tf(room):
    mount = RigidTransform(Rotation.from_euler("y", 6, degrees=True).as_matrix() @ OPTICAL_TO_BODY)
    with run_preset("azure_kinect", "-p", "use_sim_time:=true") as client:
        publisher = create_stream_publisher(client)
        client.publish_static_transform("depth_camera_link", mount, "camera_base")

        def publish_frame(xyz, pose, rgb=None):
            cloud = records.from_arrays(pose.inverse.apply(xyz).astype("f4"), rgb)
            message = create_cloud_message(cloud, client.create_header("depth_camera_link"))
            publisher.publish(message)
            return message

        client.set_clock(50)
        client.wait_for_map(publish_frame(room.xyz, CAMERA_POSE, room.rgb))
        assert (
            room.compute_box_iou(query_target_bounds(client, "the blue chair on my left", CAMERA_POSE), WEST_CHAIR)
            > 0.7
        )

        for index, xyz in enumerate(split_by_azimuth(room.xyz, 8)):
            base_pose = create_pose(ROOM_CENTER, (index - 3.5) * np.pi / 4)
            client.set_clock(51 + index)
            client.publish_transform("camera_base", base_pose, "odom")
            client.spin_for(0.1)
            message = publish_frame(xyz, base_pose @ mount)
        client.wait_for_map(message)
        assert_allclose(to_array(client.send_query("the sofa").grounding.viewpoint), ROOM_CENTER)
        client.set_clock(100)
        client.spin_for(0.1)
        assert room.compute_box_iou(query_target_bounds(client, "the sofa"), SOFA) > 0.7
