"""Object ids through map updates, with the bundled weights."""

import gc
import json
import weakref

import numpy as np
import pytest
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, TABLE, WEST_CHAIR, apply_loop_closure, find_object

from vg3d_ros import Grounder
from vg3d_ros.errors import InputError
from vg3d_ros.scene import get_encoded_maps, get_tracks

INSTANCES = (RED_CHAIR, WEST_CHAIR, EAST_CHAIR, TABLE, SOFA)


def list_ids(scene, instance_ids):
    return [find_object(scene, instance_ids == instance).id for instance in INSTANCES]


@pytest.fixture(scope="module")
def original_ids(scene, room):
    return list_ids(scene, room.instance_ids)


def test_ids_are_distinct_and_exact_in_json(scene):
    ids = [candidate.id for candidate in scene.objects]
    assert len(set(ids)) == len(ids)
    assert min(ids) > 0
    assert json.loads(json.dumps(ids), parse_int=float) == ids


@pytest.mark.parametrize("sentence", ["the green couch", "the chair by the window", "the table"])
def test_box_and_mask_share_an_id(grounder, scene, sentence):
    box, mask = (grounder.ground(scene, sentence, mode).candidates[0] for mode in ("box", "mask"))
    assert box.id == mask.id != 0


@pytest.mark.parametrize(("shift", "yaw_degrees"), [(0, 0), (0.5, 5), (7, 130)])
def test_ids_survive_resampling_and_loop_closure(grounder, scene, room, original_ids, shift, yaw_degrees):
    indices = np.random.default_rng(0).permutation(len(room.xyz))[: len(room.xyz) * 4 // 5]
    xyz = apply_loop_closure(room.xyz[indices], shift, yaw_degrees)
    updated = grounder.encode(xyz, room.rgb[indices], scene)
    assert list_ids(updated, room.instance_ids[indices]) == original_ids


def test_partial_view_keeps_its_id_when_it_fills_in(grounder, room):
    is_sofa = room.instance_ids == SOFA
    is_seen = room.xyz[:, 0] < np.quantile(room.xyz[is_sofa, 0], 0.6)
    partial = grounder.encode(room.xyz[is_seen], room.rgb[is_seen])
    whole = grounder.encode(room.xyz, room.rgb, partial)
    assert find_object(whole, is_sofa).id == find_object(partial, is_sofa[is_seen]).id
    assert find_object(whole, is_sofa).label == "sofa"


def test_object_is_not_found_while_absent_and_returns_with_its_id(grounder, scene, room, original_ids):
    is_kept = room.instance_ids != RED_CHAIR
    absent = grounder.encode(room.xyz[is_kept], room.rgb[is_kept], scene)
    assert grounder.ground_object(absent, original_ids[RED_CHAIR]).status == "not_found"
    assert list_ids(grounder.encode(room.xyz, room.rgb, absent), room.instance_ids) == original_ids


def test_carried_object_keeps_its_id(grounder, scene, room, original_ids):
    updated = grounder.encode(room.move_red_chair(), room.rgb, scene)
    assert list_ids(updated, room.instance_ids) == original_ids


def test_identical_cloud_gives_the_same_answers(grounder, scene, room):
    updated = grounder.encode(room.xyz, room.rgb, scene)
    for mode in grounder.modes:
        expected, actual = (grounder.ground(entry, "the chair", mode) for entry in (scene, updated))
        assert actual.reason == expected.reason
        assert [(item.id, item.score, item.label) for item in actual.candidates] == [
            (item.id, item.score, item.label) for item in expected.candidates
        ]


def test_scene_does_not_keep_its_predecessor_alive(grounder, room):
    is_seen = room.xyz[:, 0] < 2.5
    first = grounder.encode(room.xyz[is_seen], room.rgb[is_seen])
    references = [weakref.ref(item) for item in (first, get_tracks(first), get_encoded_maps(first, "mask")[0].cloud)]
    second = grounder.encode(room.xyz[is_seen], room.rgb[is_seen], first)
    del first
    gc.collect()
    assert second.objects
    assert [reference() for reference in references] == [None] * 3


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_grounding_by_id_returns_that_object(grounder, scene, room, original_ids, mode):
    result = grounder.ground_object(scene, original_ids[SOFA], mode)
    assert result.status == "found"
    [answer] = result.answers
    assert answer.id == original_ids[SOFA]
    assert room.compute_mask_iou(answer.indices, SOFA) > 0.6


@pytest.mark.parametrize("object_id", ["12", 1.5, True, None])
def test_id_of_another_type_is_refused(grounder, scene, object_id):
    with pytest.raises(InputError, match="object_id must be an integer"):
        grounder.ground_object(scene, object_id)


def test_box_mode_alone_lists_objects_and_rejects_ids_of_another_grounder(room, original_ids):
    grounder = Grounder(modes=["box"])
    scene = grounder.encode(room.xyz, room.rgb)
    sofa = grounder.ground(scene, "the sofa").candidates[0]
    assert [candidate.label for candidate in scene.objects if candidate.id == sofa.id] == ["sofa"]
    assert {grounder.ground_object(scene, object_id).status for object_id in original_ids} == {"not_found"}


def test_object_without_a_mask_is_found_only_as_a_box(grounder, room):
    xyz = room.xyz + np.random.default_rng(0).normal(0, 0.02, room.xyz.shape)
    scene = grounder.encode(xyz)
    object_id = min(get_tracks(scene).visible_indices.keys() - {candidate.id for candidate in scene.objects})
    assert grounder.ground_object(scene, object_id, "box").status == "found"
    result = grounder.ground_object(scene, object_id, "mask")
    assert result.status == "not_found"
    assert "has no mask" in result.reason


def test_rotations_share_the_ids(room):
    grounder = Grounder(modes=["mask"], rotations=3)
    scene = grounder.encode(room.xyz, room.rgb)
    for sentence, instance in (("the green couch", SOFA), ("the chair by the window", RED_CHAIR)):
        assert grounder.ground(scene, sentence).candidates[0].id == find_object(scene, room.instance_ids == instance).id
