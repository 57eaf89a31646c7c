"""Ids, names, approach poses, follow-ups, waiting requests and the action, on one real node."""

from pathlib import Path

import pytest
import yaml
from action_msgs.msg import GoalStatus
from mapping_inputs import create_pose
from node_client import get_top_bounds, publish_map, receive_latched, run_patched_node
from node_services import reset_map, set_parameters
from numpy.testing import assert_allclose
from rclpy.time import Time
from rooms import RED_CHAIR, SOFA
from vg3d_ros.action import FindObject
from vg3d_ros.msg import Grounding, ObjectArray
from vg3d_ros.srv import Ground
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_ros.cloud import records
from vg3d_ros.ros.messages import convert_to_transform, create_cloud_message, create_point, to_array
from vg3d_ros.ros.parameters import Settings

RVIZ_CONFIG = Path(__file__).parents[2] / "config/vg3d.rviz"
MAX_COUNT = 3  # of waiting requests, and of active goals
FUTURE_STAMP = Time(seconds=2**31 - 1).to_msg()
# The inference of "the blocked sofa" lasts until a query "release" arrives.
PATCH_CODE = f"""
import threading
from vg3d_ros import Grounder
from vg3d_ros.ros import find_object_action, ground_service

original_ground = Grounder.ground
started = threading.Event()
released = threading.Event()

def ground_with_blocking(self, scene, sentence, *arguments):
    if sentence == "the blocked sofa":
        started.set()
        released.wait()
        sentence = "the sofa"
    elif sentence == "release":
        assert started.wait(20)
        released.set()
    return original_ground(self, scene, sentence, *arguments)

Grounder.ground = ground_with_blocking
find_object_action.MAX_ACTIVE_GOAL_COUNT = ground_service.MAX_WAITING_REQUEST_COUNT = {MAX_COUNT}
"""


@pytest.fixture(scope="module")
def shared_client():
    with run_patched_node(PATCH_CODE, log_level="fatal") as client:
        yield client


@pytest.fixture
def client(shared_client, room):
    shared_client.send_map(records.from_arrays(room.xyz, room.rgb))
    return shared_client


def call_ground(client, query="", **fields):
    return client.call_service(Ground.Request(query=query, **fields)).grounding


def receive_objects(client, predicate=lambda array: array.objects):
    return receive_latched(client, ObjectArray, "/vg3d/objects", predicate)


def get_answer_ids(grounding):
    return [candidate.id for candidate in grounding.candidates[: grounding.answer_count]]


def test_objects_keep_their_ids_in_a_replaced_map_and_are_fetched_by_id(client, room):
    [sofa_id] = get_answer_ids(call_ground(client, "the sofa"))
    pose = create_pose((0.4, 0.3, 0), 0.08)
    stamp = publish_map(client, pose.apply(room.xyz)[::-1], room.rgb[::-1])
    array = receive_objects(client, lambda array: array.header.stamp == stamp)
    objects = {item.id: item for item in array.objects}
    assert (array.header.frame_id, objects[sofa_id].label) == ("map", "sofa")
    assert len(objects) == len(array.objects) > 5
    expected_center = pose.apply(room.xyz[room.find_point_indices(SOFA)].mean(0))
    assert_allclose(to_array(objects[sofa_id].pose.position), expected_center, atol=0.2)

    response = client.call_service(Ground.Request(object_id=sofa_id))
    assert (get_answer_ids(response.grounding), response.grounding.map_stamp) == ([sofa_id], stamp)
    assert response.target_cloud.width == objects[sofa_id].point_count
    assert call_ground(client, object_id=1).status == Grounding.NOT_FOUND


def test_rviz_draws_every_object_and_a_reset_replaces_them(client):
    objects = receive_objects(client).objects
    displays = yaml.safe_load(RVIZ_CONFIG.read_text())["Visualization Manager"]["Displays"]
    [topic] = [display["Topic"]["Value"] for display in displays if display["Name"] == "Objects"]
    markers = receive_latched(client, MarkerArray, topic).markers
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers) == 1 + 2 * len(objects)

    assert reset_map(client).success
    assert not receive_objects(client, lambda _: True).objects
    assert [marker.action for marker in receive_latched(client, MarkerArray, topic).markers] == [Marker.DELETEALL]
    grounding = call_ground(client, object_id=objects[0].id)
    assert (grounding.status, grounding.reason) == (Grounding.FAILED, "no map yet on /cloud_map")


