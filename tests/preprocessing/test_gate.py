"""Each cloud gives the clean room's answers in its own frame, or is refused with the cause."""

import numpy as np
import pytest
from rooms import RED_CHAIR, SOFA, assert_same_objects, compute_index_iou, render_depth_frame
from scipy.spatial.transform import Rotation

from vg3d_ros import Viewpoint
from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid

BODY_TO_OPTICAL = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
CAMERA_AXES = {"optical": BODY_TO_OPTICAL, "opengl": BODY_TO_OPTICAL * [[1], [-1], [-1]], "body": np.eye(3)}


@pytest.mark.parametrize("angles", [(0, 30), (0, 37), (0, 45), (32, 20), (180, 0), (90, 0), (-90, 0), (0, -90)])
def test_rotated_map_gives_the_same_objects_with_upright_boxes(grounder, scene, room, angles):
    rotation = Rotation.from_euler("xy", angles, degrees=True)
    rotated_scene = grounder.encode(rotation.apply(room.xyz - (2.8, 2.2, 1.0)), room.rgb)
    assert_same_objects(grounder, rotated_scene, room)
    box = grounder.ground(rotated_scene, "the sofa").candidates[0].box
    assert Rotation.from_quat(box.orientation).apply((0, 0, 1)) @ rotation.apply((0, 0, 1)) > 0.999
    assert sorted(box.size) == pytest.approx(sorted(grounder.ground(scene, "the sofa").candidates[0].box.size), abs=0.1)


@pytest.mark.parametrize("axis_order", [(1, 2, 0), (2, 0, 1)])
def test_up_axis_of_a_map_with_permuted_axes_is_detected(grounder, room, axis_order):
    assert_same_objects(grounder, grounder.encode(room.xyz[:, axis_order], room.rgb), room)


def test_viewpoint_is_in_the_frame_of_a_y_up_map(grounder, room):
    scene = grounder.encode(room.xyz[:, [1, 2, 0]], room.rgb, up="y")
    result = grounder.ground(scene, "the chair closest to me", viewpoint=Viewpoint((3.4, 1.2, 4.5), (1, 0, 0)))
    assert room.compute_mask_iou(result.answers[0].indices, RED_CHAIR) > 0.7


def test_room_above_the_origin_is_not_a_camera_frame(grounder, room):
    scene = grounder.encode(room.xyz - (2.8, 2.2, -3), room.rgb)
    assert scene.sensor_viewpoint is None
    assert_same_objects(grounder, scene, room)


@pytest.mark.parametrize("pitch_degrees", [25, 38])
@pytest.mark.parametrize("convention", CAMERA_AXES)
def test_camera_frame_with_zero_depth_pixels_is_leveled(grounder, room, convention, pitch_degrees):
    xyz, indices = render_depth_frame(room, pitch_degrees)
    padding = ((0, len(xyz) // 9), (0, 0))
    scene = grounder.encode(np.pad(xyz @ CAMERA_AXES[convention].T, padding), np.pad(room.rgb[indices], padding))
    result = grounder.ground(scene, "the sofa" if convention == "body" else "the sofa in front of me")
    assert result.status == "found", result.reason
    assert compute_index_iou(result.candidates[0].indices, np.flatnonzero(room.instance_ids[indices] == SOFA)) > 0.6
    assert grounder.ground(scene, "the bed").status != "found"


def test_explicit_up_and_units_are_not_questioned(grounder, room):
    scene = grounder.encode(room.xyz * (1, -1, -1), room.rgb, up="z")
    assert (scene.up_rotation == np.eye(3)).all()
    assert not grounder.encode(room.xyz * 0.5, room.rgb, units="m").doubts


@pytest.mark.parametrize(("units", "unit_length"), [("ft", 0.3048), ("in", 0.0254), ("cm", 0.01), ("mm", 0.001)])
def test_other_units_are_refused_until_they_are_given(grounder, room, units, unit_length):
    with pytest.raises(InputError, match="--units"):
        grounder.encode(room.xyz / unit_length, room.rgb)
    scene = grounder.encode(room.xyz / unit_length, room.rgb, units=units)
    assert room.compute_box_iou(grounder.ground(scene, "the sofa").answers[0].bounds, SOFA) > 0.7


@pytest.mark.parametrize("scale", [0.3, 0.5, 2.0])
def test_arbitrary_scale_is_refused(grounder, room, scale):
    with pytest.raises(InputError, match=f"not in metres: its objects seem about {scale} times"):
        grounder.encode(room.xyz * scale, room.rgb)


def test_weak_evidence_against_the_up_axis_makes_answers_uncertain(grounder, room, monkeypatch):
    monkeypatch.setattr("vg3d_ros.preprocessing.hypothesis_selection.NOISE_VOXEL_COUNT", 10**9)
    scene = grounder.encode(room.xyz * (1, -1, -1), room.rgb)
    results = [grounder.ground(scene, f"any {candidate.label}") for candidate in scene.objects]
    assert {result.status for result in results} - {"not_found"} == {"uncertain"}
    assert all("may not be upright" in result.reason for result in results)


def test_two_rooms_three_kilometres_apart_are_both_encoded(grounder, room):
    scene = grounder.encode(np.r_[room.xyz, room.xyz + np.array([3000, 0, 0])], np.tile(room.rgb, (2, 1)))
    result = grounder.ground(scene, "the sofa")
    assert sorted(answer.indices[0] // len(room.xyz) for answer in result.answers) == [0, 1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_utm_coordinates_rounded_to_float32_are_refused(grounder, room, dtype):
    xyz = (room.xyz + np.array([465_310, 5_249_020, 412])).astype(np.float32)
    with pytest.raises(InputError, match="float32 precision"):
        grounder.encode(xyz.astype(dtype), room.rgb)


@pytest.mark.parametrize("repeat_count", [1, 6])
@pytest.mark.parametrize("voxel_size", [0.1, 0.2, 0.5])
def test_sparse_map_is_refused(grounder, room, voxel_size, repeat_count):
    keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(room.xyz, voxel_size))
    with pytest.raises(InputError, match="the cloud is too sparse"):
        grounder.encode(grid.compute_group_means(room.xyz, voxel_indices, len(keys)).repeat(repeat_count, 0))


@pytest.mark.parametrize("size", [(4, 4, 2.5), (10, 10, 3)])
def test_volume_noise_is_refused_with_the_limit(grounder, size):
    with pytest.raises(InputError, match="the limit is"):
        grounder.encode(np.random.default_rng(0).uniform(0, size, (1_000_000, 3)))


@pytest.mark.parametrize("options", [{"up": "up"}, {"units": "km"}, {"up": "y", "prepare": False}])
def test_invalid_option_is_refused(grounder, room, options):
    with pytest.raises(InputError, match=next(iter(options))):
        grounder.encode(room.xyz, **options)
