"""Samples a query about a scene, and computes which objects satisfy it."""

from dataclasses import dataclass

import numpy as np

from vg3d_ros.result import Viewpoint
from vg3d_ros.simulation.language.grammar import ATTRIBUTE_TEMPLATES, COLOUR_WORDS, RELATION_TEMPLATES, ROOM_NAMES
from vg3d_ros.simulation.language.query import Anchor, Clause, LabelledQuery, QuerySpec
from vg3d_ros.simulation.language.spatial_predicates import SceneGraph
from vg3d_ros.simulation.language.text_generation import render_query_text, sample_non_request
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.vocabulary.attributes import VIEWPOINT_ATTRIBUTES
from vg3d_ros.vocabulary.categories import CATEGORIES, CLASS_NAMES, FOREGROUND_CLASSES, PORTABLE_CLASSES

_STYLE_WEIGHTS = {
    "descriptive": 38,  # several sentences, with redundant constraints
    "discriminative": 32,  # one or two constraints, chosen to exclude distractors
    "name_only": 7,
    "indefinite": 3,  # "any chair"
    "absent_class": 12,
    "absent_colour": 3,
    "non_request": 5,
}
_RELATION_WEIGHTS = dict.fromkeys(RELATION_TEMPLATES, 1.0) | {
    "near": 3, "closest": 11, "farthest": 4, "at": 2, "on": 4, "left": 2.5, "right": 2.5, "above": 2.5, "below": 2.5,
    "carrying": 2.5, "between": 1.5, "without": 0.3, "facing": 0.6, "left facing": 0.7, "right facing": 0.7,
}  # fmt: skip
_CONFUSABLE_COLOURS = {
    "black": ["grey", "brown", "blue"],
    "grey": ["black", "white", "beige", "blue"],
    "white": ["grey", "beige"],
    "beige": ["white", "brown", "yellow", "grey"],
    "brown": ["beige", "black", "red", "orange"],
    "red": ["brown", "orange", "pink"],
    "blue": ["grey", "black", "purple", "green"],
}
_SUPERCATEGORIES = {
    class_name: [name for name, category in CATEGORIES.items() if class_name in category.subcategories]
    for class_name in CLASS_NAMES
}
# For each name, a mask of the classes that it refers to.
_CLASS_MASKS = {name: np.isin(CLASS_NAMES, [name, *category.subcategories]) for name, category in CATEGORIES.items()}
_CLASS_MASKS["anything"] = np.isin(CLASS_NAMES, PORTABLE_CLASSES)
_NON_COLOUR_ATTRIBUTES = [name for name in ATTRIBUTE_TEMPLATES if name not in COLOUR_WORDS]
_VIEWPOINT_ATTRIBUTE_CHOICES = [*VIEWPOINT_ATTRIBUTES, "nearest me", "leftmost", "rightmost"]
_NESTED_RELATION_CHOICES = ("near", "near", "near", "carrying", "below", "on", "above")
_TABLE_TOP_DISTANCE_SCALE = 0.6  # a scene with a smaller `distance_scale` is a table top
_MAX_ROOM_LANDMARK_GAP_M = 2.0  # from the object that identifies a named room
_MAX_ANCHOR_COUNT = 3
_MAX_CONSTRAINT_ATTEMPTS = 25


def sample_viewpoint(rng: RandomGenerator, graph: SceneGraph) -> Viewpoint | None:
    """Returns no viewpoint, a position, or a position with a direction roughly towards the objects."""
    if rng.bernoulli(0.55 * graph.distance_scale):
        return None
    min_corner, max_corner = graph.room_bounds
    # The viewer is inside a room, but may be outside the bounds of a table top.
    fraction_range = (0.1, 0.9) if graph.distance_scale > _TABLE_TOP_DISTANCE_SCALE else (-0.5, 1.5)
    x, y = (min_corner[axis] + rng.uniform(*fraction_range) * (max_corner[axis] - min_corner[axis]) for axis in (0, 1))
    position = np.array([x, y, rng.uniform(0.4, 1.7)])
    direction = rng.choice([graph.centres.mean(0), rng.choice(list(graph.centres))]) - position
    yaw = np.arctan2(direction[1], direction[0]) + rng.gauss(0, 0.3)
    return Viewpoint(position, (np.cos(yaw), np.sin(yaw), 0) if rng.bernoulli(0.72) else None)


