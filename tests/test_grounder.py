import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, TABLE, WEST_CHAIR, compute_index_iou, scan_two_tables
from scipy.spatial.transform import Rotation

from vg3d_ros import Grounder, Region, Viewpoint
from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_box_corners

MODES = pytest.mark.parametrize("mode", ["box", "mask"])
BY_THE_WINDOW = "the chair by the window"


def assert_found(result, room, instance_id, mode="mask"):
    assert result.status == "found", result.reason
    best = result.candidates[0]
    assert (
        room.compute_mask_iou(best.indices, instance_id) > 0.7
        if mode == "mask"
        else room.compute_box_iou(best.bounds, instance_id) > 0.4
    )


@MODES
@pytest.mark.parametrize(
    ("sentence", "instance_id"),
    [
        (BY_THE_WINDOW, RED_CHAIR),
        ("Um, could you grab the RED chair please", RED_CHAIR),
        ("the settee", SOFA),
        ("this is a brown table. it is between two chairs.", TABLE),
    ],
)
def test_finds_the_described_object(grounder, scene, room, mode, sentence, instance_id):
    assert_found(grounder.ground(scene, sentence, mode), room, instance_id, mode)


@MODES
def test_my_left_changes_with_the_viewpoint(grounder, scene, room, mode):
    facing_north, facing_south = Viewpoint((1.5, 0.2, 1.2), (0, 1, 0)), Viewpoint((1.5, 2.2, 1.2), (0, -5, 0))
    assert_found(grounder.ground(scene, "the blue chair on my left", mode, facing_north), room, WEST_CHAIR, mode)
    assert_found(grounder.ground(scene, "the blue chair on my left", mode, facing_south), room, EAST_CHAIR, mode)
    assert_found(grounder.ground(scene, "the chair on my left", mode, facing_north), room, WEST_CHAIR, mode)
    assert (
        room.compute_box_iou(
            grounder.ground(scene, "the chair on my left", mode, facing_south).candidates[0].bounds, WEST_CHAIR
        )
        == 0
    )


@MODES
@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("the chair", "ambiguous"), ("the chair on my left", "ambiguous"), ("any chair", "found"),
        ("the toilet", "not_found"),
        ("Thank you.", "no_request"), ("[BLANK_AUDIO]", "no_request"),
        ("", "no_request"), (" ?! ", "no_request"),
    ],
)  # fmt: skip
def test_status_reflects_ties_absence_and_non_requests(grounder, scene, mode, sentence, status):
    result = grounder.ground(scene, sentence, mode)
    assert result.status == status
    assert bool(result.candidates) == (status != "no_request")
    scores = [candidate.score for candidate in result.candidates]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


@pytest.mark.parametrize("color_kind", ["none", "false"])
def test_colorless_map_answers_by_shape_and_cannot_verify_colors(grounder, room, color_kind):
    rgb = None if color_kind == "none" else np.where(room.xyz[:, 2:] < 0.05, (0, 255, 0), (255, 0, 0))
    scene = grounder.encode(room.xyz, rgb)
    assert_found(grounder.ground(scene, "the sofa"), room, SOFA)
    result = grounder.ground(scene, "the red chair")
    assert result.status == "ambiguous"
    assert "no colour" in result.reason
    for sentence in ("any red chair", "the red sofa"):
        result = grounder.ground(scene, sentence)
        assert (result.status, result.answers) == ("uncertain", [])
        assert result.candidates
        assert "no colour" in result.reason


@MODES
@pytest.mark.parametrize("viewpoint", [None, Viewpoint((2, 2, 1)), Viewpoint((2, 2, 1), (0, 0, -1))])
def test_direction_constraint_without_a_heading_is_uncertain(grounder, scene, room, mode, viewpoint):
    result = grounder.ground(scene, "the sofa in front of me", mode, viewpoint)
    assert (result.status, result.answers) == ("uncertain", [])
    assert "viewpoint" in result.reason
    assert room.compute_box_iou(result.candidates[0].bounds, SOFA) > 0.4


