"""Collision-free placement by rejection sampling.

A `place_*` function returns the objects that it added, in the room's frame; the list is empty if every attempt failed.
The first `required_count` objects of a group must fit, and the others are dropped if they do not.
"""

from collections.abc import Callable

import numpy as np

from vg3d_ros.simulation.placed_object import ObjectGroup, PlacedObject, Pose
from vg3d_ros.simulation.room import Room
from vg3d_ros.simulation.shape import Interval, compute_overlap_extents

_MAX_GROUP_ATTEMPTS = 14
_MAX_SURFACE_ATTEMPTS = 5
_MAX_OPENING_ATTEMPTS = 10
_MAX_FITTED_GAP_M = 0.02  # furniture this close to the wall is fitted, and prefers the corners
_CORNER_MARGIN_M = 0.03
_MAX_FREELY_ROTATED_SIZE_M = 0.4
_MIN_SUPPORTED_FRACTION = 0.85  # of an object's width and depth
_MAX_OVERLAP_FRACTION = 0.1  # of an object's size, on a support surface
_MIN_WALL_LENGTH_BESIDE_OPENING_M = 0.3
_OPENING_CORNER_MARGIN_M = 0.12


def compute_row_offsets(count: int, spacing: float) -> np.ndarray:
    """Returns `count` evenly spaced coordinates, centred on 0."""
    return (np.arange(count) - (count - 1) / 2) * spacing


def place_against_wall(room: Room, group: ObjectGroup, required_count: int = 1, max_gap: float = 0.1) -> ObjectGroup:
    """Places a group whose back is on y = 0, at most `max_gap` metres from a wall. A gap of 0 is for wall mounting."""
    rng = room.rng
    min_x = min(member.bounds[0, 0] for member in group[:required_count])
    max_x = max(member.bounds[1, 0] for member in group[:required_count])
    corner_probability = 0.3 if max_gap > _MAX_FITTED_GAP_M else 0.7

    def sample_pose() -> Pose:
        wall = room.sample_wall()
        x_limits = (_CORNER_MARGIN_M - min_x, wall.length - max_x - _CORNER_MARGIN_M)
        is_in_corner = max_gap > 0 and rng.bernoulli(corner_probability)
        x = rng.choice(x_limits) if is_in_corner else rng.uniform(*x_limits)
        gap = max_gap * rng.random() ** 2
        return Pose(position=wall.transform_points((x, gap, 0)), yaw=wall.yaw)

    return _place_group(room, group, sample_pose, required_count)


def mount_on_wall(room: Room, group: ObjectGroup) -> ObjectGroup:
    return place_against_wall(room, group, max_gap=0)


def place_in_free_space(
    room: Room, group: ObjectGroup, required_count: int = 1, random_yaw_probability: float = 0.2
) -> ObjectGroup:
    """Places a group away from the walls, parallel to one of them unless its yaw is random."""
    rng = room.rng

    def sample_pose() -> Pose:
        if rng.bernoulli(random_yaw_probability):
            yaw = rng.uniform(0, 2 * np.pi)
        else:
            yaw = rng.randrange(4) * np.pi / 2 + rng.gauss(0, 0.03)
        return Pose(position=room.size * (rng.uniform(0.15, 0.85), rng.uniform(0.15, 0.85), 0), yaw=yaw)

    return _place_group(room, group, sample_pose, required_count)


def place_across_corner(room: Room, new_object: PlacedObject) -> ObjectGroup:
    offset = new_object.shape.size[:2].sum() / 8**0.5
    yaw = room.rng.gauss(-np.pi / 4, 0.1)
    return _place_group(room, [new_object.centre_at(offset, offset, yaw)], room.sample_wall)


