"""Objects as arrays, and how similar two of them are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from vg3d_ros.geometry.transforms import RigidTransform

SIZE_PADDING = 0.1  # metres added to each size; flat and small objects would otherwise rarely overlap
MIN_RELIABLE_CONFIDENCE = 0.4
GRAY_OFFSET = 0.1  # keeps the chromaticity of black finite
BRIGHTNESS_WEIGHT = 0.4  # relative to chromaticity, because exposure changes between maps
SIZE_TOLERANCE = 0.4  # standard deviation of the logarithm of a size
COLOR_TOLERANCE = 0.3  # standard deviation of `compute_color_distance`


@dataclass(frozen=True, eq=False)
class ObjectSet:
    """Axis-aligned boxes in a frame whose z is up. The leading dimensions of two sets broadcast."""

    centers: np.ndarray  # (N, 3)
    sizes: np.ndarray  # (N, 3)
    class_probabilities: np.ndarray  # (N, C)
    colors: np.ndarray  # (N, 3) RGB from 0 to 1; NaN if unknown
    confidences: np.ndarray  # (N,)

    @staticmethod
    def concatenate_sets(parts: Sequence[ObjectSet]) -> ObjectSet:
        names = [field.name for field in fields(ObjectSet)]
        return ObjectSet(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})

    def __len__(self) -> int:
        return len(self.centers)

    def __getitem__(self, indices: np.ndarray) -> ObjectSet:
        return ObjectSet(**{field.name: getattr(self, field.name)[indices] for field in fields(self)})

    @property
    def bounds(self) -> np.ndarray:
        return np.stack([self.centers - self.sizes / 2, self.centers + self.sizes / 2], -2)

    @property
    def padded_bounds(self) -> np.ndarray:
        return self.bounds + np.array([[-SIZE_PADDING / 2], [SIZE_PADDING / 2]])

    @property
    def sorted_sizes(self) -> np.ndarray:
        """Length, width and height, which do not change under a rotation by 90 degrees."""
        footprints = self.sizes[..., :2]
        return np.stack([footprints.max(-1), footprints.min(-1), self.sizes[..., 2]], -1)

    @property
    def is_reliable(self) -> np.ndarray:
        return self.confidences >= MIN_RELIABLE_CONFIDENCE

    def apply_transform(self, transform: RigidTransform) -> ObjectSet:
        """Sizes are mixed by their squares, so repeated rotations do not inflate the boxes."""
        sizes = np.sqrt(self.sizes**2 @ transform.rotation.T**2)
        return replace(self, centers=transform.apply(self.centers), sizes=sizes)


def compute_class_similarity(first: ObjectSet, second: ObjectSet) -> np.ndarray:
    """Returns the Bhattacharyya coefficient of the class probabilities."""
    return np.einsum("...c,...c->...", np.sqrt(first.class_probabilities), np.sqrt(second.class_probabilities))


def compute_color_distance(first: ObjectSet, second: ObjectSet) -> np.ndarray:
    """Returns about 1 between red and grey, 0.6 between black and white, and 0 if either colour is unknown."""
    differences = _compute_color_features(first.colors) - _compute_color_features(second.colors)
    return np.nan_to_num(np.linalg.norm(differences, axis=-1))


def compute_appearance_similarity(first: ObjectSet, second: ObjectSet) -> np.ndarray:
    """Returns a value from 0 to 1 for class, size and colour. It does not depend on position."""
    log_ratios = np.log(first.sorted_sizes + SIZE_PADDING) - np.log(second.sorted_sizes + SIZE_PADDING)
    size_errors = np.linalg.norm(log_ratios, axis=-1) / SIZE_TOLERANCE
    color_errors = compute_color_distance(first, second) / COLOR_TOLERANCE
    return compute_class_similarity(first, second) * np.exp(-(size_errors**2 + color_errors**2) / 2)


def compute_pairwise_appearance(first: ObjectSet, second: ObjectSet) -> np.ndarray:
    """Returns `compute_appearance_similarity` as a (len(first), len(second)) matrix."""
    return compute_appearance_similarity(first[np.arange(len(first))[:, None]], second)


def _compute_color_features(colors: np.ndarray) -> np.ndarray:
    gray = colors.mean(-1, keepdims=True)
    return np.concatenate([(colors - gray) / (gray + GRAY_OFFSET), BRIGHTNESS_WEIGHT * np.log(gray + GRAY_OFFSET)], -1)
