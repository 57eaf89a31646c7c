"""The tracker on exact detections."""

from dataclasses import replace

import numpy as np
import pytest
from box_worlds import DETECTOR, FURNITURE, BoxObject, create_motion, detect_objects, remove_objects, track_world
from hypothesis import given
from hypothesis import strategies as st

from vg3d_ros.tracking.track_table import MAX_MISSED_MAP_COUNT
from vg3d_ros.tracking.tracker import Tracker

CHAIR = FURNITURE["chair"]
MOVED_CHAIR = CHAIR.move_to(3.6, 2.6)


def track_sequence(*worlds):
    """Returns the ids by key for FURNITURE and for each of the worlds after it."""
    tracker = Tracker()
    tracks = None
    all_ids = []
    for world in (FURNITURE, *worlds):
        tracks, ids = track_world(tracker, world, tracks)
        all_ids.append(ids)
    return all_ids


@given(st.floats(-20, 20), st.floats(-180, 180), st.permutations(list(FURNITURE)))
def test_ids_survive_any_motion_and_order(shift, yaw_degrees, keys):
    tracker = Tracker()
    tracks, expected = track_world(tracker, FURNITURE)
    world = {key: FURNITURE[key] for key in keys}
    assert track_world(tracker, world, tracks, motion=create_motion(shift, yaw_degrees))[1] == expected


def test_loop_closure_does_not_shift_ids_along_rows_of_equal_chairs():
    world = {(row, column): CHAIR.move_to(1.1 * row, 1.1 * column) for row in range(30) for column in range(30)}
    tracker = Tracker()
    tracks, expected = track_world(tracker, world)
    assert track_world(tracker, world, tracks, motion=create_motion(2, 8))[1] == expected


def test_growth_into_an_equal_room_is_no_loop_closure():
    rooms = [
        {(index, key): item.move_to(item.position[0] + 6 * index, item.position[1]) for key, item in FURNITURE.items()}
        for index in range(3)
    ]
    tracker = Tracker()
    tracks, first_ids = track_world(tracker, rooms[0] | rooms[1])
    _, ids = track_world(tracker, rooms[1] | rooms[2], tracks, floor_size=18)
    assert [ids[key] for key in rooms[1]] == [first_ids[key] for key in rooms[1]]
    assert min(ids[key] for key in rooms[2]) > max(first_ids.values())


def test_another_room_inherits_no_id():
    other_room = {"sofa": BoxObject("sofa", (2.9, 4.2), (1.2, 0.9, 0.8)), "shelf": FURNITURE["shelf"].move_to(0.3, 2.5)}
    other_room["table"] = BoxObject("table", (4.5, 2.6), (2.0, 1.5, 0.75))
    first_ids, ids = track_sequence(other_room)
    assert min(ids.values()) > max(first_ids.values())


def test_ids_are_not_reused_by_branches_resets_or_restarts():
    tracker = Tracker()
    tracks, first_ids = track_world(tracker, FURNITURE)
    grown = FURNITURE | {"new": MOVED_CHAIR}
    ids = [*first_ids.values(), *(track_world(tracker, grown, tracks)[1]["new"] for _ in range(2))]
    ids += [*track_world(tracker, FURNITURE)[1].values(), *track_world(Tracker(), FURNITURE)[1].values()]
    assert len(set(ids)) == len(ids)


def test_id_survives_missed_detections():
    missed = FURNITURE | {"chair": replace(CHAIR, is_detected=False)}
    nothing = {key: replace(item, is_detected=False) for key, item in FURNITURE.items()}
    all_ids = track_sequence(missed, nothing, missed, FURNITURE)
    assert all_ids[-1] == all_ids[0]


def test_lost_tracks_expire():
    tracker = Tracker()
    tracks, _ = track_world(tracker, FURNITURE)
    for _ in range(MAX_MISSED_MAP_COUNT + 1):
        tracks, ids = track_world(tracker, remove_objects(FURNITURE, "chair"), tracks)
    assert tracks.table.ids.tolist() == list(ids.values())
    assert len(tracks.histories[DETECTOR].weights) == len(ids)


@pytest.mark.parametrize("replacement", [replace(CHAIR, label="shelf"), replace(CHAIR, color=(0.8, 0.1, 0.1))])
def test_replacement_gets_a_new_id(replacement):
    first_ids, ids = track_sequence(FURNITURE | {"chair": replacement})
    assert ids["chair"] not in first_ids.values()


def test_carried_object_keeps_its_id_after_maps_without_it():
    absent = remove_objects(FURNITURE, "chair")
    all_ids = track_sequence(absent, absent, FURNITURE | {"chair": MOVED_CHAIR})
    assert all_ids[-1] == all_ids[0]


def test_carried_object_regains_its_id_while_the_map_changes_gradually():
    remnant = replace(CHAIR, size=(0.5, 0.5, 0.2), confidence=0.3)
    partial = FURNITURE | {"chair": replace(MOVED_CHAIR, size=(0.5, 0.1, 0.5)), "remnant": remnant}
    first_ids, _, ids = track_sequence(partial, partial | {"chair": MOVED_CHAIR})
    assert ids["chair"] == first_ids["chair"] != ids["remnant"]


@pytest.mark.parametrize(
    "worlds",
    [
        pytest.param([remove_objects(FURNITURE, "chair", "twin") | {"new": MOVED_CHAIR}], id="either twin"),
        pytest.param([FURNITURE | {"chair": replace(CHAIR, is_detected=False), "new": MOVED_CHAIR}], id="not vacant"),
        pytest.param([remove_objects(FURNITURE, "chair") | {"new": CHAIR.move_to(9, 2)}], id="unmapped before"),
        pytest.param(
            [FURNITURE | {"new": MOVED_CHAIR}, remove_objects(FURNITURE, "chair") | {"new": MOVED_CHAIR}],
            id="seen together",
        ),
        pytest.param(
            [remove_objects(FURNITURE, "chair"), remove_objects(FURNITURE, "chair", "twin") | {"new": CHAIR}],
            id="twin at the lost position",
        ),
    ],
)
def test_doubtful_move_gives_a_new_id(worlds):
    all_ids = track_sequence(*worlds)
    assert all_ids[-1]["new"] not in all_ids[0].values()


def smooth_chair(*chairs):
    """Returns the smoothed chair probability and confidence after the last of the chairs."""
    tracker = Tracker()
    tracks = None
    for chair in chairs:
        update = tracker.update_tracks(detect_objects([chair, FURNITURE["table"], FURNITURE["sofa"]]), tracks)
        tracks = update.tracks
    return update.estimates[DETECTOR].class_probabilities[0, 0], update.estimates[DETECTOR].confidences[0]


def create_chair(probability, **changes):
    return replace(CHAIR, class_probabilities=(probability, 0, 0, 0, 1 - probability), **changes)


def test_history_outvotes_one_wrong_label():
    actual = smooth_chair(create_chair(0.9), create_chair(0.8), create_chair(0.4, confidence=0.3))
    assert actual == pytest.approx((0.7, 0.7))


def test_repeated_estimate_is_no_new_evidence():
    chairs = [create_chair(0.9), create_chair(0.4)]
    assert smooth_chair(*chairs, chairs[-1], chairs[-1]) == smooth_chair(*chairs)


def test_partial_views_do_not_outvote_the_whole_object():
    partial_views = [create_chair(probability, size=(0.5, 0.1, 0.5)) for probability in np.linspace(0.3, 0.4, 5)]
    assert smooth_chair(*partial_views, create_chair(0.9))[0] == pytest.approx(0.9)
