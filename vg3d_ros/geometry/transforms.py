"""Rigid transforms."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vg3d_ros.jit import compile_kernel


@dataclass(frozen=True, eq=False)
class RigidTransform:
    """Maps p to rotation @ p + translation, in float64."""

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    translation: np.ndarray = field(default_factory=lambda: np.zeros(3))

    @staticmethod
    def from_yaw(yaw: float) -> RigidTransform:
        cos = np.cos(yaw)
        sin = np.sin(yaw)
        return RigidTransform(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))

    def __matmul__(self, first: RigidTransform) -> RigidTransform:
        return RigidTransform(self.rotation @ first.rotation, self.apply(first.translation))

    @property
    def is_identity(self) -> bool:
        return not (self.translation.any() or (self.rotation - np.eye(3)).any())

    @property
    def inverse(self) -> RigidTransform:
        return RigidTransform(self.rotation.T, -self.translation @ self.rotation)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.translation

    def apply_as_float32(self, points: np.ndarray) -> np.ndarray:
        """For many (N, 3) points that end up near the origin. It makes no float64 copy."""
        return _transform_to_float32(points, np.ascontiguousarray(self.rotation), self.translation)


def project_ahead_and_left(offsets: Any, forward: Any) -> tuple[Any, Any]:
    """Returns the components of (..., 2) `offsets` along the unit `forward` and to its left, for arrays or tensors."""
    ahead = (offsets * forward).sum(-1)
    left = offsets[..., 1] * forward[..., 0] - offsets[..., 0] * forward[..., 1]
    return ahead, left


@compile_kernel()
def _transform_to_float32(points: np.ndarray, rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    output = np.empty((len(points), 3), np.float32)
    for index in range(len(points)):
        x = points[index, 0]
        y = points[index, 1]
        z = points[index, 2]
        for axis in range(3):
            rotated = rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2] * z
            output[index, axis] = rotated + translation[axis]
    return output
