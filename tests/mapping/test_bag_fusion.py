import logging

import numpy as np
import pytest
from mapping_inputs import (
    ROOM_CENTER,
    create_cloud_message,
    create_pose,
    create_tf_message,
    split_by_azimuth,
    write_bag,
)
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree

from vg3d_ros.cloud.files import read_cloud
from vg3d_ros.errors import InputError
from vg3d_ros.mapping import bag_fusion

START_TIME = 1_700_000_000


@pytest.fixture(autouse=True)
def capture_info_logs(caplog):
    caplog.set_level(logging.INFO, "vg3d")


@pytest.fixture(scope="module")
def xyz(room):
    return room.xyz[np.random.default_rng(0).permutation(len(room.xyz))[:40_000]]


def write_clouds(tmp_path, clouds, frame):
    messages = [("/points", create_cloud_message(xyz, frame, START_TIME + index)) for index, xyz in enumerate(clouds)]
    return write_bag(tmp_path / "bag", messages)


def create_sensor_messages(xyz, root, get_stamp=lambda index: START_TIME + index):
    messages = []
    for index, scan in enumerate(split_by_azimuth(xyz, 8)):
        pose = create_pose(ROOM_CENTER + 0.1 * index, 0.4 * index)
        messages.append(("/tf", create_tf_message(root, "body", START_TIME + index, pose)))
        messages.append(("/points", create_cloud_message(pose.inverse.apply(scan), "body", get_stamp(index))))
    return messages


def assert_same_surface(actual, expected, tolerance=0.015):
    assert KDTree(actual).query(expected)[0].max() < tolerance
    assert KDTree(expected).query(actual)[0].max() < tolerance


@pytest.mark.parametrize("frame", ["camera_init", "lio"])
@pytest.mark.parametrize("pattern", ["sectors", "halves", "interleaved", "sliding window", "identical rooms", "parked"])
def test_increments_in_a_fixed_frame_are_fused(tmp_path, caplog, xyz, frame, pattern):
    sectors = split_by_azimuth(xyz, 12)
    clouds = {
        "sectors": sectors,
        "halves": split_by_azimuth(xyz, 2),
        "interleaved": [xyz[index::8] for index in range(8)],
        "sliding window": [np.concatenate(sectors[index : index + 6]) for index in range(7)],
        "identical rooms": [xyz[::3] + np.array([6.0 * index, 0, 0]) for index in range(3)],
        "parked": sectors + sectors[-1:] * 40,
    }[pattern]
    cloud_file = read_cloud(write_clouds(tmp_path, clouds, frame))
    assert_same_surface(cloud_file.points.xyz, np.concatenate(clouds))
    assert cloud_file.frame == frame
    assert f"used {len(clouds)} of {len(clouds)} messages" in caplog.text


@pytest.mark.parametrize("frame", ["map", "lio"])
@pytest.mark.parametrize("change", ["none", "growth", "removal", "small closure", "large closure", "resampled closure"])
def test_whole_maps_give_the_last(tmp_path, caplog, xyz, frame, change):
    sorted_xyz = np.concatenate(split_by_azimuth(xyz, 1))
    clouds = {
        "none": [xyz] * 3,
        "growth": [sorted_xyz[:count] for count in (3000, 20_000, None)],
        "removal": [xyz, xyz, xyz[np.linalg.norm(xyz - (4.3, 3.8, 0.5), axis=1) > 0.6]],
        "small closure": [xyz, xyz, create_pose((0.06, 0.05, 0), 0.01).apply(xyz)],
        "large closure": [xyz, xyz, create_pose((4, -1, 0), 1.4).apply(xyz)],
        "resampled closure": [sorted_xyz[:20_000:3], xyz[1::3], create_pose((0.4, -0.3, 0), 0.1).apply(xyz[2::3])],
    }[change]
    assert_array_equal(read_cloud(write_clouds(tmp_path, clouds, frame)).points.xyz, clouds[-1].astype("f4"))
    assert "used 1 of 3 messages" in caplog.text


@pytest.mark.parametrize("root", ["odom", "camera_init", "vicon", "camera_start"])
def test_sensor_clouds_are_fused_in_a_root_of_any_name(tmp_path, xyz, root):
    cloud_file = read_cloud(write_bag(tmp_path / "bag", create_sensor_messages(xyz, root)))
    assert_same_surface(cloud_file.points.xyz, xyz)
    assert cloud_file.frame == root


def test_stamp_zero_takes_the_latest_pose_at_the_time_of_recording(tmp_path, xyz):
    messages = create_sensor_messages(xyz, "odom", lambda index: 0)
    assert_same_surface(read_cloud(write_bag(tmp_path / "bag", messages)).points.xyz, xyz)