def sample_query(rng: RandomGenerator, graph: SceneGraph) -> LabelledQuery:
    style = rng.weighted_choice(_STYLE_WEIGHTS)
    if style == "non_request":
        return LabelledQuery(sample_non_request(rng), spec=None, target_indices=np.zeros(0, int))
    sampler = _QuerySampler(rng, graph)
    if style == "descriptive":
        if rng.bernoulli(0.65):
            sampler.add_colour()
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            sampler.add_constraint(option_count=rng.choice([1, 2, 4]))
    elif style == "discriminative":
        sampler.add_constraint()
        if len(sampler.target_indices) > 1 and rng.bernoulli(0.5):
            sampler.add_constraint()
    elif style == "indefinite":
        sampler.spec.accepts_any = True
        if rng.bernoulli(0.3):
            sampler.add_colour()
    elif style == "absent_class":
        if rng.bernoulli(0.4):
            sampler.add_constraint()
        sampler.substitute_absent_class()
    elif style == "absent_colour":
        sampler.add_absent_colour()
    is_descriptive = style == "descriptive" or (style in ("absent_class", "name_only") and rng.bernoulli(0.15))
    return LabelledQuery(render_query_text(rng, sampler.spec, is_descriptive), sampler.spec, sampler.target_indices)


@dataclass(frozen=True)
class _Constraint:
    content: str | Clause  # an attribute or a clause
    mask: np.ndarray  # which candidates satisfy it


