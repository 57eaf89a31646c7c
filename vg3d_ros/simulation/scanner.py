"""Scans a room: samples camera views, renders them, and reconstructs a labelled cloud with a mapper's artifacts."""

from dataclasses import replace

import numpy as np

from vg3d_ros.geometry import grid
from vg3d_ros.simulation.depth_camera import CameraView, render_range_images
from vg3d_ros.simulation.placed_object import PlacedObject
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.room_shell import build_room_shell
from vg3d_ros.simulation.scan import Scan, SceneObject
from vg3d_ros.simulation.scan_artifacts import (
    add_drift,
    add_ghost_points,
    drop_thin_parts,
    sample_ambient_occlusion,
    sample_coverage_mask,
    sample_height_mask,
    smooth_and_filter_voxels,
)
from vg3d_ros.simulation.tsdf_fusion import fuse_range_images

_ROOM_VOXEL_SIZE_M = 0.025
_TABLE_VOXEL_SIZE_M = 0.006
_MIN_VIEWED_OBJECT_SIZE_M = 0.35
_MAX_VIEWED_OBJECT_COUNT = 30
_PREFERRED_VIEW_DISTANCE_M = 1.8
_MAX_RAYS_PER_VIEW = 80_000
_TABLE_RAY_COUNT = 200_000
_MAX_CAMERA_POSITION_ATTEMPTS = 30
_OPERATOR_BOUNDS_M = np.array([(-0.15, -0.15, -0.6), (0.15, 0.15, 0.1)])  # relative to the camera
_TSDF_FUSION_PROBABILITY = 0.8  # other room scans accumulate the raw points


def scan_room(room: Room) -> Scan:
    """Simulates a hand-held scan that views most of the furniture, and random parts of the walls and floor."""
    views = _sample_room_views(room)
    ray_count = 130_000 + 16_000 * room.size[0] * room.size[1]
    rays_per_view = min(_MAX_RAYS_PER_VIEW, int(ray_count / len(views)))
    return _reconstruct_scan(room, views, rays_per_view, room.rng.uniform(0.0005, 0.003), is_table_top=False)


def scan_table(room: Room) -> Scan:
    """Simulates one or three close-range frames of `room.objects[0]`."""
    views = _sample_table_views(room.rng, room.objects[0].bounds)
    rays_per_view = _TABLE_RAY_COUNT // len(views)
    return _reconstruct_scan(room, views, rays_per_view, room.rng.uniform(0.0005, 0.002), is_table_top=True)


def _sample_room_views(room: Room) -> list[CameraView]:
    rng = room.rng
    camera_positions = [_sample_camera_position(room) for _ in range(rng.randint(5, 20))]
    max_target_height = rng.choice([0.5, 0.8, 0.8, 1.2, 1.2, 1.6, 2.2, 4])
    object_centres = [
        placed_object.bounds.mean(0)
        for placed_object in room.objects
        if placed_object.shape.size.max() > _MIN_VIEWED_OBJECT_SIZE_M
    ]
    viewed_centres = rng.sample(object_centres, min(len(object_centres), _MAX_VIEWED_OBJECT_COUNT))
    targets = [np.minimum(centre, (np.inf, np.inf, max_target_height)) for centre in viewed_centres]
    for _ in range(rng.randint(15, 40)):
        x, y = room.size[:2] * (rng.uniform(-0.1, 1.1), rng.uniform(-0.1, 1.1))
        targets.append(np.array([x, y, rng.uniform(-0.3, max_target_height)]))

    views = []
    for target in targets:
        position = min(
            rng.sample(camera_positions, 3),
            key=lambda candidate: abs(np.linalg.norm(candidate - target) - _PREFERRED_VIEW_DISTANCE_M),
        )
        views.append(CameraView(position + [rng.gauss(0, 0.1) for _ in range(3)], target))
    is_partial_map = rng.bernoulli(0.07)
    return views[: rng.randint(1, 5)] if is_partial_map else views


