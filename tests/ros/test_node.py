"""The node runs as its own process, and everything goes over real topics."""

import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from mapping_inputs import create_pose
from node_client import decode_positions, get_top_bounds, receive_latched, unsubscribe_from_topic
from node_services import call_named_service, reset_map, set_parameters
from numpy.lib.recfunctions import append_fields
from numpy.testing import assert_allclose
from rcl_interfaces.srv import DescribeParameters
from rooms import EAST_CHAIR, OPTICAL_ROTATION, RED_CHAIR, SOFA, WEST_CHAIR
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message, create_point, create_vector
from vg3d_ros.ros.parameters import Settings
from vg3d_ros.ros.qos import create_qos_profile

OPTICAL_POSE = RigidTransform(OPTICAL_ROTATION, np.array([1.5, 0.2, 1.2]))
RED_CHAIR_QUERY = "the chair by the window"
TARGET_TOPIC = "/vg3d/target_cloud"
MARKER_TOPIC = "/vg3d/markers"
MAP_CLOUD_TOPIC = "/vg3d/map_cloud"
RVIZ_CONFIG = Path(__file__).parents[2] / "config/vg3d.rviz"


@pytest.fixture(scope="module")
def cloud(room):
    """The sample room, with each point's index in a custom field."""
    indices = np.arange(len(room.xyz), dtype=np.uint32)
    return append_fields(records.from_arrays(room.xyz, room.rgb), "index", indices, usemask=False)


@pytest.fixture(scope="module")
def shared_client():
    with run_isolated_node(log_level="fatal") as client:
        client.subscribe_to_topic(MarkerArray, MARKER_TOPIC)
        yield client


@pytest.fixture
def client(shared_client, cloud):
    shared_client.subscribe_to_targets()
    shared_client.send_map(cloud)
    yield shared_client
    unsubscribe_from_topic(shared_client, TARGET_TOPIC)
    set_parameters(shared_client, mode="mask", output_frame="", camera_frame="camera_link", max_cloud_age=0.0)


def get_point_indices(message):
    return point_cloud2.decode_message(message)["index"]


def query_with_markers(client, sentence):
    client.spin_for(0.1)
    client.received_messages[MARKER_TOPIC].clear()
    response = client.send_query(sentence)
    client.spin_for(0.2)
    return response, [array.markers for array in client.received_messages[MARKER_TOPIC]]


def test_mask_mode_gives_the_box_and_the_objects_own_points(client, room, cloud):
    response = client.send_query(RED_CHAIR_QUERY)
    assert (response.grounding.status, response.grounding.model) == (Grounding.FOUND, "mask")
    assert response.target.header.frame_id == "map"
    assert room.compute_box_iou(get_top_bounds(response.grounding), RED_CHAIR) > 0.7
    assert room.compute_mask_iou(get_point_indices(response.target), RED_CHAIR) > 0.7
    assert bytes(response.target.data) == cloud[get_point_indices(response.target)].tobytes()


def test_box_mode_gives_the_box_and_never_a_crop(client, room):
    set_parameters(client, mode="box")
    response = client.send_query(RED_CHAIR_QUERY)
    assert (response.grounding.status, response.grounding.model, response.target.width) == (Grounding.FOUND, "box", 0)
    assert room.compute_box_iou(get_top_bounds(response.grounding), RED_CHAIR) > 0.4
    assert response.grounding.candidates[0].point_count > 0.6 * len(room.find_point_indices(RED_CHAIR))


def test_subscribers_select_the_model_only_in_auto_mode(client):
    unsubscribe_from_topic(client, TARGET_TOPIC)
    set_parameters(client, mode=Settings().mode)
    assert client.send_query(RED_CHAIR_QUERY).grounding.model == "mask"
    set_parameters(client, mode="auto")
    assert client.send_query(RED_CHAIR_QUERY).grounding.model == "box"
    client.subscribe_to_targets()
    assert client.send_query(RED_CHAIR_QUERY).grounding.model == "mask"


@pytest.mark.parametrize(
    ("sentence", "status", "box_count"),
    [
        ("the toilet", Grounding.NOT_FOUND, 0),
        ("the blue chair", Grounding.AMBIGUOUS, 2),
        ("chair " * 500, Grounding.FAILED, 0),
    ],
    ids=["absent", "several", "too long"],
)
def test_anything_but_found_clears_the_previous_target(client, sentence, status, box_count):
    client.send_query(RED_CHAIR_QUERY)
    response, [markers] = query_with_markers(client, sentence)
    assert (response.grounding.status, response.target.width) == (status, 0)
    assert (markers[0].action, markers[0].ns) == (Marker.DELETEALL, "")  # rviz2 deletes only a non-empty namespace
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers) == 1 + 2 * box_count


