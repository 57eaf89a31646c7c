"""Checks every part of a description. A state is violated only on clear evidence, and unverifiable without any."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vg3d_ros.geometry.transforms import project_ahead_and_left
from vg3d_ros.language.command import SAME_KIND, SPEAKER, UNKNOWN_KIND, Condition, Description
from vg3d_ros.language.references import NO_CONTEXT_REASON
from vg3d_ros.language.states import (
    SATISFIED,
    UNVERIFIABLE,
    VIOLATED,
    build_states,
    check_at_most,
    check_rank,
)
from vg3d_ros.language.tags import DISTANCE_TAGS, SUPERLATIVE_TAGS
from vg3d_ros.models.base import SearchScope
from vg3d_ros.models.bundled.verification import relations
from vg3d_ros.models.bundled.verification.colors import check_color
from vg3d_ros.models.bundled.verification.images import ImageVerifier
from vg3d_ros.models.bundled.verification.objects import NounMatch, ObjectTable
from vg3d_ros.vocabulary.attributes import COLOR_ATTRIBUTES, HEADING_ATTRIBUTES, find_unverifiable_attributes

COMPARATIVE_KINDS = (*SUPERLATIVE_TAGS, "middle", "alone", "big", "small", "tall", "low")
RANK_TOLERANCE = 0.04  # metres, or the difference of two sizes' logarithms
MAX_BETWEEN_TRIPLE_COUNT = 2_000_000


@dataclass(frozen=True, eq=False)
class ConstraintVerifier:
    objects: ObjectTable
    scope: SearchScope
    position: np.ndarray | None  # (2,) of the viewpoint
    forward: np.ndarray | None  # (2,) of unit length

    @cached_property
    def images(self) -> ImageVerifier | None:
        if self.scope.images is None:
            return None
        object_ids = [self.scope.object_ids.get(index, 0) for index in range(len(self.objects.bounds))]
        return ImageVerifier(self.scope.images, self.objects, object_ids)

    def match_noun(self, description: Description) -> NounMatch | None:
        """Returns None if the noun is unknown."""
        if description.object_ids is None:
            if description.needs_context:
                return None
            match = self.objects.match_noun(description)
            return self.images.match_noun(description, match) if self.images else match
        is_member = self.select_objects(description.object_ids)
        return NounMatch(build_states(is_member, True), is_member.astype(float))

    def select_objects(self, object_ids: Collection[int]) -> np.ndarray:
        """Returns the mask of the instances with those ids."""
        is_member = np.zeros(len(self.objects.bounds), bool)
        is_member[[index for index, object_id in self.scope.object_ids.items() if object_id in object_ids]] = True
        return is_member

    def check_description(self, description: Description, noun_states: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """Returns the (len(indices), 1 + conditions) states, the noun's first. `indices` must hold all the peers."""
        states = np.full((len(indices), 1 + len(description.conditions)), SATISFIED)
        states[:, 0] = noun_states[indices]
        # "The leftmost pillow on the sofa" is compared with the pillows that are on it.
        for is_comparative in (False, True):
            is_peer = (states[:, 0] == SATISFIED) & (states.min(1) > VIOLATED)
            for column, condition in enumerate(description.conditions, 1):
                if (condition.kind in COMPARATIVE_KINDS) == is_comparative:
                    if condition.kind == UNKNOWN_KIND and self.images:
                        column_states = self.images.check_detail(description, condition, noun_states)[indices]
                    else:
                        column_states = self._check_condition(condition, indices, is_peer)
                    states[:, column] = -column_states if condition.is_negated else column_states
        return states

    def list_missing_inputs(self, description: Description) -> Iterator[str]:
        for condition in description.conditions:
            kind = "nearest me" if SPEAKER in condition.anchors else condition.kind
            if kind in self._unverifiable_attributes:
                yield self._unverifiable_attributes[kind]
            for anchor in condition.anchors:
                if anchor.needs_context:
                    yield NO_CONTEXT_REASON
                yield from self.list_missing_inputs(anchor)

    @cached_property
    def _unverifiable_attributes(self) -> Mapping[str, str]:
        return find_unverifiable_attributes(
            self.objects.rgb is not None, self.position is not None, self.forward is not None
        )

    def _check_condition(self, condition: Condition, indices: np.ndarray, is_peer: np.ndarray) -> np.ndarray:
        unverifiable = np.full(len(indices), UNVERIFIABLE)
        if condition.kind == UNKNOWN_KIND or condition.kind in self._unverifiable_attributes or not len(indices):
            return unverifiable
        if not condition.anchors:
            if condition.kind in COMPARATIVE_KINDS:
                return self._check_comparison(condition, indices, is_peer)
            return self._check_attribute(condition.kind, indices)
        anchors = [self._find_anchors(anchor) for anchor in condition.anchors]
        if not all((anchor.states == SATISFIED).any() for anchor in anchors):
            return unverifiable
        if condition.kind == "between":
            return self._check_between(indices, *anchors)
        if condition.kind == SAME_KIND:
            return build_states(np.isin(indices, anchors[0].indices), True)
        if not condition.anchors[0].is_reference:
            return self._check_relation(condition, indices, is_peer, anchors[0])
        is_anchor = np.isin(indices, anchors[0].indices)  # "the one next to it" is never it
        states = self._check_relation(condition, indices, is_peer & ~is_anchor, anchors[0])
        return np.where(is_anchor, SATISFIED if condition.is_negated else VIOLATED, states)

    def _find_anchors(self, description: Description) -> _Anchors:
        if description is SPEAKER and self.position is not None:
            return _Anchors(np.array([-1]), np.tile(np.append(self.position, 0), (1, 2, 1)), np.array([SATISFIED]))
        if description.is_region:
            state = UNVERIFIABLE if description.conditions else SATISFIED
            return _Anchors(np.array([-1]), self.scope.named_regions[description.noun].bounds[None], np.array([state]))
        match = self.match_noun(description)
        noun_states = match.states if match else np.full(len(self.objects.bounds), VIOLATED)
        indices = np.flatnonzero(noun_states > VIOLATED)
        states = self.check_description(description, noun_states, indices).min(1)
        indices = indices[states > VIOLATED]
        return _Anchors(indices, self.objects.bounds[indices], states[states > VIOLATED])

    def _check_relation(
        self, condition: Condition, indices: np.ndarray, is_peer: np.ndarray, anchors: _Anchors
    ) -> np.ndarray:
        kind = condition.kind
        bounds = self.objects.bounds[indices]
        is_speaker = condition.anchors[0] is SPEAKER
        is_self = indices[:, None] == anchors.indices
        if kind in ("in", "on") and condition.anchors[0].is_region:
            return build_states(
                self.scope.named_regions[condition.anchors[0].noun].contains_points(bounds.mean(1)), True
            )
        if kind in ("closest", "farthest"):
            center_distances = np.linalg.norm(relations.compute_planar_offsets(bounds, anchors.bounds), axis=2)
            distances = (relations.compute_planar_gaps(bounds, anchors.bounds) + center_distances) / 2
            distances = np.where(is_self | (anchors.states != SATISFIED), np.inf, distances).min(1)
            states = _check_superlative(distances if kind == "closest" else -distances, is_peer, condition.rank)
            return np.where(np.isfinite(distances), states, UNVERIFIABLE)
        if kind in DISTANCE_TAGS:
            states = relations.check_distance(kind, condition.metres, bounds, anchors.bounds)
        elif is_speaker and kind in ("near", "far"):
            states = check_at_most(relations.compute_planar_gaps(bounds, anchors.bounds), *relations.NEAR_SPEAKER_GAPS)
            states = states if kind == "near" else -states
        elif is_speaker:
            return np.full(len(indices), UNVERIFIABLE)
        else:
            states = relations.check_relation(kind, bounds, anchors.bounds, self._get_viewer_position(indices))
        # "Far from the door" must hold for every door, and "next to the door" for one.
        sign = -1 if kind in ("far", "min distance") else 1
        states = sign * np.where(is_self, VIOLATED, np.minimum(sign * states, anchors.states)).max(1)
        return np.where((~is_self & (anchors.states == SATISFIED)).any(1), states, UNVERIFIABLE)

    def _check_between(self, indices: np.ndarray, first: _Anchors, second: _Anchors) -> np.ndarray:
        if len(indices) * len(first.indices) * len(second.indices) > MAX_BETWEEN_TRIPLE_COUNT:
            return np.full(len(indices), UNVERIFIABLE)
        states = relations.check_between(self.objects.bounds[indices], first.bounds, second.bounds)
        return np.minimum(states, np.minimum(first.states[:, None], second.states)).max((1, 2))

    def _check_attribute(self, kind: str, indices: np.ndarray) -> np.ndarray:
        objects = self.objects
        if kind in COLOR_ATTRIBUTES and objects.rgb is not None:
            return check_color(objects.rgb[indices], kind)
        if kind in HEADING_ATTRIBUTES:
            offsets = objects.bounds[indices].mean(1)[:, :2] - self.position
            ahead, left = project_ahead_and_left(offsets, self.forward) / np.linalg.norm(offsets, axis=1).clip(1e-6)
            cosines = dict(zip(HEADING_ATTRIBUTES, (left, -left, ahead, -ahead), strict=True))[kind]
            return check_at_most(-cosines, -0.15 if kind in ("my left", "my right") else -0.5, 0.0)

        elevations = objects.bounds[indices, 0, 2] - objects.room_bounds[indices, 0, 2]
        wall_gaps = objects.wall_distances[indices].reshape(-1, 2, 2).min(1)  # along x and along y
        footprints = objects.sizes[indices, :2]
        aspect_ratios = footprints.max(1) / footprints.min(1)
        # Inner walls are not measured, and a rotated object's bounds are squarer than it is. So those violate nothing.
        return {
            "on floor": check_at_most(elevations, 0.25, 0.6),
            "on wall": build_states((elevations > 0.25) & (wall_gaps.min(1) < 0.4), elevations < 0.05),
            "by wall": build_states(wall_gaps.min(1) < 0.5),
            "corner": build_states(wall_gaps.max(1) < 0.9),
            "central": check_at_most(-wall_gaps.min(1), -0.5, -0.1),
            "square": check_at_most(aspect_ratios, 1.35, 2.0),
            "oblong": build_states(np.maximum(aspect_ratios, objects.sizes[indices, 2] / footprints.min(1)) > 1.2),
            "long": build_states(aspect_ratios > 1.5),
        }[kind]

    def _check_comparison(self, condition: Condition, indices: np.ndarray, is_peer: np.ndarray) -> np.ndarray:
        """Without a peer, an object is both the biggest and the smallest of its class."""
        kind = condition.kind
        bounds = self.objects.bounds[indices]
        if kind == "alone":
            gaps = np.where(is_peer & ~np.eye(len(indices), dtype=bool), relations.compute_gaps(bounds, bounds), np.inf)
            return -check_at_most(gaps.min(1), 0.2, 0.6)
        values = self._compute_measure(kind, indices, is_peer)
        if kind in SUPERLATIVE_TAGS:
            return _check_superlative(values, is_peer, condition.rank)
        if kind == "middle":
            peer_count = int(is_peer.sum())
            if peer_count < 3 or peer_count % 2 == 0:
                return np.full(len(indices), UNVERIFIABLE)
            return _check_superlative(values, is_peer, peer_count // 2 + 1)
        return check_at_most(values - (values[is_peer].mean() if is_peer.any() else values), 0.1, 0.5)

    def _compute_measure(self, kind: str, indices: np.ndarray, is_peer: np.ndarray) -> np.ndarray:
        """Returns values whose lowest fits `kind` best."""
        centers = self.objects.bounds[indices].mean(1)
        log_sizes = np.log(self.objects.sizes[indices])
        offsets = centers[:, :2] - self._get_viewer_position(indices)
        if kind in ("leftmost", "rightmost", "middle"):
            forward = offsets[is_peer].sum(0) if self.forward is None else self.forward
            left = project_ahead_and_left(offsets, forward / max(np.linalg.norm(forward), 1e-6))[1]
            return -left if kind == "leftmost" else left
        for ascending_kinds, descending_kinds, values in (
            (("smallest", "small"), ("biggest", "big"), log_sizes.sum(1)),
            (("shortest", "low"), ("tallest", "tall"), log_sizes[:, 2]),
            ((), ("longest",), log_sizes[:, :2].max(1)),
            (("lowest",), ("highest",), centers[:, 2]),
            (("nearest me",), ("farthest from me",), np.linalg.norm(offsets, axis=1)),
        ):
            if kind in ascending_kinds + descending_kinds:
                return values if kind in ascending_kinds else -values
        raise ValueError(f"no measure for {kind!r}")

    def _get_viewer_position(self, indices: np.ndarray) -> np.ndarray:
        """Without a viewpoint, objects are seen from the centre of their room."""
        return self.objects.room_bounds[indices].mean((0, 1))[:2] if self.position is None else self.position


@dataclass(frozen=True, eq=False)
class _Anchors:
    """The instances that may fit an anchor's description."""

    indices: np.ndarray
    bounds: np.ndarray
    states: np.ndarray


def _check_superlative(values: np.ndarray, is_peer: np.ndarray, rank: int) -> np.ndarray:
    is_other_peer = is_peer & ~np.eye(len(values), dtype=bool)
    return check_rank(values, np.where(is_other_peer, values, np.inf), rank, RANK_TOLERANCE)
