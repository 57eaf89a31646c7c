from dataclasses import replace

import numpy as np
import pytest
from mapping_inputs import create_cloud_message, create_pose, create_transform, write_bag
from scipy.spatial import KDTree
from simulated_sensors import (
    NEW_CHAIR_POSITION,
    OLD_CHAIR_POSITION,
    SimulatedRoom,
    create_camera,
    create_lidar,
    list_loop_poses,
    sample_pose_error,
)

from vg3d_ros.cloud import records
from vg3d_ros.cloud.files import read_cloud
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.accumulator import Accumulator
from vg3d_ros.mapping.frame_policy import FramePolicy
from vg3d_ros.mapping.free_space import SEEN_THROUGH, RangeImage
from vg3d_ros.mapping.mapper import Mapper
from vg3d_ros.mapping.sensor_pose import SensorPose, find_sensor_pose
from vg3d_ros.mapping.transform_buffer import TransformBuffer

SENSORS = {
    "16 rings": create_lidar(16, 15),
    "32 rings, registered": replace(create_lidar(32, 22), is_registered=True),
    "camera": create_camera(240),
    "downsampled camera": create_camera(180, downsampling_size=0.04),
}
VIEWING_POSE = create_pose((3.0, 2.8, 0), 0.5)  # faces OLD_CHAIR_POSITION


@pytest.fixture(scope="module")
def old_room():
    return SimulatedRoom(OLD_CHAIR_POSITION)


@pytest.fixture(scope="module")
def new_room():
    return SimulatedRoom(NEW_CHAIR_POSITION)


class Robot:
    def __init__(self, sensor, is_tf_late=False):
        self.sensor = sensor
        self.is_tf_late = is_tf_late
        self.policy = FramePolicy(TransformBuffer())
        self.mapper = Mapper(self.policy, 0.04, pytest.fail)
        self.rng = np.random.default_rng(0)
        self.time = 1.0

    def scan_room(self, room, poses, error_metres=0.0, error_degrees=0.0):
        """Returns the map's points after the scans."""
        for pose in poses:
            self.time += 0.1
            pose_error = sample_pose_error(self.rng, error_metres, error_degrees)
            tf_message, cloud_message = self.sensor.create_messages(room, pose, self.time, self.rng, pose_error)
            if not self.is_tf_late:
                self.policy.transforms.add_transforms(tf_message.transforms, is_static=False)
            self.mapper.add_cloud(self.policy.transform_message(cloud_message), 0)
            self.policy.transforms.add_transforms(tf_message.transforms, is_static=False)
        return records.extract_positions(self.mapper.export_cloud())


def find_object_mask(xyz, placed_object):
    low, high = placed_object.bounds
    return ((xyz > low - 0.05) & (xyz < high + 0.05)).all(1) & (xyz[:, 2] > 0.1)


@pytest.mark.parametrize("sensor", SENSORS.values(), ids=SENSORS)
def test_moved_chair_is_cleared_and_nothing_else_under_a_pose_error(sensor, old_room, new_room):
    robot = Robot(sensor)
    before = robot.scan_room(old_room, list_loop_poses(24), 0.02, 0.5)
    after = robot.scan_room(new_room, list_loop_poses(23), 0.02, 0.5)
    is_chair = find_object_mask(before, old_room.chair)
    assert find_object_mask(after, old_room.chair).sum() < 0.05 * is_chair.sum()
    is_lost = KDTree(after).query(before)[0] > 0.05
    is_table = find_object_mask(before, old_room.table)
    for is_static in (~is_chair, before[:, 2] < 0.05, is_table, is_table & (before[:, 2] < 0.55)):
        assert is_lost[is_static].mean() < 0.01


@pytest.mark.parametrize("sensor", SENSORS.values(), ids=SENSORS)
def test_parked_sensor_clears_the_chair(sensor, old_room, new_room):
    robot = Robot(sensor)
    before = robot.scan_room(old_room, [VIEWING_POSE] * 3)
    after = robot.scan_room(new_room, [VIEWING_POSE] * 3)
    assert find_object_mask(after, old_room.chair).sum() < 0.15 * find_object_mask(before, old_room.chair).sum()


def test_registered_cloud_may_precede_its_sensor_pose(old_room, new_room):
    robot = Robot(SENSORS["32 rings, registered"], is_tf_late=True)
    before = robot.scan_room(old_room, list_loop_poses(8))
    after = robot.scan_room(new_room, list_loop_poses(8))
    assert find_object_mask(after, old_room.chair).sum() < 0.15 * find_object_mask(before, old_room.chair).sum()