@MODES
def test_runner_up_is_not_found_when_the_best_object_is_on_the_region_border(grounder, scene, room, mode):
    center = np.array([2.0, 2.0, 0.4])
    distance = np.linalg.norm(grounder.ground(scene, "the sofa", mode).candidates[0].bounds.mean(0) - center)
    statuses = set()
    for radius in distance + np.linspace(-0.15, 0.15, 31):
        result = grounder.ground(scene, "the sofa", mode, region=Region(center, radius))
        statuses.add(result.status)
        assert all(room.compute_box_iou(answer.bounds, SOFA) > 0.4 for answer in result.answers)
    assert statuses == {"found", "not_found"}


@pytest.mark.parametrize(
    ("angles", "shift"),
    [
        ((0, 0, 37), (500, -300, -1.4)),
        ((0, 0, 200), (690_000, 5_330_000, 520)),
        ((15, 0, 0), (0, 0, 0)),
        ((-9, 11, 70), (3, 4, 5)),
    ],
)
def test_answer_is_invariant_to_origin_yaw_and_small_tilts(grounder, room, angles, shift):
    xyz = Rotation.from_euler("xyz", angles, degrees=True).apply(room.xyz.astype(float)) + shift
    scene = grounder.encode(xyz, room.rgb / 255)
    assert_found(grounder.ground(scene, BY_THE_WINDOW), room, RED_CHAIR)
    box = grounder.ground(scene, BY_THE_WINDOW, "box").candidates[0]
    assert np.linalg.norm(box.bounds.mean(0) - xyz[room.find_point_indices(RED_CHAIR)].mean(0)) < 0.3


def test_outliers_and_non_finite_points_are_ignored(grounder, room):
    rng = np.random.default_rng(0)
    outliers = np.array(
        [*rng.uniform(0, (5.6, 4.4, 2.5), (150, 3)), (1e4, 0, 0), (1e30, 0, 0), (np.nan, 0, 0), (0, np.inf, -np.inf)]
    )
    scene = grounder.encode(np.r_[outliers, room.xyz], np.r_[np.zeros((len(outliers), 3), np.uint8), room.rgb])
    best = grounder.ground(scene, BY_THE_WINDOW).candidates[0]
    assert room.compute_mask_iou(best.indices - len(outliers), RED_CHAIR) > 0.7
    assert room.compute_box_iou(best.bounds, RED_CHAIR) > 0.7


@pytest.mark.parametrize("density", ["5 cm", "two million"])
def test_mask_covers_the_input_points_at_any_density(grounder, room, density):
    indices = (
        np.unique(grid.compute_voxel_keys(room.xyz, 0.05), return_index=True)[1]
        if density == "5 cm"
        else np.arange(len(room.xyz)).repeat(25)
    )
    xyz = room.xyz[indices] + np.random.default_rng(0).normal(0, 0.003, (len(indices), 3))
    instance_ids = room.instance_ids[indices]
    mask = grounder.ground(grounder.encode(xyz, room.rgb[indices]), "the sofa").candidates[0].indices
    assert (instance_ids[mask] == SOFA).sum() > 0.85 * max(len(mask), (instance_ids == SOFA).sum())


@MODES
def test_candidate_box_contains_its_points(grounder, scene, room, mode):
    best = grounder.ground(scene, "the sofa", mode).candidates[0]
    local = Rotation.from_euler("z", -best.box.yaw).apply(room.xyz[best.indices] - best.box.center)
    assert (np.abs(local) <= best.box.size / 2 + 1e-3).all()
    assert (np.ptp(compute_box_corners(best.box), axis=0) < np.ptp(best.bounds, axis=0) + 0.3).all()


@MODES
def test_same_input_gives_identical_results(grounder, scene, room, mode):
    first, second = (
        grounder.ground(s, BY_THE_WINDOW, mode).candidates[0] for s in (scene, grounder.encode(room.xyz, room.rgb))
    )
    assert first.score == second.score
    assert_array_equal(first.bounds, second.bounds)
    assert_array_equal(first.indices, second.indices)


@MODES
def test_region_limits_the_search(grounder, scene, room, mode):
    assert_found(grounder.ground(scene, "the chair", mode, region=Region((2.6, 1.2, 0.5), 0.8)), room, EAST_CHAIR, mode)
    assert grounder.ground(scene, "the sofa", mode, region=Region((2.6, 1.2, 0.5), 0.8)).status == "not_found"