def test_approach_pose_faces_the_object_in_the_output_frame_or_is_reported_missing(client, room):
    odom_to_map = create_pose((1.0, -2.0, 0.5), 1.0)
    client.publish_static_transform("odom", odom_to_map)
    grounding = call_ground(client, "the chair by the window", output_frame="odom")
    robot_to_map = odom_to_map @ convert_to_transform(grounding.approach_pose)
    chair_xyz = robot_to_map.inverse.apply(room.xyz[room.find_point_indices(RED_CHAIR)])
    assert grounding.has_approach_pose
    assert abs(robot_to_map.translation[2]) < 0.05
    assert 0.3 < chair_xyz[:, 0].min() < 1.0
    assert abs(chair_xyz[:, 1].mean()) < 0.1
    arrow = receive_latched(client, MarkerArray, "/vg3d/markers").markers[-1]
    assert (arrow.type, arrow.pose, arrow.header.frame_id) == (Marker.ARROW, grounding.approach_pose, "odom")

    set_parameters(client, robot_radius=3.0)
    grounding = call_ground(client, "the chair by the window")
    set_parameters(client, robot_radius=Settings().robot_radius)
    assert (grounding.status, grounding.has_approach_pose) == (Grounding.FOUND, False)
    assert "no approach pose" in grounding.reason
    assert not call_ground(client, "the blue chair").has_approach_pose


def test_request_waits_for_min_map_stamp_while_other_queries_are_answered(client, room):
    message = create_cloud_message(records.from_arrays(room.xyz + 1, room.rgb), client.create_header("map"))
    future = client.send_request(Ground.Request(query="the sofa", min_map_stamp=message.header.stamp, timeout=60.0))
    assert call_ground(client, "the sofa").status == Grounding.FOUND
    assert client.send_query("the sofa").grounding.status == Grounding.FOUND
    assert not future.done()
    client.map_publisher.publish(message)
    grounding = client.wait_for_future(future, "the answer from the new map").grounding
    assert grounding.map_stamp == message.header.stamp
    assert room.compute_box_iou(get_top_bounds(grounding) - 1, SOFA) > 0.7


def test_waiting_requests_are_bounded_in_time_and_count_and_survive_their_client(client):
    request = Ground.Request(query="the sofa", min_map_stamp=FUTURE_STAMP, timeout=1.5)
    departing_service = client.node.create_client(Ground, "vg3d/ground")
    client.wait_until(departing_service.service_is_ready, "the service")
    departing_service.call_async(request)
    client.call_service(Ground.Request(), departing_service)  # its response implies that `request` was taken
    futures = [client.send_request(request) for _ in range(MAX_COUNT - 1)]
    assert "already waiting" in client.call_service(request).grounding.reason
    client.node.destroy_client(departing_service)
    for future in futures:
        response = client.wait_for_future(future, "the timeout")
        assert (response.grounding.status, response.target_cloud.width) == (Grounding.FAILED, 0)
        assert "older than min_map_stamp" in response.grounding.reason
    assert call_ground(client, "the sofa").status == Grounding.FOUND


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"object_id": 1}, "must be unset"),
        ({"min_map_stamp": FUTURE_STAMP, "timeout": float("nan")}, "timeout must be"),
        ({"previous": Grounding(status=9)}, "previous must be"),
    ],
)
def test_invalid_request_fails_with_its_cause(client, fields, expected_text):
    grounding = call_ground(client, "the sofa", **fields)
    assert (grounding.status, grounding.query) == (Grounding.FAILED, "the sofa")
    assert expected_text in grounding.reason


def test_service_takes_its_context_from_the_request_alone(client):
    sofa = client.send_query("the sofa").grounding
    chair = call_ground(client, "the chair by the window")
    assert call_ground(client, "pick it up").status != Grounding.FOUND
    assert get_answer_ids(call_ground(client, "pick it up", previous=chair)) == get_answer_ids(chair)
    assert get_answer_ids(client.send_query("go to it").grounding) == get_answer_ids(sofa)


def test_topic_resolves_an_ambiguous_answer_across_a_non_request(client):
    expected_ids = get_answer_ids(call_ground(client, "the red chair"))
    assert client.send_query("the chair").grounding.status == Grounding.AMBIGUOUS
    client.send_query("Thank you.")
    assert get_answer_ids(client.send_query("the red one").grounding) == expected_ids


@pytest.mark.parametrize(
    "event", ["never mind, cancel that", "the toilet", "don't touch the plant", "timeout", "reset"]
)
def test_topic_context_ends(client, room, event):
    assert client.send_query("the sofa").grounding.status == Grounding.FOUND
    if event == "timeout":
        set_parameters(client, context_timeout=1e-4)
    elif event == "reset":
        reset_map(client)
        client.send_map(records.from_arrays(room.xyz, room.rgb))
    else:
        client.send_query(event)
    grounding = client.send_query("go to it").grounding
    set_parameters(client, context_timeout=Settings().context_timeout)
    assert grounding.status != Grounding.FOUND
    assert "no previous answer" in grounding.reason


