"""Chooses where a robot should stand to face an object."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from vg3d_ros.approach.occupancy import CELL_SIZE, MIN_OBSTACLE_POINTS, OccupancyGrid, OccupancyMap
from vg3d_ros.approach.visibility import find_first_visible
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform, project_ahead_and_left
from vg3d_ros.preprocessing.coarse_grid import COARSE_VOXEL_SIZE
from vg3d_ros.result import ApproachPose, Box, Candidate, Vector, check_vector

# Lengths are metres.
MAX_LENGTH = 10.0  # of `robot_radius`, `standoff_distance` and `robot_height`
CELL_RADIUS = CELL_SIZE / np.sqrt(2)  # a point can be this far from the centre of its cell
NOISE_NEIGHBORHOOD_CELLS = 5  # the width of the square in which obstacle points are counted
PATH_SEARCH_DISTANCE = 2.0  # beyond `standoff_distance`
MAX_START_DISTANCE = 0.5  # from free space; a start that is further away does not select a component
MAX_START_HEIGHT = 2.0  # above the floor; a higher start is on another storey
MIN_OPEN_AREA = 1.0  # square metres in which the robot's centre can move
MAX_FLOOR_HEIGHT_DIFFERENCE = 0.12  # between the pose and the floor under the object
PREFERRED_MARGIN = 0.15  # of clearance beyond `robot_radius`
MARGIN_WEIGHT = 4.0  # relative to the distance from the object's centre, as is START_WEIGHT
START_WEIGHT = 0.9  # below 1, so that the pose is not drawn away from the object
MAX_IGNORED_TILT_DEGREES = 2.0
MAX_OBJECT_SAMPLE_COUNT = 128


@dataclass(frozen=True)
class Robot:
    """An upright cylinder, whose axis must come within `standoff_distance` of the object."""

    radius: float
    height: float
    standoff_distance: float

    def __post_init__(self) -> None:
        lengths = {
            "robot_radius": self.radius,
            "robot_height": self.height,
            "standoff_distance": self.standoff_distance,
        }
        for name, length in lengths.items():
            if not 0 < length <= MAX_LENGTH:
                raise InputError(f"{name} must be above 0 and at most {MAX_LENGTH:.0f} metres, not {length}")


def find_approach_pose(
    occupancy: OccupancyMap, xyz: np.ndarray, candidate: Candidate, robot: Robot, start: Vector | None
) -> ApproachPose | None:
    """The arguments and the result are in the caller's frame. `candidate.indices` are rows of `xyz`."""
    if not isinstance(candidate, Candidate) or candidate.indices.max(initial=0) >= len(xyz):
        raise InputError("candidate must be a Candidate of this scene; ground_object returns one for an earlier id")
    box = candidate.box
    if start is not None:
        check_vector("start", start)
    center = occupancy.transform.apply(box.center)
    box_radius = float(np.hypot(*box.size[:2])) / 2
    local_floor = occupancy.find_local_floor(center, box_radius + 2 * COARSE_VOXEL_SIZE)
    if local_floor is None:
        return None
    storey_height, floor_offset = local_floor
    half_width = box_radius + robot.standoff_distance + robot.radius + PATH_SEARCH_DISTANCE
    grid = occupancy.extract_window(center[:2] + np.array([[-half_width], [half_width]]), storey_height)
    if grid is None:
        return None

    # The grid's frame has its origin at the corner of cell (0, 0), on the floor under the object.
    grid_origin = np.array([*grid.origin * CELL_SIZE, storey_height + floor_offset])
    to_grid = RigidTransform(translation=-grid_origin) @ occupancy.transform
    center = to_grid.apply(box.center)
    x_axis = _normalize_vector((to_grid.rotation @ box.rotation)[:2, 0])
    local_start = None if start is None else to_grid.apply(np.asarray(start, float))

    clearances = _compute_clearances(grid, robot.height)
    is_reachable = _find_reachable_cells(grid.is_near_floor & (clearances >= robot.radius), local_start)
    is_supported = _compute_distances(~grid.is_floor) >= robot.radius
    is_same_level = np.abs(grid.floor_heights - floor_offset) <= MAX_FLOOR_HEIGHT_DIFFERENCE
    cells = np.argwhere(is_reachable & is_supported & is_same_level)
    positions = (cells + 0.5) * CELL_SIZE
    box_distances = _compute_box_distances(positions - center[:2], box.size, x_axis)
    margins = np.minimum(clearances[tuple(cells.T)] - CELL_RADIUS, box_distances) - robot.radius

    costs = np.linalg.norm(positions - center[:2], axis=1) + MARGIN_WEIGHT * (PREFERRED_MARGIN - margins).clip(0)
    if local_start is not None:
        costs += START_WEIGHT * np.linalg.norm(positions - local_start[:2], axis=1)
    indices = np.flatnonzero((margins >= 0) & (box_distances <= robot.standoff_distance))
    if len(candidate.indices):  # the corner of a box can be far from every point
        object_xyz = to_grid.apply(xyz[candidate.indices[:: len(candidate.indices) // MAX_OBJECT_SAMPLE_COUNT + 1]])
        indices = indices[cdist(positions[indices], object_xyz[:, :2]).min(1) <= robot.standoff_distance]
    indices = indices[np.argsort(costs[indices], kind="stable")]
    rank = find_first_visible(positions[indices], grid.layer_masks, center, box.size.astype(float), x_axis)
    if rank < 0:
        return None
    index = indices[rank]
    height = grid.floor_heights[tuple(cells[index])] - floor_offset
    position = to_grid.inverse.apply(np.array([*positions[index], height]))
    return ApproachPose(position, _compute_orientation(position, box, up=to_grid.rotation[2]))


def _compute_clearances(grid: OccupancyGrid, robot_height: float) -> np.ndarray:
    """Returns the distance from each cell to the nearest cell with a step, or an obstacle below `robot_height`."""
    point_counts = np.zeros(grid.is_floor.shape, np.float32)
    for inverse_heights in np.moveaxis(grid.inverse_obstacle_heights, 2, 0):
        point_counts += inverse_heights >= 1 / robot_height
    nearby_counts = ndimage.uniform_filter(point_counts, NOISE_NEIGHBORHOOD_CELLS) * NOISE_NEIGHBORHOOD_CELLS**2
    is_obstacle = (point_counts > 0) & (nearby_counts.round() >= MIN_OBSTACLE_POINTS)
    return _compute_distances(is_obstacle | grid.is_step)


def _compute_distances(is_target: np.ndarray) -> np.ndarray:
    """Returns the distance in metres from each cell to the nearest target cell, or infinity."""
    if not is_target.any():
        return np.full(is_target.shape, np.inf)
    return ndimage.distance_transform_edt(~is_target) * CELL_SIZE


def _find_reachable_cells(is_free: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """Returns the connected components of `is_free` that the robot can be in, or can enter from beyond the grid."""
    labels, label_count = ndimage.label(is_free)
    border_labels = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    is_open = np.bincount(border_labels, minlength=label_count + 1) > 0
    start_label = 0 if start is None else _find_start_label(labels, start)
    if start_label:
        is_reachable = is_open & is_open[start_label]
        is_reachable[start_label] = True
    else:
        areas = np.bincount(labels[is_free], minlength=label_count + 1) * CELL_SIZE**2
        is_reachable = is_open | (areas >= np.minimum(MIN_OPEN_AREA, areas.max()))
    return is_reachable[labels] & is_free


def _find_start_label(labels: np.ndarray, start: np.ndarray) -> int:
    """Returns the label of the free cell nearest to `start`, or 0 if none is within MAX_START_DISTANCE."""
    cells = np.argwhere(labels)
    distances = np.linalg.norm((cells + 0.5) * CELL_SIZE - start[:2], axis=1)
    if abs(start[2]) > MAX_START_HEIGHT or not (distances <= MAX_START_DISTANCE).any():
        return 0
    return int(labels[tuple(cells[distances.argmin()])])


def _compute_box_distances(offsets: np.ndarray, size: np.ndarray, x_axis: np.ndarray) -> np.ndarray:
    """Returns the distances to the box's footprint, for (N, 2) `offsets` from its centre."""
    local_offsets = np.column_stack(project_ahead_and_left(offsets, x_axis))
    return np.linalg.norm((np.abs(local_offsets) - size[:2] / 2).clip(0), axis=1)


def _compute_orientation(position: np.ndarray, box: Box, up: np.ndarray) -> np.ndarray:
    """Returns the quaternion with z along `up` and x towards the box. In a level map it is a pure yaw."""
    if box.up_rotation[2] @ up > np.cos(np.radians(MAX_IGNORED_TILT_DEGREES)):
        up = box.up_rotation[2]
    left = _normalize_vector(np.cross(up, box.center - position))
    return Rotation.from_matrix(np.column_stack([np.cross(left, up), left, up])).as_quat()


def _normalize_vector(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
