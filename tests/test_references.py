"""Sentences that refer to the previous answer, or to a user-given name."""

import pytest
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, TABLE, WEST_CHAIR

from vg3d_ros import Grounder, Region, Viewpoint
from vg3d_ros.errors import InputError

MODES = pytest.mark.parametrize("mode", ["box", "mask"])
WEST_VIEWPOINT = Viewpoint((0.2, 1.2, 1.2), (1, 0, 0))


def get_answer_instance(result, room):
    assert result.status == "found", result.reason
    [answer] = result.answers
    return max(range(5), key=lambda instance_id: room.compute_box_iou(answer.bounds, instance_id))


def run_dialogue(grounder, scene, sentences, mode="mask"):
    result = None
    for sentence in sentences:
        result = grounder.ground(scene, sentence, mode, WEST_VIEWPOINT, previous=result)
    return result


@MODES
@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["the sofa", "pick it up"], SOFA),
        (["the chair", "the red one"], RED_CHAIR),
        (["the blue chair closest to me", "no, the other one"], EAST_CHAIR),
        (["the blue chair", "the one closest to me", "not that one, the other one"], EAST_CHAIR),
        (["the blue chair closest to me", "the table next to it"], TABLE),
        (["the blue chair closest to me", "the one closest to it"], EAST_CHAIR),
        (["the green chair", "the red one"], RED_CHAIR),
        (["the red chair", "the sofa"], SOFA),
        (["the blue chair closest to me", "no, the other"], EAST_CHAIR),
    ],
)
def test_follow_up_refers_to_the_previous_result(grounder, scene, room, mode, sentences, expected):
    assert get_answer_instance(run_dialogue(grounder, scene, sentences, mode), room) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["pick it up"],
        ["the other one"],
        ["the other sofa"],
        ["the red one"],
        ["the table next to it"],
        ["the toilet", "pick it up"],
        ["don't touch the plant", "pick it up"],
        ["the blue chair", "pick it up"],
        ["the blue chair", "the other one"],
        ["the blue chair", "the red one next to it"],
        ["the sofa", "the other one"],
        ["the plant", "the sofa on it"],
    ],
)
def test_follow_up_without_a_definite_referent_is_not_found(grounder, scene, sentences):
    assert run_dialogue(grounder, scene, sentences).status in ("uncertain", "ambiguous", "not_found")


def test_previous_answer_is_not_next_to_itself(grounder, scene):
    previous = grounder.ground(scene, "the table closest to me", viewpoint=WEST_VIEWPOINT)
    result = grounder.ground(scene, "the one next to it", previous=previous)
    assert previous.answers[0].id not in [answer.id for answer in result.answers]


def test_lone_adjective_ranks_the_previous_answers(grounder, scene, room):
    result = run_dialogue(grounder, scene, ["the chair", "red"])
    assert room.compute_box_iou(result.candidates[0].bounds, RED_CHAIR) > 0.7


def test_plural_pronoun_gives_every_previous_answer(grounder, scene):
    previous = grounder.ground(scene, "both blue chairs")
    result = grounder.ground(scene, "bring them here", previous=previous)
    assert result.status == "found"
    assert {answer.id for answer in result.answers} == {answer.id for answer in previous.answers}


def test_pronoun_follows_the_object_into_a_later_map(grounder, scene, room):
    previous = grounder.ground(scene, "the red chair")
    shifted_scene = grounder.encode(room.xyz + (0.3, 0.2, 0), room.rgb, previous=scene)
    [answer] = grounder.ground(shifted_scene, "pick it up", previous=previous).answers
    assert answer.id == previous.answers[0].id
    assert answer.bounds[0] - previous.answers[0].bounds[0] == pytest.approx((0.3, 0.2, 0), abs=0.1)
    unrelated_scene = grounder.encode(room.xyz, room.rgb)
    assert grounder.ground(unrelated_scene, "pick it up", previous=previous).status == "not_found"


def test_previous_must_be_a_result(grounder, scene):
    with pytest.raises(InputError, match="previous must be a Result"):
        grounder.ground(scene, "pick it up", previous=scene)


@pytest.fixture(scope="module")
def named_map(room):
    grounder = Grounder()
    scene = grounder.encode(room.xyz, room.rgb)
    west_chair = grounder.ground(scene, "the chair closest to me", viewpoint=WEST_VIEWPOINT).answers[0]
    red_chair = grounder.ground(scene, "the red chair").answers[0]
    for name in ("Anna's chair", "Zoë's (old) seat #2", "lamp"):
        grounder.name_object(scene, name, west_chair.id)
    grounder.name_object(scene, "the reading corner", region=Region(red_chair.box.center, 0.6))
    return grounder, scene


@MODES
@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("go to Anna\N{RIGHT SINGLE QUOTATION MARK}s chair", WEST_CHAIR),
        ("bring me ZOË'S (OLD) SEAT #2, please", WEST_CHAIR),
        ("the lamp", WEST_CHAIR),
        ("the table next to anna's chair", TABLE),
        ("the chair in the reading corner", RED_CHAIR),
        ("the blue chair that is not near the reading corner and is closest to me", WEST_CHAIR),
        ("move the sofa to the reading corner", SOFA),
    ],
)
def test_name_is_a_target_an_anchor_or_a_room(named_map, room, mode, sentence, expected):
    grounder, scene = named_map
    assert get_answer_instance(grounder.ground(scene, sentence, mode, WEST_VIEWPOINT), room) == expected


def test_named_region_is_an_answer_and_excludes_objects_outside_it(named_map):
    grounder, scene = named_map
    [answer] = grounder.ground(scene, "go to the reading corner").answers
    assert answer.box.center == pytest.approx(grounder.resolve_names(scene)["reading corner"].center)
    assert grounder.ground(scene, "the sofa in the reading corner").status == "not_found"
    assert grounder.ground(scene, "the sofa in the kitchen").status == "uncertain"
    assert grounder.ground(scene, "the table lamp").status != "found"
    assert grounder.ground(scene, "don't touch Anna's chair").intent == "avoid"
    assert grounder.ground(scene, "move the sofa to Anna's chair").destination == "Anna's chair"
