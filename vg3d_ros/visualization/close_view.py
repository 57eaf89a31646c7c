"""The close view in a figure: one answer and its surroundings, at the cloud's full resolution."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.boxes import BOX_EDGES, compute_bounds, compute_box_corners, find_points_inside
from vg3d_ros.result import Box
from vg3d_ros.visualization.selection import compute_point_colors

WIDTH_INCHES = 3.0
_CAMERA_TILT_RADIANS = np.radians(55)  # from straight down
_CAMERA_YAW_OFFSET_RADIANS = np.radians(20)  # shows two sides of an object that faces the room's centre
_VIEW_RADIUS_FACTOR = 0.7  # times the box's diagonal
_MIN_VIEW_RADIUS_METRES = 0.15
_MAX_POINT_COUNT = 100_000
_SPACING_SAMPLE_COUNT = 500
_MARKER_SPACING_FACTOR = 2.4
_MARKER_DIAMETER_RANGE_POINTS = (1.0, 12.0)
_POINTS_PER_INCH = 72
_MAX_TARGET_DISTANCE_METRES = 1e-4
_TINT_OPACITY = 0.45
_BACKGROUND_COLOR = "#dde3ea"  # a white object must show against it


def draw_close_view(
    axes: Axes, points: Points, box: Box, target_xyz: np.ndarray, center: np.ndarray, color: str
) -> None:
    """Looks at `box` from the side of the cloud's `center`, so that no outer wall hides it. z must be up."""
    radius = max(_VIEW_RADIUS_FACTOR * float(np.linalg.norm(box.size)), _MIN_VIEW_RADIUS_METRES)
    corners = compute_box_corners(box)
    bounds = box.center + np.array([[-radius], [radius]])
    bounds[1, 2] = corners[:, 2].max() + radius / 10  # what is higher could hide the object
    indices = find_points_inside(points.xyz, bounds)
    nearby = points.select_indices(indices[:: len(indices) // _MAX_POINT_COUNT + 1])

    dx, dy, _ = box.center - center
    yaw = np.arctan2(dx, dy) - _CAMERA_YAW_OFFSET_RADIANS
    rotation = Rotation.from_euler("zx", (yaw, -_CAMERA_TILT_RADIANS))
    if len(nearby.xyz) > 1:
        colors = compute_point_colors(nearby, compute_bounds(nearby.xyz))
        distances = KDTree(target_xyz).query(nearby.xyz, distance_upper_bound=_MAX_TARGET_DISTANCE_METRES)[0]
        colors += _TINT_OPACITY * np.isfinite(distances)[:, None] * (to_rgb(color) - colors)
        camera_xyz = rotation.apply(nearby.xyz - box.center)
        order = np.argsort(camera_xyz[:, 2])
        marker_size = _compute_marker_diameter(nearby.xyz, radius) ** 2
        axes.scatter(camera_xyz[order, 0], camera_xyz[order, 1], c=colors[order], s=marker_size, linewidths=0)
    edges = rotation.apply(corners - box.center)[BOX_EDGES, :2]
    axes.add_collection(LineCollection(edges.tolist(), colors=color, linewidths=1.2))
    axes.set(xlim=(-radius, radius), ylim=(-radius, radius), xticks=[], yticks=[], aspect="equal")
    axes.set_facecolor(_BACKGROUND_COLOR)
    axes.set_xlabel(" x ".join(f"{length:.2f}" for length in box.size) + " m")


def _compute_marker_diameter(xyz: np.ndarray, view_radius: float) -> float:
    """Returns the diameter, in typographic points, at which the markers of a surface overlap."""
    spacing = np.median(KDTree(xyz).query(xyz[:: len(xyz) // _SPACING_SAMPLE_COUNT + 1], [2])[0])
    diameter = _MARKER_SPACING_FACTOR * spacing * WIDTH_INCHES * _POINTS_PER_INCH / (2 * view_radius)
    return float(np.clip(diameter, *_MARKER_DIAMETER_RANGE_POINTS))