def test_returned_chair_is_mapped_again(old_room, new_room):
    robot = Robot(SENSORS["camera"])
    counts = [
        find_object_mask(robot.scan_room(room, [VIEWING_POSE]), old_room.chair).sum()
        for room in (old_room, new_room, old_room)
    ]
    assert counts[2] == pytest.approx(counts[0], rel=0.1)
    assert counts[1] < 0.1 * counts[0]


@pytest.mark.parametrize("name", ["32 rings, registered", "downsampled camera"])
def test_chair_in_a_bag_is_found_only_at_its_new_position(tmp_path, grounder, name, old_room, new_room):
    rng = np.random.default_rng(0)
    messages = []
    scans = [(room, pose) for room in (old_room, new_room) for pose in list_loop_poses(16)]
    for time, (room, pose) in enumerate(scans, 1):
        messages += zip(("/tf", "/points"), SENSORS[name].create_messages(room, pose, time, rng), strict=True)
    scene = grounder.encode(read_cloud(write_bag(tmp_path / "bag", messages)).points.xyz)
    result = grounder.ground(scene, "the chair")
    assert result.status == "found", result.reason
    assert result.answers[0].box.center[:2] == pytest.approx(NEW_CHAIR_POSITION, abs=0.2)


def create_range_image(sensor, room, position):
    pose = create_pose(position) @ sensor.mount
    xyz = pose.apply(sensor.directions * room.measure_ranges(pose, sensor.directions)[:, None])
    return RangeImage.from_points(xyz, SensorPose(pose, is_camera=False))


def test_floor_at_a_grazing_angle_survives_a_height_error():
    directions = create_lidar(32, 22).directions
    directions = directions[directions[:, 2] < 0]
    image = RangeImage.from_points(
        directions * (-0.3 / directions[:, 2:]), SensorPose(RigidTransform(), is_camera=False)
    )
    floor = np.random.default_rng(0).uniform((-10, -10, -0.27), (10, 10, -0.27), (50_000, 3))
    assert not (image.classify_points(floor) == SEEN_THROUGH).any()
    assert (image.classify_points(floor * 0.5) == SEEN_THROUGH).any()


def test_dropout_in_a_dense_image_is_not_free_space():
    wall = np.insert(np.mgrid[-1:1:0.01, -1:1:0.01].reshape(2, -1).T, 2, 3, axis=1)
    image = RangeImage.from_points(wall[np.abs(wall[:, 1]) > 0.04], SensorPose(RigidTransform(), is_camera=True))
    assert (image.classify_points(np.array([(0, 0, 2), (0, 0.3, 2)])) == SEEN_THROUGH).tolist() == [False, True]


def test_other_rooms_are_neither_tested_nor_changed(old_room, room):
    image = create_range_image(SENSORS["16 rings"], old_room, (3, 2.5, 0))
    accumulator = Accumulator(records.from_arrays(room.xyz, None).dtype, 0.04)
    for index in range(1, 11):
        accumulator.add_cloud(records.from_arrays(room.xyz + np.float32((6.4 * index, 0, 0)), None), index)
    expected = accumulator.export_cloud().tobytes()
    for _ in range(3):
        assert accumulator.carve_free_space(image) < 0.05 * len(accumulator)  # hash collisions
    accumulator.compact_voxels()
    assert accumulator.export_cloud().tobytes() == expected


@pytest.mark.parametrize(
    ("cloud_frame", "sensor_frames", "expected_x"),
    [
        ("velodyne", ["velodyne"], 1),
        ("base_link", ["wheel_link", "livox_frame"], 2),
        ("odom", ["camera_optical", "lidar_link"], 2),
        ("odom", ["camera_optical"], 1),
        ("odom", ["front_lidar", "rear_lidar"], None),
        ("odom", ["wheel_link"], None),
    ],
)
def test_sensor_pose_is_found_by_the_frame_names(cloud_frame, sensor_frames, expected_x):
    policy = FramePolicy(TransformBuffer())
    policy.transforms.add_transforms([create_transform("odom", "base_link", 1, create_pose((0, 5, 0)))], False)
    for x, frame in enumerate(sensor_frames, 1):
        policy.transforms.add_transforms([create_transform("base_link", frame, 0, create_pose((x, 0, 0)))], True)
    sensor = find_sensor_pose(policy.transform_message(create_cloud_message([(1, 1, 1)], cloud_frame, 1)), policy)
    assert (sensor and sensor.transform.translation.tolist()) == (expected_x and [expected_x, 5, 0])
