"""The node passes every cloud through the same checks as the Python API."""

import numpy as np
import pytest
from node_client import get_top_bounds
from rooms import SOFA, render_depth_frame
from vg3d_ros.msg import Grounding
from vg3d_ros.srv import Ground

from vg3d_ros.cloud import records
from vg3d_ros.mapping.frame_policy import OPTICAL_TO_BODY
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message, to_array


@pytest.fixture(scope="module")
def client():
    with run_isolated_node(log_level="fatal") as client:
        yield client


def ground_in_cloud(client, sentence, xyz, rgb, frame):
    cloud = create_cloud_message(records.from_arrays(xyz.astype(np.float32), rgb), client.create_header(frame))
    return client.call_service(Ground.Request(query=sentence, cloud=cloud)).grounding


def test_y_down_map_is_answered_in_its_own_frame(client, room):
    grounding = ground_in_cloud(client, "the sofa", room.xyz @ OPTICAL_TO_BODY, room.rgb, "map")
    assert grounding.status == Grounding.FOUND
    corners = get_top_bounds(grounding)
    assert room.compute_box_iou(np.sort(corners @ OPTICAL_TO_BODY.T, axis=0), SOFA) > 0.7


@pytest.mark.parametrize(("frame", "axes"), [("depth_camera_link", OPTICAL_TO_BODY), ("lone_optical", np.eye(3))])
def test_axes_that_contradict_the_frame_name_give_the_same_answer(client, room, frame, axes):
    xyz, indices = render_depth_frame(room, 15)
    grounding = ground_in_cloud(client, "the sofa in front of me", xyz @ axes, room.rgb[indices], frame)
    assert grounding.status == Grounding.FOUND, grounding.reason
    expected = (xyz @ axes)[room.instance_ids[indices] == SOFA].mean(0)
    assert to_array(grounding.candidates[0].pose.position) == pytest.approx(expected, abs=0.3)


def test_map_in_feet_fails_with_the_cause(client, room):
    grounding = ground_in_cloud(client, "the sofa", room.xyz / 0.3048, room.rgb, "map")
    assert grounding.status == Grounding.FAILED
    assert "metres" in grounding.reason
