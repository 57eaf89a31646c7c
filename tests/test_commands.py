"""`found` means that the object satisfies the whole sentence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, TABLE, WEST_CHAIR

from vg3d_ros import Grounder, Viewpoint
from vg3d_ros.errors import InputError

MODES = pytest.mark.parametrize("mode", ["box", "mask"])
FACING_NORTH = Viewpoint((2.4, 0.2, 1.2), (0, 1, 0))


def list_answer_ids(result, room):
    return sorted(max(range(5), key=lambda i: room.compute_box_iou(answer.bounds, i)) for answer in result.answers)


@MODES
@pytest.mark.parametrize(
    ("sentence", "status", "failed_text", "state"),
    [
        ("the bin next to the piano", "uncertain", "next to the piano", "unverifiable"),
        ("the plant on the table", "not_found", "on the table", "violated"),
        ("the red sofa", "not_found", "red", "violated"),
        ("the green couch behind me", "not_found", "behind me", "violated"),
        ("the lid of the bin", "uncertain", "lid", "unverifiable"),
        ("the leather sofa", "uncertain", "leather", "unverifiable"),
        ("bring the keys to the sofa", "uncertain", "keys", "unverifiable"),
        ("the fridge", "not_found", "fridge", "violated"),
        ("the sofa that is not green", "not_found", "not green", "violated"),
        ("the sofa within one metre of me", "not_found", "within one metre of me", "violated"),
    ],
)
def test_failed_constraint_is_named_and_gives_no_answer(grounder, scene, mode, sentence, status, failed_text, state):
    result = grounder.ground(scene, sentence, mode, FACING_NORTH)
    assert (result.status, list(result.answers)) == (status, [])
    assert {constraint.text: constraint.state for constraint in result.constraints}[failed_text] == state


@MODES
@pytest.mark.parametrize(
    ("sentence", "expected_ids"),
    [
        ("go to the table, no wait, the sofa", [SOFA]),
        ("carry the red chair over to the sofa", [RED_CHAIR]),
        ("all the chairs", [RED_CHAIR, WEST_CHAIR, EAST_CHAIR]),
        ("both blue chairs", [WEST_CHAIR, EAST_CHAIR]),
        ("the chair that is not blue", [RED_CHAIR]),
        ("the sofa within six metres of me", [SOFA]),
        ("the red chair in the room", [RED_CHAIR]),
        ("the table next to a blue chair", [TABLE]),
    ],
)
def test_command_is_followed(grounder, scene, room, mode, sentence, expected_ids):
    result = grounder.ground(scene, sentence, mode, FACING_NORTH)
    assert result.status == "found", result.reason
    assert list_answer_ids(result, room) == expected_ids
    assert {constraint.state for constraint in result.constraints} == {"satisfied"}


@MODES
def test_exclusion_and_rank_select_another_object(grounder, scene, room, mode):
    result = grounder.ground(scene, "any chair except the red one", mode)
    assert list_answer_ids(result, room) in ([WEST_CHAIR], [EAST_CHAIR])
    viewpoint = Viewpoint((0.2, 1.2, 1.2))
    for rank, expected_id in (("", WEST_CHAIR), ("second ", EAST_CHAIR), ("third ", RED_CHAIR)):
        result = grounder.ground(scene, f"the {rank}closest chair to me", mode, viewpoint)
        assert list_answer_ids(result, room) == [expected_id], result.reason
    assert grounder.ground(scene, "the second closest sofa to me", mode, viewpoint).status == "not_found"


@pytest.mark.parametrize(
    ("sentence", "intent"),
    [
        ("don't touch the plant", "avoid"),
        ("stop going to the sofa", "cancel"),
        ("never mind", "cancel"),
        ("I bought that sofa last year", "none"),
    ],
)
def test_other_intents_request_nothing(grounder, scene, sentence, intent):
    result = grounder.ground(scene, sentence)
    assert (result.status, result.intent, list(result.answers)) == ("no_request", intent, [])
    assert grounder.parse_intent(sentence) == intent
    assert not grounder.is_request(sentence)


@MODES
def test_brown_bookshelf_is_not_found_as_white(grounder, scene, mode):
    assert grounder.ground(scene, "the white bookshelf", mode).status in ("not_found", "uncertain")


@MODES
def test_purpose_gives_any_object_that_serves_it(grounder, scene, room, mode):
    [answer_id] = list_answer_ids(grounder.ground(scene, "I need something to sit on", mode), room)
    assert answer_id in (SOFA, RED_CHAIR, WEST_CHAIR, EAST_CHAIR)
    assert grounder.ground(scene, "somewhere to wash my hands", mode).status == "not_found"


def test_destination_is_not_an_anchor(grounder, scene):
    result = grounder.ground(scene, "put the plant on the table")
    assert (result.status, result.destination) == ("found", "the table")
    assert [constraint.text for constraint in result.constraints] == ["plant"]


@pytest.mark.parametrize("sentence", ["der Tisch vor dem Sofa", "la table devant le sofa", "pick it up", "the wrench"])
def test_text_that_is_not_understood_is_uncertain(grounder, scene, sentence):
    assert grounder.ground(scene, sentence).status == "uncertain"


@pytest.mark.parametrize(
    "sentence", ["the expensive sofa", "go to the sofa that wobbles", "the sofa I sat on", "the sofa covered in dust"]
)
def test_modifier_is_not_dropped(grounder, scene, sentence):
    assert grounder.ground(scene, sentence).status == "uncertain"


@pytest.mark.parametrize("noun", ["gizmo", "ukulele", "zamboni"])
def test_rare_noun_is_not_taken_for_another_language(grounder, scene, noun):
    assert [constraint.text for constraint in grounder.ground(scene, f"the {noun}").constraints] == [noun]


def test_words_beyond_the_token_limit_are_not_ignored(grounder, scene):
    assert grounder.ground(scene, "the sofa" + "!" * 600 + " that is red").status == "uncertain"


def test_min_confidence_demotes_an_answer(room):
    grounder = Grounder(["box"], min_confidence=1.0)
    result = grounder.ground(grounder.encode(room.xyz, room.rgb), "the sofa")
    assert result.status == "uncertain"
    assert "confidence" in result.reason
    with pytest.raises(InputError, match="min_confidence"):
        Grounder(min_confidence=1.5)


WORDS = [
    "the",
    "a",
    "red",
    "not",
    "second",
    "closest",
    "to",
    "me",
    "chair",
    "sofa",
    "table",
    "wall",
    "on",
    "by",
    "between",
    "and",
    "within",
    "2",
    "m",
    "of",
    "all",
    "two",
    "left",
]


@settings(max_examples=60)
@given(words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=12), viewpoint=st.sampled_from([None, FACING_NORTH]))
def test_found_implies_that_every_constraint_is_satisfied(grounder, scene, words, viewpoint):
    result = grounder.ground(scene, " ".join(words), viewpoint=viewpoint)
    assert result.status != "found" or {constraint.state for constraint in result.constraints} == {"satisfied"}
    assert bool(result.answers) == (result.status in ("found", "ambiguous"))
