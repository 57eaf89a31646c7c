"""The node's handling of streams of clouds: bursts, wrong stamps, rejections and limits."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from mapping_inputs import ROOM_CENTER, create_pose
from node_client import get_top_bounds, run_patched_node
from node_services import reset_map, set_parameters
from rcl_interfaces.msg import Log
from rclpy.time import Time
from rooms import SOFA
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from vg3d_ros.msg import Grounding

from vg3d_ros.cloud import records
from vg3d_ros.ros.messages import create_cloud_message
from vg3d_ros.ros.qos import create_qos_profile

VOXEL_SIZE_METRES = 2**-6
QUEUE_BYTES = 4_000_000
PATCH_CODE = f"from vg3d_ros.ros import cloud_queue; cloud_queue.MAX_QUEUE_BYTES = {QUEUE_BYTES}"


@pytest.fixture(scope="module")
def running_client():
    parameters = [
        "accumulate:=true",
        "use_sim_time:=true",
        f"accumulate_cell:={VOXEL_SIZE_METRES}",
        "load_single_model:=true",
    ]
    arguments = [token for parameter in parameters for token in ("-p", parameter)]
    with run_patched_node(PATCH_CODE, [*arguments, "-r", "cloud_map:=/scans"]) as client:
        client.map_publisher = client.node.create_publisher(PointCloud2, "/scans", create_qos_profile(200))
        client.wait_until(client.map_publisher.get_subscription_count, "the subscription")
        client.subscribe_to_topic(DiagnosticArray, "/diagnostics")
        client.subscribe_to_topic(Log, "/rosout")
        yield client


@pytest.fixture
def client(running_client):
    reset_map(running_client)
    running_client.received_messages["/rosout"].clear()
    return running_client


def publish_cloud(client, xyz, time, frame="map", rgb=None):
    header = Header(frame_id=frame, stamp=Time(seconds=time).to_msg())
    message = create_cloud_message(records.from_arrays(xyz.astype("f4"), rgb), header)
    client.map_publisher.publish(message)
    return message


def get_diagnostics(client):
    arrays = client.received_messages["/diagnostics"]
    arrays.clear()
    client.wait_until(lambda: len(arrays) > 1, "diagnostics")  # the first may predate this call
    [status] = arrays[-1].status
    return status, {item.key: item.value for item in status.values}


def wait_for_log(client, text):
    client.wait_until(lambda: any(text in entry.msg for entry in client.received_messages["/rosout"]), text)


def wait_for_failure(client, text):
    def has_failed():
        grounding = client.send_query("the sofa").grounding
        return grounding.status == Grounding.FAILED and text in grounding.reason

    client.wait_until(has_failed, text)


def synchronize_clock(client, time):
    def has_clock_arrived():
        client.set_clock(time)  # repeated, because /clock is best effort
        return client.send_query("the sofa").grounding.header.stamp.sec == time

    client.wait_until(has_clock_arrived, "the clock")


def count_voxels(xyz):
    return len(np.unique(np.floor(xyz / VOXEL_SIZE_METRES), axis=0))


def test_burst_of_increments_is_fused_whole_even_with_an_early_stamp(client, room):
    first_half, second_half = np.array_split(room.xyz, 2)
    publish_cloud(client, first_half, 100)  # starts an encoding
    for index, xyz in enumerate(np.array_split(second_half, 100)):
        message = publish_cloud(client, xyz, 101 + index / 10 - 2 * (index == 50))
    client.wait_for_map(message)
    status, values = get_diagnostics(client)
    assert (status.level, int(values["map points"])) == (DiagnosticStatus.OK, count_voxels(room.xyz))


def test_clock_jump_resets_the_map_and_is_logged(client, room):
    synchronize_clock(client, 100)
    client.wait_for_map(publish_cloud(client, room.xyz, 100))
    synchronize_clock(client, 5)
    wait_for_log(client, "the accumulated map was reset: the clock jumped back by 95.0 s")
    assert client.send_query("the sofa").grounding.status == Grounding.FAILED


def test_moving_sensor_without_tf_is_refused(client, room):
    for index in range(4):
        pose = create_pose(ROOM_CENTER + np.array([0.2 * index, 0, 0]), 0.1 * index)
        publish_cloud(client, pose.inverse.apply(room.xyz[index::4]), 100 + index, "velodyne")
    wait_for_failure(client, "clouds in 'velodyne' cannot be accumulated")


def test_queries_fail_while_every_newer_cloud_is_rejected(client, room):
    client.wait_for_map(publish_cloud(client, room.xyz, 100, rgb=room.rgb))
    publish_cloud(client, room.xyz[:100], 101, "lone_optical")
    wait_for_log(client, "'lone_optical'")
    assert client.send_query("the sofa").grounding.status == Grounding.FOUND
    publish_cloud(client, room.xyz[:100], 102, "lone_optical")
    wait_for_failure(client, "newer clouds were rejected: clouds in 'lone_optical'")
    client.wait_for_map(publish_cloud(client, room.xyz[:100], 103, rgb=room.rgb[:100]))
    grounding = client.send_query("the sofa").grounding
    assert room.compute_box_iou(get_top_bounds(grounding), SOFA) > 0.7


def test_queue_overflow_is_counted_and_reported(client, room):
    client.publish_transform("rover", create_pose())
    for index in range(30):  # each waits for a pose that never arrives
        publish_cloud(client, room.xyz, 1000 + index, "rover")
    wait_for_log(client, "clouds were dropped")

    def is_every_cloud_counted():
        values = get_diagnostics(client)[1]
        return int(values["dropped clouds"]) + int(values["rejected clouds"]) == 30

    client.wait_until(is_every_cloud_counted, "the counters")
    status, _ = get_diagnostics(client)
    assert (status.level, "clouds were dropped" in status.message) == (DiagnosticStatus.WARN, True)


def test_points_over_max_points_are_counted_and_reported(client, room):
    set_parameters(client, max_points=50_000)
    client.wait_for_map(publish_cloud(client, room.xyz, 100))
    status, values = get_diagnostics(client)
    set_parameters(client, max_points=3_000_000)
    assert (int(values["map points"]), int(values["dropped points"])) == (50_000, count_voxels(room.xyz) - 50_000)
    assert (status.level, "max_points" in status.message) == (DiagnosticStatus.WARN, True)
    wait_for_log(client, "oldest points were dropped")
