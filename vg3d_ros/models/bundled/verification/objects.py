"""A map's instances as arrays, and whether a noun names them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vg3d_ros.language.command import Description
from vg3d_ros.language.states import build_states
from vg3d_ros.models.bundled.instances import InstanceSet
from vg3d_ros.models.bundled.structured_query import list_noun_classes
from vg3d_ros.vocabulary.categories import CATEGORIES, GENERIC_NOUNS, Category

SIMILAR_CLASS_WEIGHT = 0.35
MIN_NAME_PROBABILITY = 0.45
MIN_POSSIBLE_NAME_PROBABILITY = 0.2
MIN_CONFIDENCE = 0.4
MIN_POSSIBLE_CONFIDENCE = 0.25


@dataclass(frozen=True, eq=False)
class NounMatch:
    states: np.ndarray  # (I,)
    probabilities: np.ndarray  # (I,) that the instance is an object that the noun names
    is_from_images: bool = False  # instead of from the classes


@dataclass(frozen=True, eq=False)
class ObjectTable:
    """In the map frame. See InstanceSet for the shapes."""

    classes: Sequence[str]
    background_class_count: int
    class_probabilities: np.ndarray
    confidences: np.ndarray
    bounds: np.ndarray
    sizes: np.ndarray
    rgb: np.ndarray | None
    room_bounds: np.ndarray
    wall_distances: np.ndarray

    @staticmethod
    def from_instances(instances: InstanceSet, classes: Sequence[str], background_class_count: int) -> ObjectTable:
        return ObjectTable(
            classes=classes,
            background_class_count=background_class_count,
            class_probabilities=instances.class_probabilities.cpu().numpy(),
            confidences=instances.confidences.cpu().numpy(),
            bounds=instances.bounds.cpu().numpy(),
            sizes=instances.sizes.cpu().numpy(),
            rgb=instances.colors[:, :3].cpu().numpy() if instances.has_color else None,
            room_bounds=instances.room_bounds.cpu().numpy(),
            wall_distances=instances.wall_distances.cpu().numpy(),
        )

    def match_noun(self, description: Description) -> NounMatch | None:
        """Judges each instance by its class, confidence and size. Returns None if the noun is unknown."""
        is_confident = self.confidences >= MIN_CONFIDENCE
        is_spurious = self.confidences < MIN_POSSIBLE_CONFIDENCE
        if description.noun.lower() in GENERIC_NOUNS:
            return NounMatch(build_states(is_confident, is_spurious), self.confidences)
        names = list_noun_classes(description, self.classes[self.background_class_count :])
        if not names:
            return None
        categories = [CATEGORIES.get(name, Category()) for name in names]
        member_names = [*names, *(name for category in categories for name in category.subcategories)]
        weights = {name: SIMILAR_CLASS_WEIGHT for category in categories for name in category.similar_categories}
        weights |= dict.fromkeys(member_names, 1.0)
        probabilities = self.class_probabilities @ np.array([weights.get(other, 0.0) for other in self.classes])
        ranges = [CATEGORIES.get(name, categories[0]).length for name in member_names]
        lengths = self.sizes.max(1)
        has_plausible_size = (lengths >= np.min(ranges)) & (lengths <= np.max(ranges))
        states = build_states(
            (probabilities >= MIN_NAME_PROBABILITY) & is_confident & has_plausible_size,
            (probabilities < MIN_POSSIBLE_NAME_PROBABILITY) | is_spurious,
        )
        return NounMatch(states, probabilities * self.confidences)
