"""Instances as the relation scorer sees them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

SIZE_PADDING = 0.02  # metres; keeps the logarithm of a flat instance's size finite


@dataclass(frozen=True)
class InstanceSet:
    """In the map frame."""

    class_probabilities: Tensor  # (I, C)
    bounds: Tensor  # (I, 2, 3)
    colors: Tensor  # (I, 4): red, green and blue from 0 to 1, and whether they are known
    confidences: Tensor  # (I,)
    room_bounds: Tensor  # (I, 2, 3) of the room around each

    @staticmethod
    def from_arrays(
        class_probabilities: np.ndarray,
        bounds: np.ndarray,
        rgb: np.ndarray | None,
        confidences: np.ndarray,
        room_bounds: np.ndarray,
        like: Tensor,
    ) -> InstanceSet:
        """`room_bounds` is (2, 3). The tensors get the dtype and device of `like`."""
        colors = np.zeros((len(bounds), 4)) if rgb is None else np.column_stack([rgb, np.ones(len(rgb))])
        return InstanceSet(
            class_probabilities=like.new_tensor(class_probabilities),
            bounds=like.new_tensor(bounds),
            colors=like.new_tensor(colors),
            confidences=like.new_tensor(confidences),
            room_bounds=like.new_tensor(room_bounds).expand(len(bounds), 2, 3),
        )

    @staticmethod
    def concatenate_sets(parts: Sequence[InstanceSet]) -> InstanceSet:
        names = [field.name for field in fields(InstanceSet)]
        return InstanceSet(**{name: torch.cat([getattr(part, name) for part in parts]) for name in names})

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, indices: Tensor) -> InstanceSet:
        return InstanceSet(**{field.name: getattr(self, field.name)[indices] for field in fields(self)})

    @property
    def centers(self) -> Tensor:
        return self.bounds.mean(1)

    @property
    def floor_heights(self) -> Tensor:
        return self.room_bounds[:, 0, 2]

    @property
    def sizes(self) -> Tensor:
        return self.bounds[:, 1] - self.bounds[:, 0] + SIZE_PADDING

    @property
    def has_color(self) -> bool:
        return bool(self.colors[:, 3].any())

    @property
    def wall_distances(self) -> Tensor:
        """(I, 4) to the room's minimum x, minimum y, maximum x and maximum y."""
        to_minimum = self.bounds[:, 0, :2] - self.room_bounds[:, 0, :2]
        to_maximum = self.room_bounds[:, 1, :2] - self.bounds[:, 1, :2]
        return torch.cat([to_minimum, to_maximum], 1).clamp(min=0)

    def predict_classes(self, background_class_count: int) -> np.ndarray:
        """Returns each instance's likeliest class that is not background."""
        return self.class_probabilities[:, background_class_count:].argmax(1).cpu().numpy() + background_class_count