def test_non_request_keeps_the_target_and_its_latched_markers(client):
    client.send_query(RED_CHAIR_QUERY)
    response, markers = query_with_markers(client, "Thank you.")
    assert (response.grounding.status, client.received_messages[TARGET_TOPIC], markers) == (
        Grounding.NO_REQUEST,
        [],
        [],
    )
    assert receive_latched(client, MarkerArray, MARKER_TOPIC).markers[2].text.startswith(f"{RED_CHAIR_QUERY}\n#1 ")


def test_only_a_cancellation_clears_the_target(client):
    assert client.send_query(RED_CHAIR_QUERY).target.width > 0
    for sentence, expected_intent in [("Thank you.", "none"), ("don't touch the sofa", "avoid")]:
        response, marker_arrays = query_with_markers(client, sentence)
        grounding = response.grounding
        assert (grounding.status, grounding.intent, grounding.answer_count) == (
            Grounding.NO_REQUEST,
            expected_intent,
            0,
        )
        assert (client.received_messages[TARGET_TOPIC], marker_arrays) == ([], [])
    response, [markers] = query_with_markers(client, "never mind, cancel that")
    assert (response.grounding.status, response.grounding.intent) == (Grounding.NO_REQUEST, "cancel")
    assert response.target.width == 0
    assert [marker.action for marker in markers] == [Marker.DELETEALL]


def test_intent_is_reported_without_a_map(client):
    assert reset_map(client).success
    client.spin_for(0.3)  # receives the messages that the reset publishes
    grounding = client.call_service(Ground.Request(query="the sofa")).grounding
    assert (grounding.status, grounding.intent) == (Grounding.FAILED, "find")
    response = client.send_query("never mind, cancel that")
    assert (response.grounding.status, response.grounding.intent) == (Grounding.NO_REQUEST, "cancel")
    assert response.target.width == 0


def test_reset_replaces_every_latched_message(client):
    assert client.send_query(RED_CHAIR_QUERY).grounding.status == Grounding.FOUND
    receive_latched(client, PointCloud2, MAP_CLOUD_TOPIC, lambda message: message.width)
    client.received_messages[TARGET_TOPIC].clear()
    assert reset_map(client).success
    grounding = receive_latched(client, Grounding, "/vg3d/grounding")
    assert (grounding.status, grounding.reason) == (Grounding.FAILED, "the map was reset")
    assert [marker.action for marker in receive_latched(client, MarkerArray, MARKER_TOPIC).markers] == [
        Marker.DELETEALL
    ]
    assert receive_latched(client, PointCloud2, MAP_CLOUD_TOPIC).width == 0
    client.wait_until(lambda: client.received_messages[TARGET_TOPIC], "the empty target cloud")
    assert client.received_messages[TARGET_TOPIC][0].width == 0


def test_rviz_config_shows_a_volatile_map_in_any_frame(client, cloud):
    publisher = client.node.create_publisher(PointCloud2, "/cloud_map", create_qos_profile(1))
    client.wait_until(publisher.get_subscription_count, "the subscription")
    message = create_cloud_message(cloud, client.create_header("camera_init"))
    publisher.publish(message)
    client.wait_for_map(message)
    client.node.destroy_publisher(publisher)

    config = yaml.safe_load(RVIZ_CONFIG.read_text())["Visualization Manager"]
    topic = config["Displays"][0]["Topic"]
    assert topic["Durability Policy"] == "Transient Local"
    displayed_map = receive_latched(client, PointCloud2, topic["Value"], lambda item: item.header == message.header)
    assert displayed_map.data == message.data
    expected_edge = ("camera_init", config["Global Options"]["Fixed Frame"])
    receive_latched(
        client,
        TFMessage,
        "/tf_static",
        lambda item: expected_edge in [(edge.header.frame_id, edge.child_frame_id) for edge in item.transforms],
    )


def test_stale_pose_gives_uncertain_with_empty_clouds_and_a_distinct_marker(client):
    set_parameters(client, camera_frame="stale_camera")

    def is_pose_received():
        client.publish_transform("stale_camera", RigidTransform(translation=np.array([1.5, 1.5, 1.2])))
        return client.send_query("the sofa").grounding.has_viewpoint

    client.wait_until(is_pose_received, "the pose")
    _, [found_markers] = query_with_markers(client, "the sofa")
    client.spin_for(1.1)
    response, [markers] = query_with_markers(client, "the sofa in front of me")
    assert (response.grounding.status, response.target.width) == (Grounding.UNCERTAIN, 0)
    assert client.call_service(Ground.Request(query="the sofa in front of me")).obstacle_cloud.width == 0
    _, box, label = markers
    assert box.pose == response.grounding.candidates[0].pose
    assert box.color != found_markers[1].color
    assert label.text.startswith("uncertain: ")