def test_names_are_listed_used_and_removed(client):
    [sofa_id] = get_answer_ids(call_ground(client, "the sofa"))
    assert client.name_object(name="the nap spot", object_id=sofa_id).success
    client.publish_static_transform("corner", create_pose((4.3, 3.8, 0.0)))
    center = Ground.Request().region_center
    center.header.frame_id = "corner"
    center.point = create_point((0, 0, 0.5))
    assert client.name_object(name="the library", region_center=center, region_radius=1.0).success

    array = receive_objects(client)
    assert [(item.id, item.names) for item in array.objects if item.names] == [(sofa_id, ["nap spot"])]
    [region] = array.regions
    assert (region.name, region.radius) == ("library", 1.0)
    assert_allclose(to_array(region.center), (4.3, 3.8, 0.5), atol=0.01)
    assert get_answer_ids(client.send_query("go to the nap spot").grounding) == [sofa_id]
    expected_ids = get_answer_ids(call_ground(client, "the red chair"))
    assert get_answer_ids(call_ground(client, "the chair in the library")) == expected_ids

    assert all(client.name_object(name=name, remove=True).success for name in ("nap spot", "the library"))
    array = receive_objects(client)
    assert not any([*array.regions, *(item.names for item in array.objects)])


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [({}, "exactly one"), ({"object_id": 1}, "no object"), ({"remove": True}, "no name")],
)
def test_invalid_naming_is_refused_with_its_cause(client, fields, expected_text):
    response = client.name_object(name="the dock", **fields)
    assert not response.success
    assert expected_text in response.message


def test_cloud_of_a_request_leaves_the_ids_and_the_names_file_unchanged(client, room):
    [sofa_id] = get_answer_ids(call_ground(client, "the sofa"))
    assert client.name_object(name="the nap spot", object_id=sofa_id).success
    names_file = Path(client.environment["ROS_HOME"]) / "vg3d/vg3d/names.yaml"
    expected_text = names_file.read_text()
    cloud = create_cloud_message(records.from_arrays(room.xyz + 2, room.rgb), client.create_header("other_map"))
    assert get_answer_ids(call_ground(client, "the sofa", cloud=cloud)) == [0]
    assert names_file.read_text() == expected_text
    stamp = publish_map(client, room.xyz, room.rgb)
    [sofa] = call_ground(client, object_id=sofa_id, min_map_stamp=stamp).candidates
    assert sofa.names == ["nap spot"]
    assert client.name_object(name="the nap spot", remove=True).success


def test_goals_give_feedback_for_each_map_and_end_independently(client, room):
    cancelled_goal = client.send_goal(FindObject.Goal(query="the toilet"))
    client.wait_until(lambda: cancelled_goal.feedback, "the first feedback", 20)
    expiring_goal = client.send_goal(FindObject.Goal(query="the bed", timeout=1.0))
    outcome = client.wait_for_future(expiring_goal.result_future, "the timeout")
    assert (outcome.status, outcome.result.grounding.status) == (GoalStatus.STATUS_ABORTED, Grounding.NOT_FOUND)
    assert outcome.result.grounding.reason.endswith("the timeout of 1 s expired")

    stamp = publish_map(client, room.xyz, room.rgb)
    client.wait_until(lambda: cancelled_goal.feedback[-1].grounding.map_stamp == stamp, "the second feedback", 20)
    cancelled_goal.handle.cancel_goal_async()
    outcome = client.wait_for_future(cancelled_goal.result_future, "the cancellation")
    assert outcome.status == GoalStatus.STATUS_CANCELED
    assert [feedback.attempt_count for feedback in cancelled_goal.feedback] == [1, 2]


def test_inference_of_a_goal_blocks_neither_a_query_nor_a_cancellation(client):
    blocked_goal = client.send_goal(FindObject.Goal(query="the blocked sofa"))
    queued_goals = [client.send_goal(FindObject.Goal(query="the sofa")) for _ in range(MAX_COUNT)]
    outcome = client.wait_for_future(queued_goals.pop().result_future, "the refusal")
    assert "already active" in outcome.result.grounding.reason
    assert client.send_query("the sofa").grounding.status == Grounding.FOUND
    for goal in queued_goals:
        goal.handle.cancel_goal_async()
        assert client.wait_for_future(goal.result_future, "the cancellation").status == GoalStatus.STATUS_CANCELED
    call_ground(client, "release")
    outcome = client.wait_for_future(blocked_goal.result_future, "the sofa")
    assert outcome.status == GoalStatus.STATUS_SUCCEEDED
    assert outcome.result.target_cloud.width == outcome.result.grounding.candidates[0].point_count


@pytest.mark.parametrize(
    ("fields", "expected_status"),
    [
        ({"query": "Thank you."}, Grounding.NO_REQUEST),
        ({"query": "Thank you.", "min_map_stamp": FUTURE_STAMP}, Grounding.NO_REQUEST),
        ({"query": "the sofa", "mode": "boxes"}, Grounding.FAILED),
        ({"query": "the sofa", "min_map_stamp": FUTURE_STAMP, "timeout": 0.1}, Grounding.FAILED),
    ],
)
def test_goal_that_cannot_succeed_is_aborted(client, fields, expected_status):
    outcome = client.wait_for_future(client.send_goal(FindObject.Goal(**fields)).result_future, "the result")
    assert (outcome.status, outcome.result.grounding.status) == (GoalStatus.STATUS_ABORTED, expected_status)