def _sample_camera_position(room: Room) -> np.ndarray:
    """Returns a position in free space, or the last attempt if there is none."""
    rng = room.rng
    for _ in range(_MAX_CAMERA_POSITION_ATTEMPTS):
        x, y = room.size[:2] * (rng.uniform(0.12, 0.88), rng.uniform(0.12, 0.88))
        position = np.array([x, y, rng.uniform(1.1, 1.75)])
        if room.is_free(position + _OPERATOR_BOUNDS_M):
            break
    return position


def _sample_table_views(rng: RandomGenerator, table_bounds: np.ndarray) -> list[CameraView]:
    top_centre = np.array([*table_bounds.mean(0)[:2], table_bounds[1, 2]])
    azimuth = rng.uniform(0.3, np.pi - 0.3)
    views = []
    for _ in range(rng.choice([1, 1, 1, 3])):
        distance = rng.uniform(0.6, 1.25)
        azimuth += rng.gauss(0, 0.5)
        camera_offset = (distance * np.cos(azimuth), distance * abs(np.sin(azimuth)), rng.uniform(0.3, 0.9))
        target_offset = (rng.gauss(0, 0.1), rng.gauss(0, 0.1), 0)
        views.append(CameraView(top_centre + camera_offset, top_centre + target_offset))
    return views


def _reconstruct_scan(
    room: Room, views: list[CameraView], rays_per_view: int, noise_std: float, is_table_top: bool
) -> Scan:
    rng = room.rng
    voxel_size = _TABLE_VOXEL_SIZE_M if is_table_top else _ROOM_VOXEL_SIZE_M
    objects = room.objects + build_room_shell(room)
    instance_parts = []
    for placed_object in objects:
        parts = placed_object.shape.parts if is_table_top else drop_thin_parts(rng, placed_object)
        instance_parts.append([replace(part, vertices=placed_object.transform_points(part.vertices)) for part in parts])

    images, xyz = render_range_images(rng, instance_parts, views, rays_per_view, noise_std)
    is_fused = not is_table_top and rng.bernoulli(_TSDF_FUSION_PROBABILITY)
    if is_fused and len(xyz):
        xyz, rgb, instance_ids = fuse_range_images(images, xyz, voxel_size, truncation=rng.uniform(0.05, 0.11))
    else:
        rgb = images.colours[images.ranges > 0]
        instance_ids = images.instance_ids[images.ranges > 0]

    voxel_keys, voxel_indices = grid.find_unique_keys(
        grid.compute_voxel_keys(xyz, 0.9 * voxel_size if is_fused else voxel_size)
    )
    xyz = grid.compute_group_means(xyz, voxel_indices, len(voxel_keys))
    rgb = grid.compute_group_means(rgb, voxel_indices, len(voxel_keys))
    voxel_instance_ids = np.empty(len(voxel_keys), np.int16)
    voxel_instance_ids[voxel_indices] = instance_ids

    keep_mask = smooth_and_filter_voxels(rng, voxel_keys, xyz, rgb, smoothing_gain=1 if is_fused else 1.7)
    rgb *= sample_ambient_occlusion(rng, xyz, 5 * voxel_size)[:, None]
    keep_mask &= sample_coverage_mask(rng, xyz, wavelength=0.25 if is_table_top else 0.9)
    if not is_table_top:
        add_drift(rng, xyz)
        is_ceiling_viewed = max(view.look_at[2] for view in views) > room.size[2]
        keep_mask &= sample_height_mask(rng, xyz, is_ceiling_viewed)
        add_ghost_points(room, xyz, voxel_instance_ids, wall_instance_id=len(objects) - 1)
    return Scan(
        xyz=xyz[keep_mask],
        rgb=(rgb[keep_mask].clip(0, 1) * 255).astype(np.uint8),
        instance_ids=voxel_instance_ids[keep_mask],
        objects=[_create_annotation(placed_object) for placed_object in objects],
        table_height=float(objects[0].bounds[1, 2]) if is_table_top else None,
    )


def _create_annotation(placed_object: PlacedObject) -> SceneObject:
    return SceneObject(
        category=placed_object.category,
        colour=placed_object.shape.material.colour_name,
        adjectives=placed_object.shape.adjectives,
        heading=placed_object.yaw + np.pi / 2,
    )