def test_color_query_without_color_has_no_target(client, room):
    client.send_map(records.from_arrays(room.xyz, None))
    response = client.send_query("any red chair")
    assert response.grounding.status in (Grounding.UNCERTAIN, Grounding.AMBIGUOUS)
    assert response.target.width == 0


def test_the_viewpoint_comes_from_tf(client, room):
    grounding = client.send_query("the blue chair on my left").grounding
    assert (grounding.status, grounding.has_viewpoint) == (Grounding.AMBIGUOUS, False)
    assert grounding.reason.endswith("; no viewpoint: no transform from 'camera_link' to 'map' within 1.0 s")
    client.publish_static_transform("head_optical", OPTICAL_POSE)
    client.publish_static_transform("head", create_pose((1.5, 2.2, 1.2), -np.pi / 2))
    for frame, instance_id in (("head_optical", WEST_CHAIR), ("head", EAST_CHAIR)):
        set_parameters(client, camera_frame=frame)
        response = client.send_query("the blue chair on my left")
        assert room.compute_mask_iou(get_point_indices(response.target), instance_id) > 0.7


def test_pose_expires_after_one_second(client):
    set_parameters(client, camera_frame="moving")

    def is_pose_received():
        client.publish_transform("moving", RigidTransform())
        return client.send_query("the sofa").grounding.has_viewpoint

    client.wait_until(is_pose_received, "the pose")
    client.spin_for(1.1)
    assert not client.send_query("the sofa").grounding.has_viewpoint


def test_answers_come_in_the_output_frame_or_fail(client, room):
    set_parameters(client, output_frame="arm")
    response = client.send_query("the sofa")
    assert (response.grounding.status, response.target.width) == (Grounding.FAILED, 0)
    assert "'map' to 'arm'" in response.grounding.reason
    pose = RigidTransform(Rotation.from_rotvec([0.3, 0.2, 1]).as_matrix(), np.array([1.0, 2, 0.5]))
    client.publish_static_transform("arm", pose)
    response = client.send_query("the sofa")
    xyz = decode_positions(response.target)
    assert response.target.header.frame_id == response.grounding.header.frame_id == "arm"
    assert_allclose(pose.apply(xyz), room.xyz[get_point_indices(response.target)], atol=1e-4)
    assert_allclose(get_top_bounds(response.grounding), [xyz.min(0), xyz.max(0)], atol=1e-4)


def test_the_service_takes_a_viewpoint_or_a_region_and_returns_the_obstacles(client, room):
    request = Ground.Request(query="the blue chair on my left", forward=create_vector((0, -1, 0)))
    request.viewpoint.header.frame_id = "map"
    request.viewpoint.point = create_point((1.5, 2.2, 1.2))
    response = client.call_service(request)
    target = get_point_indices(response.target_cloud)
    obstacles = get_point_indices(response.obstacle_cloud)
    assert room.compute_mask_iou(target, EAST_CHAIR) > 0.7
    distances = np.linalg.norm(room.xyz - room.xyz.clip(*get_top_bounds(response.grounding)), axis=1)
    assert not np.isin(obstacles, target).any()
    assert np.isin(np.flatnonzero(distances < 0.99), [*target, *obstacles]).all()
    assert distances[obstacles].max() < 1.01

    request = Ground.Request(query="the chair", region_radius=0.8)
    request.region_center.point = create_point((0.5, 1.2, 0.5))
    assert room.compute_mask_iou(get_point_indices(client.call_service(request).target_cloud), WEST_CHAIR) > 0.7


def test_the_service_searches_a_fresh_camera_cloud_without_tf(client, room, cloud):
    camera_cloud = records.transform_cloud(cloud, OPTICAL_POSE.inverse)
    message = create_cloud_message(camera_cloud, client.create_header("lone_optical_frame"))
    response = client.call_service(Ground.Request(query="the blue chair on my left", cloud=message))
    assert response.target_cloud.header.frame_id == "lone_optical_frame"
    assert room.compute_mask_iou(get_point_indices(response.target_cloud), WEST_CHAIR) > 0.7


def test_a_malformed_cloud_is_reported_and_the_last_valid_map_is_kept(client, cloud):
    client.subscribe_to_topic(DiagnosticArray, "/diagnostics")
    message = create_cloud_message(cloud, client.create_header("map"))
    message.data = message.data[:100]
    client.map_publisher.publish(message)
    client.wait_until(
        lambda: any("header needs" in array.status[0].message for array in client.received_messages["/diagnostics"]),
        "the fault",
    )
    assert client.send_query("the sofa").grounding.status == Grounding.FOUND


