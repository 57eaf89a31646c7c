"""Maps of several tiles."""

import numpy as np
import pytest
from rooms import SOFA, compute_index_iou

from vg3d_ros import Viewpoint
from vg3d_ros.scene import get_encoded_maps
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.scanner import scan_room

MODES = pytest.mark.parametrize("mode", ["box", "mask"])


@pytest.fixture(scope="module")
def building(room):
    """Four copies of the room on each of two storeys."""
    shifts = [(6.3 * column, 0, 3.2 * storey) for storey in range(2) for column in range(4)]
    return np.concatenate([room.xyz + shift for shift in shifts]), np.tile(room.rgb, (8, 1))


@pytest.fixture(scope="module")
def partial_scene(grounder, building):
    return grounder.encode(*(array[:-2000] for array in building))


@pytest.fixture(scope="module")
def updated_scene(grounder, building, partial_scene):
    return grounder.encode(*building, previous=partial_scene)


def test_building_has_each_object_once(updated_scene, room):
    sofas = [candidate for candidate in updated_scene.objects if candidate.label == "sofa" and candidate.score > 0.5]
    assert sorted(sofa.indices[0] // len(room.xyz) for sofa in sofas) == list(range(8))
    assert all(room.compute_mask_iou(sofa.indices % len(room.xyz), SOFA) > 0.8 for sofa in sofas)


def test_only_changed_tiles_are_encoded_again(partial_scene, updated_scene):
    previous_cache = get_encoded_maps(partial_scene, "mask")[0].tile_cache
    cache = get_encoded_maps(updated_scene, "mask")[0].tile_cache
    reused_count = sum(features is previous_cache.get(digest) for digest, features in cache.items())
    assert len(cache) / 2 <= reused_count < len(cache)


def test_update_gives_the_objects_of_a_fresh_encoding(grounder, building, updated_scene):
    fresh_scene = grounder.encode(*building)
    for scene, other_scene in ((updated_scene, fresh_scene), (fresh_scene, updated_scene)):
        confident_objects = [candidate for candidate in scene.objects if candidate.score > 0.8]
        assert len(confident_objects) > 40
        for candidate in confident_objects:
            nearest = min(other_scene.objects, key=lambda other: np.abs(other.bounds - candidate.bounds).sum())
            assert compute_index_iou(nearest.indices, candidate.indices) > 0.8


@MODES
@pytest.mark.parametrize(("height", "room_index"), [(1.2, 2), (4.4, 6)])
def test_closest_to_me_is_on_the_viewpoint_storey(grounder, updated_scene, room, mode, height, room_index):
    result = grounder.ground(updated_scene, "the sofa closest to me", mode, Viewpoint((14, 2, height)))
    assert result.candidates[0].indices[0] // len(room.xyz) == room_index


@MODES
def test_object_is_not_near_one_on_another_storey(grounder, room, mode):
    is_kept = room.instance_ids != SOFA
    scene = grounder.encode(np.r_[room.xyz[is_kept], room.xyz + (0, 0, 3.2)], np.r_[room.rgb[is_kept], room.rgb])
    assert grounder.ground(scene, "the coffee table closest to the sofa", mode).candidates[0].bounds[0, 2] > 3


@pytest.mark.parametrize("shift", [-0.4, -0.02, 0, 0.02, 0.4])
def test_long_table_on_a_tile_border_is_found_once_and_whole(grounder, room, shift):
    hall = Room(RandomGenerator("hall"), 7, 4.4, {}, is_rectangular=True)
    hall.add_objects([hall.create_object("table", width=3.8, depth=1.1).centre_at(3.5 + shift, 2.2)])
    scan = scan_room(hall)
    scene = grounder.encode(np.r_[scan.xyz, room.xyz + (7.3, 0, 0), room.xyz + (11.0, 4.7, 0)])  # a border at x = 3.5
    table_indices = np.flatnonzero(scan.instance_ids == 0)
    [table] = [candidate for candidate in scene.objects if compute_index_iou(candidate.indices, table_indices) > 0.1]
    assert get_encoded_maps(scene, "mask")[0].merged_tiles["mask"].merged.fragments
    assert compute_index_iou(table.indices, table_indices) > 0.9
    if abs(shift) < 0.1:  # neither tile sees more than 2.7 m of it
        assert grounder.ground(scene, "the longest table", "box").candidates[0].box.size.max() > 3
