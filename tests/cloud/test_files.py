from dataclasses import astuple
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pypcd4 import Encoding, PointCloud
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.cloud.files import read_cloud, write_cloud
from vg3d_ros.cloud.points import Points

XYZ = np.array([[0.5, 1, 2], [3, -4, 5.25], [6, 7, 8]], np.float32)
RGB = np.array([[255, 0, 10], [200, 128, 0], [1, 2, 3]], np.uint8)
PLY = """ply
format ascii 1.0
comment scanned on Monday
element vertex 3
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face 0
property list uchar int vertex_indices
end_header
0.5 1 2 255 0 10
3 -4 5.25 200 128 0
6 7 8 1 2 3
"""
PCD = """# .PCD v0.7
VERSION 0.7
FIELDS x y z rgb
SIZE 4 4 4 4
TYPE F F F {}
COUNT 1 1 1 1
WIDTH 3
HEIGHT 1
VIEWPOINT 0 0 0 1 0 0 0
POINTS 3
DATA ascii
0.5 1 2 {}
3 -4 5.25 {}
6 7 8 {}
"""
PACKED_RGB = RGB @ np.array([1 << 16, 1 << 8, 1], np.uint32)


def assert_file_points(path, xyz=XYZ):
    points = read_cloud(path).points
    assert_allclose(points.xyz, xyz, atol=1e-6, rtol=0)
    assert_array_equal(points.rgb, RGB)


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mesh.PLY", PLY),
        ("integer.pcd", PCD.format("U", *PACKED_RGB + (255 << 24))),
        ("float.pcd", PCD.format("F", *(f"{value:.9g}" for value in PACKED_RGB.view("f4")))),
        ("integer_called_float.pcd", PCD.format("F", *PACKED_RGB)),
    ],
)
def test_ascii_files_are_read_with_any_line_ending(tmp_path, name, text, ending):
    (tmp_path / name).write_bytes(text.replace("\n", ending).encode())
    assert_file_points(tmp_path / name)


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
@pytest.mark.parametrize("xyz", [XYZ, XYZ + np.array([690_000.001, 5_330_000.002, 0])])
def test_write_and_read_round_trip(tmp_path, name, xyz):
    write_cloud(tmp_path / name, Points(xyz, RGB))
    assert_file_points(tmp_path / name, xyz)


def test_compressed_pcd_is_read(tmp_path):
    write_cloud(tmp_path / "a.pcd", Points(XYZ.repeat(50, 0), RGB.repeat(50, 0)))
    PointCloud.from_path(tmp_path / "a.pcd").save(tmp_path / "b.pcd", Encoding.BINARY_COMPRESSED)
    assert_array_equal(read_cloud(tmp_path / "b.pcd").points.rgb[::50], RGB)


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
def test_truncated_file_is_refused(tmp_path, name):
    write_cloud(tmp_path / name, Points(XYZ, RGB))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-16])
    with pytest.raises(ValueError, match=name):
        read_cloud(tmp_path / name)


def create_message(store, type_name, *values):
    return store.types[type_name.replace("/", "/msg/")](*values)


def create_frame_messages(store, is_ros1, time):
    """Returns the TF message and the one-point cloud of a sensor at x = `time`."""
    create = partial(create_message, store)
    stamp = create("builtin_interfaces/Time", time, 0)
    header_values = (0, stamp) if is_ros1 else (stamp,)  # ROS 1 has a sequence number.
    translation = create("geometry_msgs/Vector3", time, 0, 0)
    pose = create("geometry_msgs/Transform", translation, create("geometry_msgs/Quaternion", 0, 0, 0, 1))
    transform = create(
        "geometry_msgs/TransformStamped", create("std_msgs/Header", *header_values, "odom"), "lidar", pose
    )
    cloud = records.from_arrays(XYZ[time : time + 1] - np.float32([time, 0, 0]), RGB[time : time + 1])
    fields = [create("sensor_msgs/PointField", *astuple(field)) for field in point_cloud2.describe_fields(cloud)]
    layout = (1, 1, fields, False, 16, 16, cloud.view(np.uint8), True)
    cloud_message = create("sensor_msgs/PointCloud2", create("std_msgs/Header", *header_values, "lidar"), *layout)
    return create("tf2_msgs/TFMessage", [transform]), cloud_message


@pytest.mark.parametrize("storage", ["ros1", "SQLITE3", "MCAP"])
def test_bag_clouds_are_fused_through_its_tf(tmp_path, storage):
    is_ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    if is_ros1:
        path = tmp_path / "a.bag"
        writer = rosbag1.Writer(path)
    else:
        path = tmp_path / "a"
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    with writer:
        connections = [
            writer.add_connection("/tf", "tf2_msgs/msg/TFMessage", typestore=store),
            writer.add_connection("/points", "sensor_msgs/msg/PointCloud2", typestore=store),
        ]
        for time in range(3):
            for connection, message in zip(connections, create_frame_messages(store, is_ros1, time), strict=True):
                writer.write(connection, time * 10**9, serialize(message, connection.msgtype))
    assert_file_points(path)
    assert read_cloud(path).frame == "odom"
