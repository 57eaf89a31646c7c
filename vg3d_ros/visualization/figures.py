"""Figures of results: an oblique view of the room for each sentence, with its objects highlighted, and a close view."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.boxes import BOX_EDGES, compute_box_corners
from vg3d_ros.result import Box, Candidate, Result, Status
from vg3d_ros.visualization import close_view
from vg3d_ros.visualization.labels import format_candidate_labels, format_failed_constraints
from vg3d_ros.visualization.selection import (
    collect_point_indices,
    compute_point_colors,
    select_displayed_candidates,
    subsample_finite_indices,
)

if TYPE_CHECKING:
    from vg3d_ros.scene import Scene

_CAMERA_ROTATION = Rotation.from_euler("zx", (-20, -42), degrees=True)
_STATUS_COLORS = {"found": "#e6007e", "ambiguous": "#f08c00", "uncertain": "#1c7ed6"}
_DEFAULT_COLOR = "#555555"
_MAX_POINT_COUNT = 150_000
_MAX_PANEL_COUNT = 12
_MAX_COLUMN_COUNT = 2
_OVERVIEW_WIDTH_INCHES = 6.0
_PANEL_HEIGHT_INCHES = 5.0
_BOUNDS_PERCENTILES = (0.5, 99.5)
_OUTLIER_MARGIN_METRES = 0.5

# In a cloud of at least this height, the ceiling and the two walls nearest to the camera are hidden.
_MIN_ROOM_HEIGHT_METRES = 1.8
_FRONT_WALL_DEPTH_METRES = 0.25
_SIDE_WALL_DEPTH_METRES = 0.15
_CEILING_DEPTH_METRES = 0.15
_MAX_NEAR_WALL_HEIGHT_METRES = 0.5
_MAX_VISIBLE_HEIGHT_METRES = 2.2


@dataclass(frozen=True)
class Panel:
    sentence: str
    status: str
    boxes: Sequence[Box]
    target_xyz: np.ndarray  # (M, 3) points to highlight
    box_labels: Sequence[str] = ()  # one for each box, or none
    failed_constraints: Sequence[str] = ()
    is_answer: bool = True  # false for a listing, whose first box is arbitrary

    @property
    def shows_close_view(self) -> bool:
        return self.is_answer and len(self.boxes) > 0

    @property
    def color(self) -> str:
        return _STATUS_COLORS.get(self.status, _DEFAULT_COLOR)


def draw_results(path: Path, scene: Scene, rgb: np.ndarray | None, results: Sequence[tuple[str, Result]]) -> None:
    """Draws one panel for each (sentence, result), or one of every object if there is none."""
    with np.errstate(invalid="ignore"):
        xyz = scene.xyz @ scene.up_rotation.T

    def create_upright_boxes(candidates: Sequence[Candidate]) -> list[Box]:
        boxes = [candidate.box for candidate in candidates]
        return [Box(scene.up_rotation @ box.center, box.size, box.yaw) for box in boxes]

    panels = []
    for sentence, result in results:
        boxes = create_upright_boxes(select_displayed_candidates(result))
        target_xyz = xyz[collect_point_indices(result.answers)] if result.status == Status.FOUND else xyz[:0]
        box_labels = format_candidate_labels(result)
        panels.append(Panel(sentence, result.status, boxes, target_xyz, box_labels, format_failed_constraints(result)))
    if not panels:
        panels.append(
            Panel("every object", Status.FOUND, create_upright_boxes(scene.objects), xyz[:0], is_answer=False)
        )
    draw_panels(path, Points(xyz, rgb), panels)


def draw_panels(path: Path, points: Points, panels: Sequence[Panel]) -> None:
    """`points` must have z up. Only the first `_MAX_PANEL_COUNT` panels are drawn."""
    panels = panels[:_MAX_PANEL_COUNT]
    overview = points.select_indices(subsample_finite_indices(points.xyz, _MAX_POINT_COUNT))
    bounds = np.percentile(overview.xyz, _BOUNDS_PERCENTILES, axis=0)
    overview = overview.select_indices(_find_visible_indices(overview.xyz, bounds))
    center = bounds.mean(0)
    camera_xyz = _CAMERA_ROTATION.apply(overview.xyz - center)
    depth_order = np.argsort(camera_xyz[:, 2])
    x, y, _ = camera_xyz[depth_order].T
    colors = compute_point_colors(overview, bounds)[depth_order]
    marker_size = float(np.clip(450_000 / len(camera_xyz), 3, 25))

    column_count = min(len(panels), _MAX_COLUMN_COUNT)
    row_count = math.ceil(len(panels) / column_count)
    widths = [_OVERVIEW_WIDTH_INCHES]
    if any(panel.shows_close_view for panel in panels):
        widths.append(close_view.WIDTH_INCHES)
    figure = Figure(figsize=(sum(widths) * column_count, _PANEL_HEIGHT_INCHES * row_count), layout="constrained")
    cells = figure.add_gridspec(row_count, len(widths) * column_count, width_ratios=widths * column_count)
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(cells[len(widths) * index], aspect="equal")
        axes.scatter(x, y, c=colors, s=marker_size, linewidths=0)
        _draw_annotations(axes, panel, center, marker_size)
        if panel.shows_close_view:
            axes = figure.add_subplot(cells[len(widths) * index + 1])
            close_view.draw_close_view(axes, points, panel.boxes[0], panel.target_xyz, center, panel.color)
            axes.set_title(panel.box_labels[0] if panel.box_labels else "", color=panel.color, parse_math=False)
    figure.savefig(path, dpi=110)


def _find_visible_indices(xyz: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    low, high = bounds
    is_visible = ((xyz > low - _OUTLIER_MARGIN_METRES) & (xyz < high + _OUTLIER_MARGIN_METRES)).all(1)
    room_height = high[2] - low[2]
    if room_height > _MIN_ROOM_HEIGHT_METRES:
        is_front_wall = xyz[:, 1] < low[1] + _FRONT_WALL_DEPTH_METRES
        is_side_wall = xyz[:, 0] > high[0] - _SIDE_WALL_DEPTH_METRES
        max_height = min(_MAX_VISIBLE_HEIGHT_METRES, room_height - _CEILING_DEPTH_METRES)
        max_heights = np.where(is_front_wall | is_side_wall, _MAX_NEAR_WALL_HEIGHT_METRES, max_height)
        is_visible &= xyz[:, 2] < low[2] + max_heights
    return np.flatnonzero(is_visible)


def _draw_annotations(axes: Axes, panel: Panel, center: np.ndarray, marker_size: float) -> None:
    color = panel.color
    if len(panel.target_xyz):
        x, y, _ = _CAMERA_ROTATION.apply(panel.target_xyz - center).T
        axes.scatter(x, y, color=color, s=marker_size / 2, linewidths=0, alpha=0.6)
    for box in panel.boxes:
        corners = _CAMERA_ROTATION.apply(compute_box_corners(box) - center)
        axes.add_collection(LineCollection(corners[BOX_EDGES, :2].tolist(), colors=color, linewidths=1.6))
    label_background = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    for box, label in zip(panel.boxes, panel.box_labels, strict=False):
        corners = _CAMERA_ROTATION.apply(compute_box_corners(box) - center)
        label_x = corners[:, 0].mean()
        label_y = corners[:, 1].max()
        axes.text(
            label_x, label_y, label, color=color, ha="center", va="bottom", bbox=label_background, parse_math=False
        )
    caption = textwrap.fill(textwrap.shorten("; ".join(panel.failed_constraints), 200), 70)
    axes.text(0.5, 0, caption, transform=axes.transAxes, ha="center", va="top", parse_math=False)
    title = textwrap.fill(textwrap.shorten(panel.sentence, 100), 50)
    axes.set_title(f"“{title}”\n{panel.status.replace('_', ' ')}", color=color, fontsize=14, parse_math=False)
    axes.set_axis_off()
