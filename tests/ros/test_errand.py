"""One errand through the real node: explore, find, name, move, close a loop, restart, and fetch by name."""

import numpy as np
from action_msgs.msg import GoalStatus
from node_client import decode_positions, publish_map
from rooms import RED_CHAIR, apply_loop_closure
from scipy.spatial import KDTree
from vg3d_ros.action import FindObject
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground

from vg3d_ros.ros.isolation import restart_node, run_isolated_node
from vg3d_ros.ros.messages import convert_to_transform

NAME = "the reading chair"


def test_a_named_object_is_fetched_after_a_move_a_loop_closure_and_a_restart(room):
    is_chair = room.instance_ids == RED_CHAIR

    def assert_chair_is_reachable(response, xyz):
        assert response.grounding.status == Grounding.FOUND, response.grounding.reason
        distances, _ = KDTree(xyz[is_chair]).query(decode_positions(response.target_cloud))
        assert (distances < 1e-3).mean() > 0.8
        assert response.grounding.has_approach_pose
        position = convert_to_transform(response.grounding.approach_pose).translation
        assert 0.3 < np.linalg.norm((xyz[is_chair] - position)[:, :2], axis=1).min() < 1.0

    def fetch_chair(xyz, **fields):
        stamp = publish_map(client, xyz, room.rgb)
        response = client.call_service(Ground.Request(min_map_stamp=stamp, timeout=30.0, **fields))
        assert_chair_is_reachable(response, xyz)
        return response.grounding.candidates[0]

    with run_isolated_node() as client:
        goal = client.send_goal(FindObject.Goal(query="the red chair"))
        is_explored = room.xyz[:, 0] < 3.4
        publish_map(client, room.xyz[is_explored], room.rgb[is_explored])
        client.wait_until(lambda: goal.feedback, "feedback on the partial map", 30)
        publish_map(client, room.xyz, room.rgb)
        outcome = client.wait_for_future(goal.result_future, "the chair")
        assert outcome.status == GoalStatus.STATUS_SUCCEEDED
        assert_chair_is_reachable(outcome.result, room.xyz)
        chair_id = outcome.result.grounding.candidates[0].id
        assert client.name_object(name=NAME, object_id=chair_id).success

        moved_xyz = room.move_red_chair()
        assert fetch_chair(moved_xyz, query=NAME).id == chair_id
        corrected_xyz = apply_loop_closure(moved_xyz, 0.5, 5)
        assert fetch_chair(corrected_xyz, object_id=chair_id).names == ["reading chair"]

        restart_node(client)
        assert fetch_chair(corrected_xyz, query=f"bring me {NAME}").names == ["reading chair"]
        assert client.call_service(Ground.Request(object_id=chair_id)).grounding.status == Grounding.NOT_FOUND
