"""A viewpoint on the floor plan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vg3d_ros.geometry.transforms import project_ahead_and_left
from vg3d_ros.result import Viewpoint

VIEW_FEATURE_COUNT = 9
MIN_HORIZONTAL_RATIO = 0.05  # a direction that is nearer to vertical says nothing about left and right


@dataclass(frozen=True)
class PlanarViewpoint:
    """Either part may be unknown."""

    position: Tensor | None  # (2,)
    forward: Tensor | None  # (2,) of unit length

    @staticmethod
    def from_viewpoint(viewpoint: Viewpoint | None, device: torch.device) -> PlanarViewpoint:
        if viewpoint is None:
            return PlanarViewpoint(None, None)
        position = torch.tensor(np.asarray(viewpoint.position)[:2], dtype=torch.float32, device=device)
        forward = np.asarray((0, 0, 1) if viewpoint.forward is None else viewpoint.forward, float)
        horizontal_length = np.hypot(*forward[:2])
        has_heading = horizontal_length > MIN_HORIZONTAL_RATIO * abs(forward[2])
        return PlanarViewpoint(position, position.new_tensor(forward[:2] / horizontal_length) if has_heading else None)

    def to_arrays(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        position, forward = (None if part is None else part.cpu().numpy() for part in (self.position, self.forward))
        return position, forward

    def compute_features(self, xy: Tensor) -> Tensor:
        """Returns (N, VIEW_FEATURE_COUNT) distance and bearing features, which are zero where unknown."""
        features = xy.new_zeros(len(xy), VIEW_FEATURE_COUNT)
        if self.position is None:
            return features
        distances = (xy - self.position).norm(dim=1, keepdim=True) + 0.05
        ones = torch.ones_like(distances)
        features[:, :3] = torch.cat([ones, distances.log(), distances.clamp(max=12) / 3], 1)
        if self.forward is not None:
            offsets = torch.stack(project_ahead_and_left(xy - self.position, self.forward), -1)
            bearings = [offsets / distances, (offsets / 3).tanh() * 2, (4 * offsets[:, 1:]).tanh()]
            features[:, 3:] = torch.cat([ones, *bearings], 1)
        return features
