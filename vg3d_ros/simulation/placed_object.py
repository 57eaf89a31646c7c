"""Objects and walls, with their poses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vg3d_ros.geometry.boxes import compute_corners
from vg3d_ros.simulation.shape import Interval, Shape, build_yaw_matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class Pose:
    """The origin (metres) and yaw (radians) of a local frame in its parent frame."""

    position: Sequence[float] | np.ndarray = (0.0, 0.0, 0.0)
    yaw: float = 0.0

    def transform_points(self, points: Sequence[float] | np.ndarray) -> np.ndarray:
        """Maps (..., 3) points from the local frame to the parent frame."""
        return np.asarray(points) @ build_yaw_matrix(self.yaw) + self.position


@dataclass(frozen=True, eq=False)
class PlacedObject(Pose):
    """A shape with a pose. It faces +y at yaw 0. The methods return a copy that shares the shape."""

    category: str
    shape: Shape

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3), in the parent frame."""
        points = self.transform_points(compute_corners(self.shape.bounds))
        return np.array([points.min(0), points.max(0)])

    def to_parent_frame(self, frame: Pose) -> PlacedObject:
        """Converts a pose that is relative to `frame` into the parent frame of `frame`."""
        return replace(self, position=frame.transform_points(self.position), yaw=self.yaw + frame.yaw)

    def apply_offset(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> PlacedObject:
        return replace(self, position=np.add(self.position, (x, y, z)), yaw=self.yaw + yaw)

    def centre_at(self, x: float, y: float, yaw: float = 0, z: float = 0) -> PlacedObject:
        """Puts the centre of the footprint at (x, y)."""
        footprint_centre = self.shape.bounds.mean(0) * (1, 1, 0)
        return replace(self, position=(x, y, z) - footprint_centre @ build_yaw_matrix(yaw), yaw=yaw)

    def align_back(self, x: float = 0, z: float = 0) -> PlacedObject:
        """Puts the back face on the plane y = 0, centred on `x`."""
        return self.centre_at(x, self.shape.size[1] / 2, z=z)


ObjectGroup = list[PlacedObject]


@dataclass(frozen=True, eq=False)
class Wall(Pose):
    """Runs from its origin along its local +x, with the room on its +y side."""

    length: float
    openings: list[tuple[Interval, Interval]] = field(default_factory=list)  # x and z intervals
    protrusions: list[tuple[Interval, Interval]] = field(default_factory=list)  # x and y intervals; full height

    def transform_bounds(self, bounds: np.ndarray) -> np.ndarray:
        """Maps (2, 3) bounds to the room's frame, in which every wall is axis-aligned."""
        return np.sort(self.transform_points(bounds), axis=0)
