from dataclasses import dataclass, replace

import numpy as np
import pytest
from rooms import RED_CHAIR, SOFA, TABLE
from scipy.spatial.transform import Rotation

from vg3d_ros.approach.occupancy import OccupancyMap
from vg3d_ros.approach.pose_search import Robot, find_approach_pose
from vg3d_ros.cloud.points import Points
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.boxes import compute_bounds, fit_upright_box
from vg3d_ros.preprocessing.coarse_grid import downsample_with_normals
from vg3d_ros.preprocessing.gravity_alignment import compute_leveling_rotation
from vg3d_ros.preprocessing.pipeline import VoxelizedInput, preprocess_cloud
from vg3d_ros.preprocessing.tiling import TilingConfig
from vg3d_ros.result import Candidate

TILING = TilingConfig(max_untiled_width=9.6, core_width=6.4, margin=0.8, has_tabletop_tiles=False)
SPACING = 0.04


def sample_grid(low, high, spacing=SPACING):
    axes = [
        np.linspace(start, stop, round((stop - start) / spacing) + 1) for start, stop in zip(low, high, strict=True)
    ]
    return np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)


def sample_walls(low, high, spacing=SPACING):
    xyz = sample_grid(low, high, spacing)
    return xyz[((xyz == low) | (xyz == high))[:, :2].any(1)]


def sample_cabinet(x, y, z=0.0):
    top = sample_grid((x - 0.25, y - 0.25, z + 0.8), (x + 0.25, y + 0.25, z + 0.8))
    return np.concatenate([top, sample_walls((x - 0.25, y - 0.25, z), (x + 0.25, y + 0.25, z + 0.8))])


FLOOR = sample_grid((0, 0, 0), (6, 5, 0))
WALLS = sample_walls((0, 0, 0), (6, 5, 2.4), 0.1)
CABINET = sample_cabinet(3, 2.5)


def build_candidate(xyz, indices, up_rotation):
    return Candidate(1.0, compute_bounds(xyz[indices]), fit_upright_box(xyz[indices], up_rotation), indices)


@dataclass
class TargetMap:
    xyz: np.ndarray
    occupancy: OccupancyMap
    candidate: Candidate

    @staticmethod
    def from_parts(target, *parts, up=(0, 0, 1)):
        xyz = np.concatenate([target, *parts])
        up = np.array(up, float)
        cloud = VoxelizedInput(Points(xyz, None), np.arange(len(xyz)), downsample_with_normals(xyz))
        candidate = build_candidate(xyz, np.arange(len(target)), compute_leveling_rotation(up))
        return TargetMap(xyz, OccupancyMap(preprocess_cloud(cloud, up, TILING)), candidate)

    def find_pose(self, start=None, radius=0.3, height=1.5, standoff_distance=1.0):
        robot = Robot(radius, height, standoff_distance)
        return find_approach_pose(self.occupancy, self.xyz, self.candidate, robot, start)


@pytest.fixture(scope="module")
def open_map():
    return TargetMap.from_parts(CABINET, FLOOR, WALLS)


def compute_horizontal_distances(xyz, pose):
    return np.linalg.norm((xyz - pose.position)[:, :2], axis=1)


@pytest.mark.parametrize("instance_id", [RED_CHAIR, TABLE, SOFA])
def test_pose_is_clear_near_and_facing_for_random_robots(scene, room, instance_id):
    candidate = build_candidate(room.xyz, room.find_point_indices(instance_id), np.eye(3))
    rng = np.random.default_rng(0)
    for _ in range(10):
        radius, standoff_distance, height = rng.uniform((0.1, 0.8, 0.4), (0.35, 1.5, 1.8))
        pose = scene.find_approach_pose(candidate, radius, standoff_distance, height)
        distances = compute_horizontal_distances(room.xyz, pose)
        heights = room.xyz[distances < radius, 2] - pose.position[2]
        assert (np.abs(heights) < 0.03).any()
        assert not ((heights > 0.1) & (heights < height)).any()
        assert distances[candidate.indices].min() <= standoff_distance
        dx, dy, _ = candidate.box.center - pose.position
        expected = Rotation.from_euler("z", np.arctan2(dy, dx)).as_matrix()
        assert Rotation.from_quat(pose.orientation).as_matrix() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("direction", [(1, 0), (-1, 0), (0, 1), (0, -1)])
@pytest.mark.parametrize("distance", [2, 50])
def test_pose_is_on_the_side_of_the_start(open_map, direction, distance):
    pose = open_map.find_pose(start=(3 + distance * direction[0], 2.5 + distance * direction[1], 0))
    assert (pose.position[:2] - (3, 2.5)) @ direction > 0.55


def test_no_pose_if_the_robot_does_not_fit(open_map):
    assert open_map.find_pose(radius=0.5, standoff_distance=0.45) is None
    assert open_map.find_pose(radius=1.5, standoff_distance=3) is None