class _QuerySampler:
    """Samples a target object, and then adds constraints that it satisfies to `spec`.

    The candidates are the objects that the target's name refers to. `target_indices` are those that satisfy `spec`.
    """

    def __init__(self, rng: RandomGenerator, graph: SceneGraph) -> None:
        self._rng = rng
        self._graph = graph
        self._categories = [scene_object.category for scene_object in graph.objects]
        self._class_indices = np.array([CLASS_NAMES.index(category) for category in self._categories])
        self._is_clutter = np.array(self._categories) == "clutter"
        self._is_table_top = graph.distance_scale < _TABLE_TOP_DISTANCE_SCALE
        target_weights = graph.sizes.max(1).clip(0.1, 0.8) * np.where(self._is_clutter, 0.3, 1)
        self._target_index = rng.choices(range(len(graph.objects)), target_weights)[0]
        name = self._sample_name(self._target_index)
        generic_name_probability = 0.5 if self._is_table_top or name == "clutter" else 0.06
        if self._categories[self._target_index] in PORTABLE_CLASSES and rng.bernoulli(generic_name_probability):
            name = "anything"
        self._candidate_indices = self._find_objects(name)
        self._clause_mask = np.ones(len(self._candidate_indices), bool)  # candidates that satisfy every clause
        self.target_indices = self._candidate_indices
        self.spec = QuerySpec(
            target_name=name,
            adjectives=graph.objects[self._target_index].adjectives,
            has_distractors=len(self._candidate_indices) > 1,
        )

    def add_colour(self) -> None:
        """Adds the target's colour, or sometimes a confusable one, unless the spec has a colour."""
        rng = self._rng
        if any(attribute in COLOUR_WORDS for attribute in self.spec.attributes):
            return
        true_colour = self._graph.objects[self._target_index].colour
        stated_colour = true_colour
        if rng.bernoulli(0.12):
            stated_colour = rng.choice(_CONFUSABLE_COLOURS.get(true_colour, [true_colour]))
        self.spec.attributes.append(stated_colour)
        if self._graph.has_colour:
            self._filter_targets(np.isin(self._list_candidate_colours(), [true_colour, stated_colour]))

    def add_absent_colour(self) -> None:
        """Adds a colour that no candidate has or could be confused with."""
        plausible_colours = set()
        for colour in self._list_candidate_colours():
            plausible_colours.update([colour, *_CONFUSABLE_COLOURS.get(colour, [])])
        absent_colours = [colour for colour in COLOUR_WORDS if colour not in plausible_colours]
        if self._graph.has_colour and absent_colours:
            self.spec.attributes.append(self._rng.choice(absent_colours))
            self.target_indices = self.target_indices[:0]

    def substitute_absent_class(self) -> None:
        """Replaces the target's name with one that refers to no object in the scene."""
        rng = self._rng
        names = [name for name in FOREGROUND_CLASSES if name != "clutter" and not len(self._find_objects(name))]
        weights = [1 + len(CATEGORIES[name].synonyms) for name in names]  # a proxy for how often each is requested
        self.spec.target_name = "unknown" if rng.bernoulli(0.15) else rng.choices(names, weights)[0]
        self.target_indices = self.target_indices[:0]

    def add_constraint(self, option_count: int = 6) -> None:
        """Samples up to `option_count` constraints that the target satisfies, and adds the most selective."""
        if self._rng.bernoulli(0.06):
            self.add_colour()
            return
        options = self._sample_true_constraints(option_count)
        if not options:
            return
        constraint = min(options, key=lambda option: len(self._intersect_targets(option.mask)))
        if isinstance(constraint.content, str):
            self.spec.attributes.append(constraint.content)
        elif sum(map(len, self.spec.clauses)) + len(constraint.content) <= _MAX_ANCHOR_COUNT:
            self.spec.clauses.append(constraint.content)
            self._clause_mask &= constraint.mask
        else:
            return
        self._filter_targets(constraint.mask)

    def _sample_name(self, object_index: int) -> str:
        """Returns the object's category, or sometimes a supercategory."""
        category = self._categories[object_index]
        supercategories = _SUPERCATEGORIES[category]
        if supercategories and self._rng.bernoulli(0.55 if "chair" in supercategories else 0.35):
            return self._rng.choice(supercategories)
        return category

    def _find_objects(self, name: str) -> np.ndarray:
        return np.flatnonzero(_CLASS_MASKS[name][self._class_indices])

    def _list_candidate_colours(self) -> list[str]:
        return [self._graph.objects[index].colour for index in self._candidate_indices]

    def _intersect_targets(self, candidate_mask: np.ndarray) -> np.ndarray:
        return np.intersect1d(self.target_indices, self._candidate_indices[candidate_mask])

    def _filter_targets(self, candidate_mask: np.ndarray) -> None:
        self.target_indices = self._intersect_targets(candidate_mask)

    def _sample_true_constraints(self, max_count: int) -> list[_Constraint]:
        """Returns constraints of one random type that the target satisfies."""
        is_attribute = self._rng.bernoulli(0.65 if self._is_table_top else 0.36)
        sample_constraint = self._sample_attribute if is_attribute else self._sample_relation_clause
        if self._rng.bernoulli(0.06):
            sample_constraint = self._sample_room_clause
        constraints = []
        for _ in range(_MAX_CONSTRAINT_ATTEMPTS):
            constraint = sample_constraint()
            if constraint and constraint.mask[self._candidate_indices == self._target_index].all():
                constraints.append(constraint)
            if len(constraints) == max_count:
                break
        return constraints

    def _sample_attribute(self) -> _Constraint | None:
        rng = self._rng
        graph = self._graph
        uses_viewpoint = graph.viewpoint is not None and rng.bernoulli(0.4)
        attribute = rng.choice(_VIEWPOINT_ATTRIBUTE_CHOICES if uses_viewpoint else _NON_COLOUR_ATTRIBUTES)
        if attribute in self.spec.attributes or not (graph.can_evaluate(attribute) or rng.bernoulli(0.3)):
            return None
        # A superlative ranks only the candidates that satisfy the clauses.
        mask = self._clause_mask.copy()
        mask[self._clause_mask] = graph.evaluate_attribute(attribute, self._candidate_indices[self._clause_mask])
        return _Constraint(attribute, mask)

    def _sample_relation_clause(self) -> _Constraint | None:
        rng = self._rng
        graph = self._graph
        candidates = self._candidate_indices
        relation = rng.weighted_choice(_RELATION_WEIGHTS)
        is_pairwise = relation in graph.relation_matrices
        anchor_indices = self._sample_anchor_indices(relation)
        if not anchor_indices:
            return None
        names = [self._sample_name(index) for index in anchor_indices]
        anchor_candidates = self._find_objects(names[0])
        is_anchor_ambiguous = len(anchor_candidates) > 1

        if relation == "between":
            mask = graph.evaluate_between(candidates, *anchor_indices)
        elif (not is_pairwise and (len(candidates) < 2 or self._target_index in anchor_candidates)) or (
            not is_pairwise and is_anchor_ambiguous and relation != "closest" and rng.bernoulli(0.8)
        ):
            return None
        elif relation in ("left facing", "right facing"):
            mask = graph.evaluate_relation(relation, candidates, np.array(anchor_indices))
        else:
            mask = graph.evaluate_relation(relation, candidates, anchor_candidates)

        if rng.bernoulli(0.03):  # an out-of-vocabulary anchor excludes no candidate
            names = ["unknown"] * len(names)
            mask = np.ones_like(mask)
        colours = [graph.objects[index].colour if rng.bernoulli(0.2) else None for index in anchor_indices]
        is_plural = is_anchor_ambiguous and rng.bernoulli(0.2)
        nested_anchor = None
        if relation != "between" and rng.bernoulli(0.14):
            nested_anchor = self._sample_nested_anchor(anchor_indices[0])
        if nested_anchor and is_pairwise:
            nested_candidates = self._find_objects(nested_anchor.name)
            anchor_mask = graph.evaluate_relation(nested_anchor.relation, anchor_candidates, nested_candidates)
            mask = graph.evaluate_relation(relation, candidates, anchor_candidates[anchor_mask])
        if relation == "closest" and rng.bernoulli(0.55):  # people say "near" for the closest one, at any distance
            relation = "near"
        clause = [
            Anchor(name, relation, colour, is_plural, nested_anchor)
            for name, colour in zip(names, colours, strict=True)
        ]
        return _Constraint(clause, mask)

    def _sample_anchor_indices(self, relation: str) -> list[int]:
        """Samples two objects for "between" and otherwise one, by salience. Returns none if no object qualifies."""
        graph = self._graph
        salience = graph.sizes.max(1).clip(0.1, 1.2) * ~self._is_clutter
        if relation in graph.relation_matrices:
            salience *= graph.relation_matrices[relation][self._target_index]
        elif relation == "farthest" or self._rng.bernoulli(0.6):  # prefers objects of a unique class, at any distance
            salience /= np.bincount(self._class_indices)[self._class_indices] ** 2
        else:
            salience /= (0.3 + graph.gaps[self._target_index]) ** (2 if relation == "between" else 1)
        salience[self._target_index] = 0
        if not salience.any():
            return []
        return self._rng.choices(range(len(salience)), salience, k=2 if relation == "between" else 1)

    def _sample_nested_anchor(self, anchor_index: int) -> Anchor | None:
        """Samples an object that helps to identify the anchor."""
        relation = self._rng.choice(_NESTED_RELATION_CHOICES)
        related_indices = np.flatnonzero(self._graph.relation_matrices[relation][anchor_index])
        indices = [int(index) for index in related_indices if index not in (anchor_index, self._target_index)]
        return Anchor(self._sample_name(self._rng.choice(indices)), relation) if indices else None

    def _sample_room_clause(self) -> _Constraint | None:
        """Models "in the bathroom" as being close to the category that identifies the room: a toilet."""
        landmark_name = self._rng.choice(list(ROOM_NAMES))
        landmark_indices = self._find_objects(landmark_name)
        if landmark_name == self.spec.target_name or not len(landmark_indices):
            return None
        gaps = self._graph.gaps[np.ix_(self._candidate_indices, landmark_indices)]
        return _Constraint([Anchor(landmark_name, "in", is_room_name=True)], (gaps < _MAX_ROOM_LANDMARK_GAP_M).any(1))