def test_late_tf_sample_and_parent_change_keep_the_history(tmp_path, xyz):
    messages = create_sensor_messages(xyz, "odom")
    messages.append(messages.pop(4))
    messages.append(("/tf", create_tf_message("dock", "body", START_TIME + 9)))
    assert_same_surface(read_cloud(write_bag(tmp_path / "bag", messages)).points.xyz, xyz)


def test_parent_change_between_fixed_frames_gives_one_map(tmp_path, xyz):
    odom_pose = create_pose((3, 1, 0), 0.5)
    sensor_pose = create_pose(ROOM_CENTER)
    messages = [("/tf_static", create_tf_message("map", "odom", 0, odom_pose))]
    for index, scan in enumerate(split_by_azimuth(xyz, 8)):
        parent, pose = ("map", sensor_pose) if index < 4 else ("odom", odom_pose.inverse @ sensor_pose)
        messages.append(("/tf", create_tf_message(parent, "body", START_TIME + index, pose)))
        messages.append(("/points", create_cloud_message(scan - ROOM_CENTER, "body", START_TIME + index)))
    assert_same_surface(read_cloud(write_bag(tmp_path / "bag", messages)).points.xyz, xyz)


def test_device_clock_stamps_are_refused(tmp_path, xyz):
    path = write_bag(tmp_path / "bag", create_sensor_messages(xyz, "odom", lambda index: 900 + index))
    with pytest.raises(InputError, match=r"8 of its 8 clouds.*at 900\.00 s.*TF's clock"):
        read_cloud(path)


def test_skipped_clouds_are_reported(tmp_path, caplog, xyz):
    read_cloud(write_bag(tmp_path / "bag", create_sensor_messages(xyz, "odom")[1:]))
    assert "used 7 of 8 messages" in caplog.text
    assert "skipped 1: no transform" in caplog.text


def test_restarted_clock_is_refused(tmp_path, xyz):
    messages = create_sensor_messages(xyz, "odom")
    messages += [("/points", create_cloud_message(xyz[:100], "odom", 1 + index)) for index in range(3)]
    with pytest.raises(InputError, match="stamps jumped back"):
        read_cloud(write_bag(tmp_path / "bag", messages))


@pytest.mark.parametrize("frame", ["camera_optical_frame", "velodyne"])
def test_moving_sensor_without_tf_gives_its_last_cloud_with_a_warning(tmp_path, caplog, xyz, frame):
    clouds = [create_pose(ROOM_CENTER, 0.5 * index).inverse.apply(xyz).astype("f4") for index in range(3)]
    assert_array_equal(read_cloud(write_clouds(tmp_path, clouds, frame)).points.xyz, clouds[-1])
    assert caplog.records[-1].levelno == logging.WARNING
    assert "used 1 of 3 messages" in caplog.text


def test_map_over_the_point_limit_is_coarsened_or_refused(tmp_path, caplog, monkeypatch, room):
    path = write_clouds(tmp_path, split_by_azimuth(room.xyz, 8), "odom")
    monkeypatch.setattr(bag_fusion, "MAX_POINT_COUNT", len(room.xyz) * 2 // 3)
    assert_same_surface(read_cloud(path).points.xyz, room.xyz, tolerance=0.07)
    assert "coarsened to 0.04 m" in caplog.text
    monkeypatch.setattr(bag_fusion, "MAX_POINT_COUNT", 1000)
    with pytest.raises(InputError, match="over 1,000 points"):
        read_cloud(path)


def test_bag_without_metadata_is_read(tmp_path, xyz):
    path = write_clouds(tmp_path, split_by_azimuth(xyz, 4), "odom")
    (path / "metadata.yaml").unlink()
    assert_same_surface(read_cloud(path).points.xyz, xyz)


@pytest.mark.parametrize("has_metadata", [True, False])
def test_truncated_mcap_is_refused_with_the_remedy(tmp_path, xyz, has_metadata):
    path = write_clouds(tmp_path, [xyz] * 3, "map")
    storage_path = path / "bag.mcap"
    storage_path.write_bytes(storage_path.read_bytes()[:-50_000])
    if not has_metadata:
        (path / "metadata.yaml").unlink()
    with pytest.raises(InputError, match=r"mcap recover.*ros2 bag reindex"):
        read_cloud(path)


def test_single_cloud_without_a_pose_is_read_in_its_own_frame(tmp_path, caplog, xyz):
    messages = create_sensor_messages(xyz, "odom", get_stamp=lambda _: START_TIME + 0.5)[:2]
    cloud = read_cloud(write_bag(tmp_path / "bag", messages))
    assert (cloud.frame, len(cloud.points.xyz)) == ("body", messages[1][1].width)
    assert "used 1 of 1 messages" in caplog.text