def test_stray_point_is_ignored_and_a_thin_leg_is_not(open_map):
    expected = open_map.find_pose(start=(5, 2.5, 0)).position
    stray_point = np.array([expected + (0, 0, 0.14)])
    pose = TargetMap.from_parts(CABINET, FLOOR, WALLS, stray_point).find_pose(start=(5, 2.5, 0))
    assert pose.position == pytest.approx(expected, abs=0.06)
    leg = sample_grid(expected, expected + (0, 0, 0.4), 0.05)
    pose = TargetMap.from_parts(CABINET, FLOOR, WALLS, leg).find_pose(start=(5, 2.5, 0))
    assert compute_horizontal_distances(leg, pose).min() >= 0.3


def test_overhang_blocks_only_a_taller_robot():
    canopy = sample_grid((1.5, 1, 1.4), (4.5, 4, 1.4))
    target_map = TargetMap.from_parts(CABINET, FLOOR, WALLS, canopy)
    assert target_map.find_pose(height=1.5) is None
    assert target_map.find_pose(height=1.3) is not None


def test_pose_stands_on_observed_floor():
    west_floor = FLOOR[FLOOR[:, 0] < 3]
    assert TargetMap.from_parts(CABINET, west_floor, WALLS).find_pose(start=(5, 2.5, 0)).position[0] < 2.8
    distant_floor = FLOOR[FLOOR[:, 0] < 1.8]
    assert TargetMap.from_parts(CABINET, distant_floor, WALLS).find_pose() is None


@pytest.mark.parametrize(("gap", "spacing"), [(0.01, SPACING), (0.2, SPACING), (0.2, 0.1)])
def test_pose_is_not_behind_a_wall(gap, spacing):
    wall = sample_grid((3.25 + gap, 0, 0), (3.25 + gap, 4, 2.4), spacing)
    pose = TargetMap.from_parts(CABINET, FLOOR, WALLS, wall).find_pose(start=(5, 2.5, 0))
    assert pose.position[0] < 3


def test_pose_is_not_in_a_pocket():
    fence = sample_walls((3.3, 1.7, 0), (4.5, 3.3, 0.3))
    target_map = TargetMap.from_parts(CABINET, FLOOR, WALLS, fence)
    for start in (None, (5.3, 2.5, 0), (50, 2.5, 0)):
        assert target_map.find_pose(start).position[0] < 3.3
    assert target_map.find_pose(start=(3.9, 2.5, 0)).position[0] > 3.3


def test_no_pose_if_the_start_is_outside_an_enclosure():
    target_map = TargetMap.from_parts(CABINET, FLOOR, WALLS, sample_walls((1.8, 1.3, 0), (4.2, 3.7, 0.3)))
    assert target_map.find_pose(start=(5.3, 2.5, 0)) is None


def test_pose_is_on_the_level_of_the_object():
    xyz = np.concatenate([FLOOR, WALLS])
    xyz[xyz[:, 0] < 3.5, 2] += 0.2
    pose = TargetMap.from_parts(sample_cabinet(3, 2.5, 0.2), xyz).find_pose(start=(50, 2.5, 0))
    assert pose.position[2] == pytest.approx(0.2, abs=0.02)
    assert pose.position[0] <= 3.25


@pytest.mark.parametrize("height", [0, 2.8])
def test_pose_is_on_the_storey_of_the_object(height):
    storey = np.concatenate([FLOOR, WALLS])
    other_cabinet = sample_cabinet(3.8, 2.5, 2.8 - height)
    target_map = TargetMap.from_parts(sample_cabinet(3, 2.5, height), storey, storey + (0, 0, 2.8), other_cabinet)
    assert target_map.find_pose(start=(5, 2.5, height)).position == pytest.approx((3.75, 2.5, height), abs=0.06)


def test_pose_is_found_across_tile_borders():
    floor = sample_grid((0, 0, 0), (16, 5, 0))
    walls = sample_walls((0, 0, 0), (16, 5, 2.4), 0.1)
    target_map = TargetMap.from_parts(sample_cabinet(10.5, 2.5), floor, walls)
    assert target_map.find_pose(start=(13, 2.5, 0)).position == pytest.approx((11.25, 2.5, 0), abs=0.06)


def test_pose_follows_the_up_axis_and_the_origin():
    rotation = Rotation.from_euler("zx", (30, -90), degrees=True)
    translation = np.array([5e5, 20, -4e6])
    parts = [rotation.apply(part) + translation for part in (CABINET, FLOOR, WALLS)]
    pose = TargetMap.from_parts(*parts, up=(0, 1, 0)).find_pose(start=rotation.apply((5, 2.5, 0)) + translation)
    assert rotation.inv().apply(pose.position - translation) == pytest.approx((3.75, 2.5, 0), abs=0.06)
    axes = (rotation.inv() * Rotation.from_quat(pose.orientation)).as_matrix()
    assert axes == pytest.approx(np.diag([-1, -1, 1]), abs=0.1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("robot_radius", 0), ("robot_height", np.nan), ("standoff_distance", 1000), ("start", (1, 2))],
)
def test_invalid_argument_is_named(scene, name, value):
    with pytest.raises(InputError, match=name):
        scene.find_approach_pose(scene.objects[0], **{name: value})


def test_candidate_of_a_larger_scene_is_refused(scene):
    candidate = replace(scene.objects[0], indices=np.array([len(scene.xyz)]))
    with pytest.raises(InputError, match="of this scene"):
        scene.find_approach_pose(candidate)
