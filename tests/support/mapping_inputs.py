"""PointCloud2 and TF messages, and bags of them, without ROS."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from vg3d_ros.cloud import records
from vg3d_ros.geometry.transforms import RigidTransform

TYPESTORE = get_typestore(Stores.ROS2_HUMBLE)
IDENTITY = RigidTransform()
ROOM_CENTER = np.array([2.8, 2.2, 1.0])


def create_message(type_name, *values):
    return TYPESTORE.types[type_name.replace("/", "/msg/")](*values)


def create_header(frame, time):
    stamp = create_message("builtin_interfaces/Time", *divmod(round(time * 1e9), 10**9))
    return create_message("std_msgs/Header", stamp, frame)


def create_cloud_message(xyz, frame, time, rgb=None):
    cloud = records.from_arrays(np.asarray(xyz, np.float32), rgb)
    fields = [
        create_message("sensor_msgs/PointField", name, 4 * index, 7, 1) for index, name in enumerate(cloud.dtype.names)
    ]
    layout = (1, len(cloud), fields, False, cloud.itemsize, cloud.nbytes, cloud.view(np.uint8), False)
    return create_message("sensor_msgs/PointCloud2", create_header(frame, time), *layout)


def create_transform(parent, child, time=0, pose=IDENTITY):
    transform = create_message(
        "geometry_msgs/Transform",
        create_message("geometry_msgs/Vector3", *pose.translation.tolist()),
        create_message("geometry_msgs/Quaternion", *Rotation.from_matrix(pose.rotation).as_quat().tolist()),
    )
    return create_message("geometry_msgs/TransformStamped", create_header(parent, time), child, transform)


def create_tf_message(*arguments):
    return create_message("tf2_msgs/TFMessage", [create_transform(*arguments)])


def create_pose(translation=(0, 0, 0), yaw=0.0):
    return RigidTransform(RigidTransform.from_yaw(yaw).rotation, np.array(translation, float))


def split_by_azimuth(xyz, count):
    """Returns `count` disjoint scans of the sample room."""
    offsets = xyz - ROOM_CENTER
    return np.array_split(xyz[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))], count)


def write_bag(path, messages):
    """Writes (topic, message) pairs to an MCAP bag, 0.05 s apart."""
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for index, (topic, message) in enumerate(messages):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=TYPESTORE)
            writer.write(
                connections[topic], 10**12 + index * 50_000_000, TYPESTORE.serialize_cdr(message, message.__msgtype__)
            )
    return path
