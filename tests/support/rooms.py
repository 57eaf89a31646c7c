"""Test rooms and their ground truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_ros.cloud.files import SAMPLE_MAP, read_cloud
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_pairwise_iou
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.scanner import scan_room, scan_table

RED_CHAIR, WEST_CHAIR, EAST_CHAIR, TABLE, SOFA = range(5)
FREE_POSITION = np.array([3.8, 2.2])
OPTICAL_ROTATION = Rotation.from_euler("x", -115, degrees=True).as_matrix()  # a camera facing north, and a little down


class SampleRoom:
    def __init__(self):
        points = read_cloud(SAMPLE_MAP).points
        self.xyz = points.xyz
        self.rgb = points.rgb
        self.instance_ids = np.load(Path(__file__).with_name("sample_instance_ids.npz"))["instance_ids"]

    def find_point_indices(self, instance_id):
        return np.flatnonzero(self.instance_ids == instance_id)

    def move_red_chair(self):
        """Returns the points with the red chair on free floor."""
        is_chair = self.instance_ids == RED_CHAIR
        return self.xyz + is_chair[:, None] * np.append(FREE_POSITION - self.xyz[is_chair, :2].mean(0), 0)

    def compute_mask_iou(self, indices, instance_id):
        return compute_index_iou(indices, self.find_point_indices(instance_id))

    def compute_box_iou(self, bounds, instance_id):
        expected_bounds = compute_bounds(self.xyz[self.find_point_indices(instance_id)])
        return compute_pairwise_iou(np.array([bounds]), expected_bounds[None]).item()


def scan_two_tables():
    """Returns the xyz, rgb and instance ids of a densely scanned room with a mug and a bottle on each of two tables.

    Table 0 is by the window.
    """
    room = Room(RandomGenerator("two tables"), 5.0, 4.0, {}, is_rectangular=True)
    tables = room.add_objects(
        [room.create_object("table", width=1.2, depth=0.69).centre_at(x, y) for x, y in ((1.2, 0.6), (3.8, 2.3))]
    )
    table_tops = [(*table.bounds.mean(0)[:2], table.bounds[1, 2]) for table in tables]
    for category, offset in (("mug", 0.2), ("bottle", -0.25)):
        room.add_objects(
            [room.create_object(category).centre_at(x, y, z=z).apply_offset(offset) for x, y, z in table_tops]
        )
    room.walls[0].openings.append(((0.5, 1.9), (0.95, 2.0)))
    window = room.create_object("window", width=1.4, height=1.05).apply_offset(1.2, 0, 0.95)
    room.objects.append(window.to_parent_frame(room.walls[0]))
    scans = [scan_room(room), scan_table(room)]
    # scan_table scans the first table, so the tables are swapped, and then their ids are swapped back.
    room.objects[:2] = room.objects[1::-1]
    swapped_scan = scan_table(room)
    swapped_ids = swapped_scan.instance_ids
    scans.append(replace(swapped_scan, instance_ids=np.where(swapped_ids < 2, 1 - swapped_ids, swapped_ids)))
    return [np.concatenate([getattr(scan, name) for scan in scans]) for name in ("xyz", "rgb", "instance_ids")]


def compute_index_iou(indices, expected_indices):
    return len(np.intersect1d(indices, expected_indices)) / len(np.union1d(indices, expected_indices))


def find_object(scene, is_member):
    """Returns the object whose points best match the boolean mask."""
    indices = np.flatnonzero(is_member)
    return max(scene.objects, key=lambda candidate: compute_index_iou(candidate.indices, indices))


def apply_loop_closure(xyz, shift, yaw_degrees):
    return Rotation.from_euler("z", yaw_degrees, degrees=True).apply(xyz) + (0.8 * shift, 0.6 * shift, 0)


def assert_same_objects(grounder, scene, room):
    """For a scene whose first points are the sample room's, in any frame."""
    for sentence, instance_id in (("the green couch", SOFA), ("the chair by the window", RED_CHAIR)):
        for mode, min_iou in (("mask", 0.7), ("box", 0.5)):
            result = grounder.ground(scene, sentence, mode)
            assert result.status == "found", result.reason
            assert room.compute_mask_iou(result.candidates[0].indices, instance_id) > min_iou
    assert grounder.ground(scene, "the bed").status == "not_found"


def render_depth_frame(room, pitch_degrees):
    """Returns the points that a camera facing the sofa sees, with x forward and z up, and their indices."""
    xyz = Rotation.from_euler("ZY", (95, pitch_degrees), degrees=True).inv().apply(room.xyz - (2.6, 1.9, 1.3))
    depths = xyz[:, 0]
    indices = np.flatnonzero((depths > 0.3) & (np.abs(xyz[:, 1]) < 0.9 * depths) & (np.abs(xyz[:, 2]) < 0.6 * depths))
    pixel_indices = grid.find_unique_keys(grid.compute_voxel_keys(xyz[indices] / depths[indices, None], 1 / 40))[1]
    min_depths = grid.compute_group_minima(depths[indices], pixel_indices, len(indices))
    indices = indices[depths[indices] < min_depths[pixel_indices] + 0.2]
    return xyz[indices], indices
