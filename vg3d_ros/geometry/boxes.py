"""Boxes around points. `bounds` are (..., 2, 3): the minimum and the maximum corner."""

import numpy as np
from scipy.spatial import ConvexHull

from vg3d_ros.geometry.grid import list_cube_offsets
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.jit import compile_kernel
from vg3d_ros.result import Box

UNIT_CORNERS = list_cube_offsets((0, 1))
BOX_EDGES = np.argwhere(np.triu(np.abs(UNIT_CORNERS[:, None] - UNIT_CORNERS).sum(2) == 1))  # pairs of corner indices
CANDIDATE_YAWS = np.radians(sorted(range(-45, 45), key=abs))
CANDIDATE_X_AXES = np.array([np.cos(CANDIDATE_YAWS), np.sin(CANDIDATE_YAWS)])
CANDIDATE_Y_AXES = np.array([-np.sin(CANDIDATE_YAWS), np.cos(CANDIDATE_YAWS)])


def compute_corners(bounds: np.ndarray) -> np.ndarray:
    return bounds[UNIT_CORNERS, [0, 1, 2]]


def compute_box_corners(box: Box) -> np.ndarray:
    return RigidTransform(box.rotation, box.center).apply((UNIT_CORNERS - 0.5) * box.size)


@compile_kernel()
def compute_group_bounds(xyz: np.ndarray, group_indices: np.ndarray, group_count: int) -> np.ndarray:
    """Returns the bounds of each group's points. Group -1 is ignored, and an empty group gets zeros."""
    bounds = np.zeros((group_count, 2, 3), xyz.dtype)
    has_points = np.zeros(group_count, np.bool_)
    for index, group in enumerate(group_indices):
        if group >= 0:
            for axis in range(3):
                value = xyz[index, axis]
                bounds[group, 0, axis] = min(bounds[group, 0, axis], value) if has_points[group] else value
                bounds[group, 1, axis] = max(bounds[group, 1, axis], value) if has_points[group] else value
            has_points[group] = True
    return bounds


def compute_bounds(xyz: np.ndarray) -> np.ndarray:
    return compute_group_bounds(xyz, np.zeros(len(xyz), np.int64), 1)[0].astype(np.float64)


@compile_kernel()
def find_points_inside(xyz: np.ndarray, bounds: np.ndarray, search_indices: np.ndarray | None = None) -> np.ndarray:
    """Returns the indices of the points in the bounds, among `search_indices` if given."""
    indices = np.empty(len(xyz) if search_indices is None else len(search_indices), np.int64)
    count = 0
    for position in range(len(indices)):
        index = position if search_indices is None else search_indices[position]
        is_inside = True
        for axis in range(3):
            is_inside &= (bounds[0, axis] <= xyz[index, axis]) & (xyz[index, axis] <= bounds[1, axis])
        indices[count] = index
        count += is_inside
    return indices[:count].copy()


def find_points_around(xyz: np.ndarray, bounds: np.ndarray, radius: float, excluded_indices: np.ndarray) -> np.ndarray:
    """Returns the indices of the points within `radius` of the bounds."""
    indices = find_points_inside(xyz, bounds + np.array([[-radius], [radius]]))
    nearby_xyz = xyz.take(indices, 0)
    offsets = nearby_xyz - nearby_xyz.clip(*bounds.astype(xyz.dtype))
    is_selected = np.zeros(len(xyz), bool)
    is_selected[indices] = np.einsum("ij,ij->i", offsets, offsets) <= radius**2
    is_selected[excluded_indices] = False
    return np.flatnonzero(is_selected)


def fit_upright_box(xyz: np.ndarray, up_rotation: np.ndarray) -> Box:
    """Returns the box of minimum footprint, to the degree, that is upright after the (3, 3) `up_rotation`."""
    local_xyz = (xyz - xyz[0].astype(np.float64)) @ up_rotation.T
    outline = local_xyz[:, :2]
    if len(outline) > 3 and outline.any():
        outline = outline[ConvexHull(outline, qhull_options="QJ").vertices]
    projections = np.stack([outline @ CANDIDATE_X_AXES, outline @ CANDIDATE_Y_AXES])
    low = projections.min(1)
    high = projections.max(1)
    best_index = (high - low + 0.01).prod(0).argmin()  # the padding gives a line a footprint
    heights = local_xyz[:, 2]
    bounds = np.array([[*low[:, best_index], heights.min()], [*high[:, best_index], heights.max()]])
    yaw = float(CANDIDATE_YAWS[best_index])
    center = xyz[0] + RigidTransform.from_yaw(yaw).apply(bounds.mean(0)) @ up_rotation
    return Box(center, bounds[1] - bounds[0], yaw, up_rotation)