@MODES
def test_empty_corner_gives_not_found(grounder, mode):
    plane = grid.list_cube_offsets(tuple(range(60)))[::60, :2] * 0.03
    xyz = np.concatenate([np.insert(plane, axis, 0, axis=1) for axis in range(3)])
    assert grounder.ground(grounder.encode(xyz), "the chair", mode).status == "not_found"


@given(st.integers(50, 3000), st.floats(0.02, 1.5), st.text(max_size=40))
def test_noise_and_any_text_get_a_finite_answer_or_a_refusal(grounder, point_count, spread, text):
    try:
        scene = grounder.encode(np.random.default_rng(point_count).normal(0, spread, (point_count, 3)))
    except InputError:
        return
    for mode in ("box", "mask"):
        for candidate in grounder.ground(scene, text, mode).candidates:
            assert np.isfinite([candidate.score, *candidate.bounds.flat, *candidate.box.size]).all()


@pytest.mark.parametrize(("point_count", "spread"), [(3000, 0.15), (20_000, 0.3), (60_000, 0.5)])
def test_noise_is_refused(grounder, point_count, spread):
    with pytest.raises(InputError, match="noise"):
        grounder.encode(np.random.default_rng(0).normal(0, spread, (point_count, 3)))


@MODES
@pytest.mark.parametrize(("point_count", "spread"), [(300, 0.05), (3000, 0.05), (1000, 0.08)])
def test_furniture_is_not_found_in_a_small_cluster_of_noise(grounder, mode, point_count, spread):
    scene = grounder.encode(np.random.default_rng(0).normal(0, spread, (point_count, 3)))
    for sentence in ("the chair", "any table", "the sofa", "the bed", "the door"):
        assert grounder.ground(scene, sentence, mode).status == "not_found"


def test_scene_objects_are_labelled(scene, room):
    assert max(scene.objects, key=lambda candidate: room.compute_mask_iou(candidate.indices, SOFA)).label == "sofa"


def test_rotations_vote_on_the_mask(grounder, scene, room):
    ensemble = Grounder(["mask"], rotations=3)
    result = ensemble.ground(ensemble.encode(room.xyz, room.rgb), "the sofa")
    assert_found(result, room, SOFA)
    single_mask = grounder.ground(scene, "the sofa").candidates[0].indices
    assert 0.9 < compute_index_iou(result.candidates[0].indices, single_mask) < 1


@MODES
def test_two_step_command_finds_the_mug_on_the_named_table(grounder, mode):
    xyz, rgb, instance_ids = scan_two_tables()
    result = grounder.ground(grounder.encode(xyz, rgb), "Go to the table by the window and pick up the mug", mode)
    assert result.status == "found"
    assert compute_index_iou(result.candidates[0].indices, np.flatnonzero(instance_ids == 2)) > 0.5


@pytest.mark.parametrize(
    ("corrupt_input", "message"),
    [
        (lambda xyz: (xyz[:0], None), "empty"),
        (lambda xyz: (xyz[:1], None), "only 1 finite"),
        (lambda xyz: (xyz * np.nan, None), "only 0 finite"),
        (lambda xyz: (xyz * (1, 1, 0), None), "flat"),
        (lambda xyz: (xyz * 1000, None), "--units"),
        (lambda xyz: (xyz * 100, None), "--units"),
        (lambda xyz: (xyz.T, None), r"\(N, 3\)"),
        (lambda xyz: (xyz, xyz[1:]), "rgb must be"),
        (lambda xyz: (xyz, xyz * 1000), "colours must be"),
        (lambda xyz: (np.broadcast_to(xyz[0], (40_000_000, 3)), None), "limit"),
    ],
)
def test_invalid_cloud_is_refused_with_the_cause(grounder, room, corrupt_input, message):
    with pytest.raises(ValueError, match=message):
        grounder.encode(*corrupt_input(room.xyz))


def test_invalid_query_is_refused_with_the_cause(grounder, scene):
    with pytest.raises(ValueError, match="limit is 1,000"):
        grounder.ground(scene, "chair " * 200)
    with pytest.raises(ValueError, match="mode must be"):
        grounder.ground(scene, "the chair", "boxes")
    with pytest.raises(ValueError, match="three finite"):
        Viewpoint((0, np.nan, 0))


def test_importing_the_package_or_its_command_line_loads_neither_torch_nor_ros():
    check = "import sys, vg3d_ros, vg3d_ros.cli; assert not {'torch', 'rclpy', 'numba'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
