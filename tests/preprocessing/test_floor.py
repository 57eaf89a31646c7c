"""Steps, ramps, landings and reflections change no object's height above its floor."""

import numpy as np
import pytest
from rooms import SOFA, assert_same_objects

from vg3d_ros import Region, Viewpoint
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_pairwise_iou
from vg3d_ros.scene import get_encoded_maps

LANDING_XY = np.mgrid[0:3:0.04, 0:3:0.04].reshape(2, -1).T


def append_surface(room, xyz):
    return np.r_[room.xyz, xyz], np.r_[room.rgb, np.full((len(xyz), 3), 150, np.uint8)]


@pytest.mark.parametrize(
    ("start_height", "slope", "offset"),
    [(-1.4, 0, (6, 0)), (-0.35, 0, (5.7, 0)), (-0.35, 0, (0.5, 4.55)), (0.35, 0, (5.7, 0)), (0, -0.15, (5.7, 0))],
    ids=["landing", "step down", "step behind the sofa", "step up", "ramp"],
)
def test_floor_at_another_height_beside_the_room_changes_nothing(grounder, room, start_height, slope, offset):
    surface = np.c_[LANDING_XY + offset, start_height + slope * LANDING_XY[:, 0]]
    assert_same_objects(grounder, grounder.encode(*append_surface(room, surface)), room)


def test_landing_larger_than_the_room_changes_nothing(grounder, room):
    surface = np.concatenate(
        [np.c_[LANDING_XY + (x, y), np.full(len(LANDING_XY), -1.4)] for x in (6, 9) for y in (0, 3)]
    )
    assert_same_objects(grounder, grounder.encode(*append_surface(room, surface)), room)


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_objects_on_split_levels_keep_their_own_heights(grounder, room, mode):
    shifts = np.array([(0, 0, 0), (5.9, 0, -0.8)])
    scene = grounder.encode(np.concatenate([room.xyz + shift for shift in shifts]), np.tile(room.rgb, (2, 1)))
    for shift in shifts:
        expected = compute_bounds(room.xyz[room.find_point_indices(SOFA)]) + shift
        results = [
            grounder.ground(scene, "the sofa", mode, region=Region(expected.mean(0), 0.4)),
            grounder.ground(scene, "the sofa closest to me", mode, Viewpoint(shift + (2, 2.5, 1.2))),
        ]
        for result in results:
            assert result.status == "found"
            assert compute_pairwise_iou(result.candidates[0].bounds[None], expected[None]).item() > 0.5


@pytest.mark.parametrize("fraction", [0.05, 0.1, 0.4])
def test_reflection_under_a_glossy_floor_is_ignored(grounder, room, fraction):
    indices = np.flatnonzero((room.xyz[:, 2] > 0.05) & (np.random.default_rng(0).random(len(room.xyz)) < fraction))
    scene = grounder.encode(np.r_[room.xyz, room.xyz[indices] * (1, 1, -1)], np.r_[room.rgb, room.rgb[indices]])
    assert_same_objects(grounder, scene, room)
    assert min(candidate.bounds[0, 2] for candidate in scene.objects) > -0.2


@pytest.mark.parametrize("new_floor_height", [0.03, -0.04, -0.5])
def test_growing_map_reuses_tiles_when_the_new_floor_is_at_another_height(grounder, room, new_floor_height):
    shifts = [(0, 0, 0), (20, 0, 0), *((40 + 7 * index, 0, new_floor_height) for index in range(3))]
    xyz = np.concatenate([room.xyz[::2] + shift for shift in shifts])
    previous = grounder.encode(xyz[: len(xyz) * 2 // 5])
    previous_digests = get_encoded_maps(previous, "mask")[0].tile_cache.keys()
    assert previous_digests <= get_encoded_maps(grounder.encode(xyz, previous=previous), "mask")[0].tile_cache.keys()


def test_identical_map_with_an_uneven_floor_reuses_every_tile(grounder, room):
    xyz = np.concatenate([room.xyz[::2] + (5.7 * index, 0, 0) for index in range(3)])
    xyz[:, 2] += 0.2 * np.sin(xyz[:, 0] / 3)
    previous = grounder.encode(xyz)
    [expected], [actual] = (
        get_encoded_maps(scene, "mask") for scene in (previous, grounder.encode(xyz, previous=previous))
    )
    assert expected.cloud.floor.voxel_offsets.any()
    assert actual.tile_cache.keys() == expected.tile_cache.keys()