def place_beside_object(room: Room, new_object: PlacedObject, neighbor: PlacedObject) -> ObjectGroup:
    """Places `new_object` against the front or a side of `neighbor`."""
    rng = room.rng
    min_corner, max_corner = neighbor.shape.bounds
    half_size = new_object.shape.size / 2

    def sample_pose() -> Pose:
        gap = rng.uniform(0.03, 0.1)
        is_in_front = rng.bernoulli(0.3)
        if is_in_front:
            x = rng.uniform(min_corner[0], max_corner[0])
            y = max_corner[1] + half_size[1] + gap
        else:
            x = rng.choice([min_corner[0] - half_size[0] - gap, max_corner[0] + half_size[0] + gap])
            y = min_corner[1] + half_size[1] + rng.choice([0, rng.uniform(0, max_corner[1] - min_corner[1])])
        return Pose(position=neighbor.transform_points((x, y, 0)), yaw=neighbor.yaw)

    return _place_group(room, [new_object.centre_at(0, 0)], sample_pose)


def place_on_support(
    room: Room, new_object: PlacedObject, support: PlacedObject, faces_forward: bool = False
) -> ObjectGroup:
    """Places `new_object` on one of the surfaces of `support`; towards its back if `faces_forward`."""
    rng = room.rng
    size = new_object.shape.size
    if not support.shape.support_surfaces:
        return []
    required_size = size * (_MIN_SUPPORTED_FRACTION, _MIN_SUPPORTED_FRACTION, 1)
    is_aligned = faces_forward or size.max() > _MAX_FREELY_ROTATED_SIZE_M
    for _ in range(_MAX_SURFACE_ATTEMPTS):
        surface = rng.choice(support.shape.support_surfaces)
        free_extent = np.array([np.ptp(surface.x), np.ptp(surface.y), surface.clearance]) - required_size
        if free_extent.min() < 0:
            continue
        x = np.mean(surface.x) + free_extent[0] * rng.uniform(-0.5, 0.5)
        y = np.mean(surface.y) + free_extent[1] * rng.uniform(-0.5, -0.1 if faces_forward else 0.5)
        yaw = rng.gauss(0, 0.12) if is_aligned else rng.uniform(0, 7)
        candidate = new_object.centre_at(x, y, yaw, surface.z).to_parent_frame(support)
        obstacle_bounds = np.array([other.bounds for other in room.objects if other is not support]).reshape(-1, 2, 3)
        collisions = (compute_overlap_extents(obstacle_bounds, candidate.bounds) > _MAX_OVERLAP_FRACTION * size).all(1)
        if not collisions.any():
            return room.add_objects([candidate])
    return []


def cut_wall_opening(
    room: Room, new_object: PlacedObject, width: float, z: Interval, clearance: float
) -> PlacedObject | None:
    """Cuts an opening, fills it with `new_object`, and reserves `clearance` metres in front of it.

    Returns the object in the room's frame, or None if no wall has space.
    """
    rng = room.rng
    for _ in range(_MAX_OPENING_ATTEMPTS):
        wall = room.sample_wall()
        if wall.length < width + _MIN_WALL_LENGTH_BESIDE_OPENING_M:
            continue
        x_limits = (width / 2 + _OPENING_CORNER_MARGIN_M, wall.length - width / 2 - _OPENING_CORNER_MARGIN_M)
        is_in_corner = z[0] == 0 and rng.bernoulli(0.35)
        x = rng.choice(x_limits) if is_in_corner else rng.uniform(*x_limits)
        min_x = x - width / 2
        max_x = x + width / 2
        local_bounds = np.array([(min_x - 0.08, 0.01, z[0] + 0.15), (max_x + 0.08, clearance, z[1])])
        clearance_bounds = wall.transform_bounds(local_bounds)
        if room.is_free(clearance_bounds):
            wall.openings.append(((min_x, max_x), z))
            room.reserve_space(clearance_bounds)
            room.objects.append(new_object.apply_offset(x, 0, z[0]).to_parent_frame(wall))
            return room.objects[-1]
    return None


def _place_group(
    room: Room, group: ObjectGroup, sample_pose: Callable[[], Pose], required_count: int = 1
) -> ObjectGroup:
    for _ in range(_MAX_GROUP_ATTEMPTS):
        pose = sample_pose()
        if all(room.is_free(member.to_parent_frame(pose).bounds) for member in group[:required_count]):
            return room.add_collision_free_objects([member.to_parent_frame(pose) for member in group])
    return []
