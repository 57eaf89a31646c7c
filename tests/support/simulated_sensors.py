"""Ray-cast lidar and depth-camera clouds of a room in which a chair is moved."""

from dataclasses import dataclass, replace

import numpy as np
from mapping_inputs import create_cloud_message, create_pose, create_tf_message
from scipy.spatial.transform import Rotation

from vg3d_ros.geometry import grid
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.frame_policy import OPTICAL_TO_BODY
from vg3d_ros.simulation.depth_camera import _build_ray_caster
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.room_shell import build_room_shell

OLD_CHAIR_POSITION = (4.9, 3.9)
NEW_CHAIR_POSITION = (4.9, 1.0)
TABLE_POSITION = (1.0, 1.0)


class SimulatedRoom:
    def __init__(self, chair_position, seed=0):
        room = Room(RandomGenerator(f"moved chair {seed}"), 6.0, 5.0, {}, is_rectangular=True)
        self.chair = room.create_object("chair").centre_at(*chair_position, np.pi / 2)
        self.table = room.create_object("table", width=1.3, depth=0.8).centre_at(*TABLE_POSITION)
        sofa = room.create_object("sofa")
        sofa = sofa.centre_at(1.8, 4.95 - sofa.shape.size[1] / 2, np.pi)
        parts = [
            replace(part, vertices=placed_object.transform_points(part.vertices))
            for placed_object in (self.chair, self.table, sofa, *build_room_shell(room))
            for part in placed_object.shape.parts
        ]
        self._ray_caster = _build_ray_caster(np.concatenate([part.vertices[part.faces] for part in parts], dtype="f4"))

    def measure_ranges(self, pose, directions):
        origins = np.tile(pose.translation, (len(directions), 1)).astype(np.float32)
        return self._ray_caster.run(origins, (directions @ pose.rotation.T).astype(np.float32), output=1)["tfar"]


@dataclass(frozen=True)
class Sensor:
    frame: str
    directions: np.ndarray  # (N, 3) unit vectors in `frame`
    mount: RigidTransform  # from `frame` to the robot's base
    range_noise: float  # metres
    downsampling_size: float = 0.0  # metres
    is_registered: bool = False  # it publishes in the fixed frame, as FAST-LIO does

    def create_messages(self, room, base_pose, time, rng, pose_error=None):
        """Returns a TFMessage and a PointCloud2. `pose_error` displaces the published pose in the sensor's frame."""
        pose = base_pose @ self.mount
        ranges = room.measure_ranges(pose, self.directions) + rng.normal(0, self.range_noise, len(self.directions))
        xyz = (self.directions * ranges[:, None])[ranges < 20]
        if self.downsampling_size:
            keys, voxel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz, self.downsampling_size))
            xyz = grid.compute_group_means(xyz, voxel_indices, len(keys))
        pose = pose @ (pose_error or RigidTransform())
        if self.is_registered:
            cloud = create_cloud_message(pose.apply(xyz), "odom", time)
        else:
            cloud = create_cloud_message(xyz, self.frame, time)
        return create_tf_message("odom", self.frame, time, pose), cloud


def create_lidar(ring_count, half_angle_degrees, height=0.6):
    elevations, azimuths = np.radians(
        np.meshgrid(np.linspace(-half_angle_degrees, half_angle_degrees, ring_count), np.arange(0, 360, 0.4))
    ).reshape(2, -1)
    directions = np.column_stack(
        [np.cos(elevations) * np.cos(azimuths), np.cos(elevations) * np.sin(azimuths), np.sin(elevations)]
    )
    return Sensor("body", directions, create_pose((0, 0, height)), 0.01)


def create_camera(width, downsampling_size=0.0):
    x, y = np.meshgrid(np.linspace(-0.9, 0.9, width), np.linspace(-0.6, 0.6, width * 2 // 3))
    directions = np.column_stack([x.ravel(), y.ravel(), np.ones(x.size)])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    mount = RigidTransform(
        Rotation.from_euler("y", 20, degrees=True).as_matrix() @ OPTICAL_TO_BODY, np.array([0, 0, 1.1])
    )
    return Sensor("camera_optical", directions, mount, 0.004, downsampling_size)


def list_loop_poses(count):
    """Returns the poses of a robot that drives once round the middle of the room, facing outwards."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [create_pose((3.1 + 1.1 * np.cos(angle), 2.5 + 0.9 * np.sin(angle), 0), angle) for angle in angles]


def sample_pose_error(rng, translation_metres, rotation_degrees):
    """Returns an error of exactly that size, in a random direction."""
    translation, axis = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
    rotation = Rotation.from_rotvec(axis * rotation_degrees, degrees=True).as_matrix()
    return RigidTransform(rotation, translation * translation_metres)