def test_while_maps_stream_each_query_gets_one_answer_from_one_map(client, room, cloud):
    groundings = client.received_messages[client.grounding_topic]
    targets = client.received_messages[TARGET_TOPIC]
    groundings.clear()
    targets.clear()
    shifts = {}
    for index in range(12):  # Each map is shifted, as by a loop closure.
        header = client.create_header("map")
        shifts[header.stamp.nanosec] = index + 1.0
        shifted_cloud = records.transform_cloud(cloud, create_pose((index + 1.0, 0, 0)))
        client.map_publisher.publish(create_cloud_message(shifted_cloud, header))
        client.publish_query("the sofa")
        client.spin_for(0.06)
    client.wait_until(lambda: len(targets) == len(groundings) == 12, "twelve answers")
    for grounding, target in zip(groundings, targets, strict=True):
        shift = np.array([shifts.get(grounding.map_stamp.nanosec, 0), 0, 0])
        assert target.header.stamp == grounding.map_stamp
        assert room.compute_box_iou(get_top_bounds(grounding) - shift, SOFA) > 0.7
        assert_allclose(
            decode_positions(target) - shift,
            room.xyz[get_point_indices(target)],
            atol=1e-4,
        )
    client.wait_until(lambda: client.send_query("the sofa").grounding.map_stamp == header.stamp, "the newest map")


def test_query_fails_if_the_map_exceeds_max_cloud_age(client):
    set_parameters(client, max_cloud_age=0.01)
    grounding = client.send_query("the sofa").grounding
    assert grounding.status == Grounding.FAILED
    assert "max_cloud_age" in grounding.reason


def test_detections_are_empty_unless_the_status_is_found(client, room):
    vision_msgs = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    client.subscribe_to_topic(vision_msgs.Detection3DArray, "/vg3d/detections")
    arrays = client.received_messages["/vg3d/detections"]
    grounding = client.send_query("the sofa").grounding
    assert client.send_query("the blue chair").grounding.status == Grounding.AMBIGUOUS
    assert client.send_query("the sofa in front of me").grounding.status == Grounding.UNCERTAIN
    client.wait_until(lambda: len(arrays) == 3, "three arrays")
    [sofa] = arrays[0].detections
    assert (sofa.bbox.center, sofa.results[0].hypothesis.class_id) == (grounding.candidates[0].pose, "sofa")
    assert not arrays[1].detections
    assert not arrays[2].detections


def test_parameters_have_descriptions_and_ranges(client):
    request = DescribeParameters.Request(names=list(Settings.model_fields))
    response = call_named_service(client, DescribeParameters, "/vg3d/describe_parameters", request)
    descriptors = {descriptor.name: descriptor for descriptor in response.descriptors}
    assert all(descriptor.description for descriptor in descriptors.values())
    assert descriptors["obstacle_radius"].floating_point_range[0].to_value == 100


def test_invalid_or_read_only_parameters_are_refused(client):
    results = set_parameters(client, mode="boxes", obstacle_radius=-1.0, device="cpu")
    assert [result.successful for result in results] == [False] * 3


def test_increments_from_a_best_effort_sensor_accumulate_through_tf(room, cloud):
    with run_isolated_node(["-p", "accumulate:=true", "-r", "cloud_map:=/scan"], "fatal") as client:
        grounding = client.send_query("the sofa").grounding
        assert (grounding.status, grounding.reason) == (Grounding.FAILED, "no map yet on /scan")
        assert client.send_query("Thank you.").grounding.status == Grounding.NO_REQUEST

        pose = RigidTransform(OPTICAL_ROTATION, np.array([2.0, 1, 1]))
        client.publish_static_transform("sensor", pose, "odom")
        scan_publisher = client.node.create_publisher(PointCloud2, "/scan", create_qos_profile(10, reliable=False))
        parts = np.array_split(records.transform_cloud(cloud, pose.inverse), 30)

        def is_whole_sofa_found():
            for part in parts:
                scan_publisher.publish(create_cloud_message(part, client.create_header("sensor")))
                client.spin_for(0.02)
            response = client.call_service(Ground.Request(query="the sofa"))
            return response.target_cloud.width and room.compute_box_iou(get_top_bounds(response.grounding), SOFA) > 0.7

        client.wait_until(is_whole_sofa_found, "the accumulated sofa")
        client.spin_for(0.3)
        assert reset_map(client).success
        assert client.send_query("the sofa").grounding.status == Grounding.FAILED

        client.process.send_signal(signal.SIGINT)
        assert client.process.wait(10) == 0
