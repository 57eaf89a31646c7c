import pytest
from results import create_plural_result
from std_msgs.msg import Header

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.result import Intent, Result, Status
from vg3d_ros.ros.markers import create_markers, format_marker_labels
from vg3d_ros.ros.messages import create_candidate_message, create_grounding_message, is_target_update


def test_plural_result_fills_the_grounding_and_labels_every_answer():
    result = create_plural_result()
    grounding = create_grounding_message(result, Header())
    assert (grounding.answer_count, grounding.intent, grounding.destination) == (2, "find", "to me")
    assert [constraint.state for constraint in grounding.constraints] == ["satisfied", "unverifiable"]
    grounding.candidates = [create_candidate_message(item, None, RigidTransform(), {}) for item in result.candidates]
    markers = create_markers(grounding, format_marker_labels("the chairs", result)).markers
    expected_labels = ["the chairs\n#1 chair 0.90\nunverifiable: $\\x$", "#2 chair 0.80"]
    assert [marker.text for marker in markers if marker.ns == "label"] == expected_labels


@pytest.mark.parametrize(("intent", "expected"), [(Intent.CANCEL, True), (Intent.AVOID, False), (Intent.NONE, False)])
def test_only_a_cancellation_is_a_target_update(intent, expected):
    grounding = create_grounding_message(Result(Status.NO_REQUEST, "", intent=intent), Header())
    assert is_target_update(grounding) == expected
