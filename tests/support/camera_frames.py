"""Renders camera frames of the sample room."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from vg3d_ros import CameraFrame

WIDTH = 320
HEIGHT = 240
INTRINSICS = np.array([[260.0, 0, 159.5], [0, 260.0, 119.5], [0, 0, 1]])
POINT_RADIUS = 0.022  # metres


def create_pose(position, target):
    forward = np.subtract(target, position) / np.linalg.norm(np.subtract(target, position))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, position])
    return pose


def render_frame(room, pose, textures=None):
    """`textures` maps an instance id to an image, which is stretched over that instance's pixels."""
    points = (room.xyz - pose[:3, 3]) @ pose[:3, :3]
    indices = np.flatnonzero(points[:, 2] > 0.3)
    indices = indices[np.argsort(-points[indices, 2])]
    pixels = np.rint(points[indices] @ INTRINSICS[:2].T / points[indices, 2:]).astype(int)
    is_inside = ((pixels >= 0) & (pixels < (WIDTH, HEIGHT))).all(1)
    point_indices = np.full((HEIGHT, WIDTH), -1)
    for index, (x, y) in zip(indices[is_inside], pixels[is_inside], strict=True):
        radius = round(INTRINSICS[0, 0] * POINT_RADIUS / points[index, 2])
        point_indices[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1] = index
    is_hole = point_indices < 0
    point_indices = point_indices[tuple(distance_transform_edt(is_hole, return_distances=False, return_indices=True))]
    image = room.rgb[point_indices]
    for instance_id, texture in (textures or {}).items():
        rows, columns = np.nonzero(room.instance_ids[point_indices] == instance_id)
        if len(rows):
            texture_rows = (rows - rows.min()) * len(texture) // (np.ptp(rows) + 1)
            texture_columns = (columns - columns.min()) * texture.shape[1] // (np.ptp(columns) + 1)
            image[rows, columns] = texture[texture_rows, texture_columns]
    return CameraFrame(image, INTRINSICS, pose, np.where(is_hole, 0, points[point_indices, 2]).astype(np.float32))


def get_center(room, instance_id):
    xyz = room.xyz[room.find_point_indices(instance_id)]
    return (xyz.min(0) + xyz.max(0)) / 2
