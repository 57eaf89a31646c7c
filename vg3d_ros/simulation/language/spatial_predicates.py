"""The ground truth of each attribute and relation in the grammar, computed from the objects' boxes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.geometry.grid import compute_group_means
from vg3d_ros.geometry.transforms import project_ahead_and_left
from vg3d_ros.result import Viewpoint
from vg3d_ros.simulation.scan import Scan, SceneObject
from vg3d_ros.simulation.shape import compute_overlap_extents
from vg3d_ros.vocabulary.attributes import VIEWPOINT_ATTRIBUTES, find_unverifiable_attributes
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES

_MIN_OBJECT_POINT_COUNT = 25
_BOX_PADDING_M = 0.02

# The measure that each superlative sorts by, and its index in descending order. None is the median.
_SUPERLATIVES = {
    "biggest": ("volume", 0),
    "smallest": ("volume", -1),
    "tallest": ("height", 0),
    "shortest": ("height", -1),
    "longest": ("length", 0),
    "highest": ("elevation", 0),
    "lowest": ("elevation", -1),
    "alone": ("isolation", 0),
    "leftmost": ("left", 0),
    "second from left": ("left", 1),
    "third from left": ("left", 2),
    "rightmost": ("left", -1),
    "second from right": ("left", -2),
    "third from right": ("left", -3),
    "middle": ("left", None),
    "nearest me": ("distance", -1),
    "farthest from me": ("distance", 0),
}
# A superlative holds only if no other candidate is within this margin.
_LOG_VOLUME_MARGIN = 0.35
_LOG_HEIGHT_MARGIN = 0.15
_LOG_LENGTH_MARGIN = 0.2
_ELEVATION_MARGIN_M = 0.25
_ISOLATION_MARGIN_M = 0.6
_POSITION_MARGIN_FRACTION = 0.4  # of the candidates' mean length, capped at the next value
_MAX_POSITION_MARGIN_LENGTH_M = 0.6

# Attributes
_RELATIVE_LOG_SIZE_TOLERANCE = 0.5
_MAX_DARK_BRIGHTNESS = 0.33
_MIN_LIGHT_BRIGHTNESS = 0.55
_MIN_SIDE_BEARING_SINE = 0.3
_MIN_AHEAD_BEARING_COSINE = 0.85
_MAX_BEHIND_BEARING_COSINE = -0.5
_MAX_CORNER_WALL_GAP_M = 0.55
_MAX_BY_WALL_GAP_M = 0.25
_MAX_ON_WALL_GAP_M = 0.15
_MIN_CENTRAL_WALL_GAP_M = 0.4
_MAX_CENTRAL_OFFSET_FRACTION = 0.22  # of the room's size
_MAX_ON_FLOOR_ELEVATION_M = 0.15
_MIN_ON_WALL_ELEVATION_M = 0.35
_MAX_SQUARE_ASPECT_RATIO = 1.25
_MIN_OBLONG_ASPECT_RATIO = 1.3
_MIN_LONG_ASPECT_RATIO = 1.8
_MIN_LONG_LENGTH_M = 1.3

# Relations. A `_SCALED` value is in metres times `SceneGraph.distance_scale`.
_MAX_NEAR_GAP_SCALED = 0.6
_MAX_AT_GAP_SCALED = 0.18
_RANKING_TOLERANCE_SCALED = 0.15
_FOOTPRINT_PADDING_SCALED = 0.05
_MIN_STACKED_OVERLAP_FRACTION = 0.3  # of the smaller footprint
_MIN_CONTAINED_OVERLAP_FRACTION = 0.6  # of the target's footprint
_MAX_SMALLER_AREA_RATIO = 1.2
_MAX_ON_CLEARANCE_SCALED = 0.08
_MIN_ON_CLEARANCE_SCALED = -0.12
_MIN_INNER_SURFACE_HEIGHT_M = 0.2
_MAX_IN_TOP_EXCESS_SCALED = 0.2
_MAX_IN_BOTTOM_EXCESS_M = 0.2
_MAX_ADJOINING_GAP_M = 0.1
_MIN_ADJOINING_OVERLAP_M = 0.3
_MIN_ABOVE_CLEARANCE_SCALED = -0.1
_MAX_ABOVE_CLEARANCE_M = 1.3
_MIN_UNDER_TOP_DIFFERENCE_M = 0.05
_MAX_UNDER_BOTTOM_DIFFERENCE_M = 0.15
_MAX_SEAT_TO_TABLE_GAP_M = 0.25
_MAX_LATERAL_GAP_SCALED = 1.2
_MIN_LATERAL_TO_DEPTH_RATIO = 0.8
_MIN_OFF_CENTRE_FRACTION = 0.12  # of the anchor's length
_MAX_DEPTH_GAP_SCALED = 1.3
_MAX_ALIGNED_DEPTH_GAP_SCALED = 3
_MIN_ALIGNED_DEPTH_TO_LATERAL_RATIO = 2.5
_MIN_FACING_COSINE = 0.88
_MAX_FACING_GAP_M = 3.5
_MAX_BETWEEN_COSINE = -0.6  # of the angle between the two anchors, at the target
# These, and shelves, have a support surface below the top of their box.
_INNER_SURFACE_CATEGORIES = ("bed", "sofa", "armchair", "chair", "desk", "counter")


def _normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@dataclass(frozen=True, eq=False)
class SceneGraph:
    """N objects. The `evaluate_*` methods take object indices, and return one boolean for each candidate."""

    objects: list[SceneObject]
    bounds: np.ndarray  # (N, 2, 3) metres
    brightness: np.ndarray | None  # (N,) from 0 to 1; None for a scan without colour
    room_bounds: np.ndarray  # (2, 3) metres
    viewpoint: Viewpoint | None

    @staticmethod
    def from_scan(scan: Scan, room_bounds: np.ndarray) -> tuple[SceneGraph, np.ndarray]:
        """Returns the graph of the foreground objects that have enough points, and their instance ids."""
        object_count = len(scan.objects)
        point_counts = np.bincount(scan.instance_ids, minlength=object_count)
        is_foreground = [scene_object.category not in BACKGROUND_CLASSES for scene_object in scan.objects]
        instance_ids = np.flatnonzero((point_counts >= _MIN_OBJECT_POINT_COUNT) & is_foreground)
        brightness = None
        if scan.has_colour:
            brightness = compute_group_means(scan.rgb, scan.instance_ids, object_count).mean(1)[instance_ids] / 255
        bounds = compute_group_bounds(scan.xyz, scan.instance_ids, object_count)[instance_ids]
        objects = [scan.objects[instance_id] for instance_id in instance_ids]
        return SceneGraph(objects, bounds, brightness, room_bounds, viewpoint=None), instance_ids

    @property
    def has_colour(self) -> bool:
        return self.brightness is not None

    @cached_property
    def centres(self) -> np.ndarray:
        return self.bounds.mean(1)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.ptp(self.bounds, axis=1) + _BOX_PADDING_M

    @cached_property
    def distance_scale(self) -> float:
        """The factor for distance thresholds: 1 in a room, and down to 0.2 on a table top."""
        return float(np.clip(np.ptp(self.room_bounds, axis=0)[:2].max() / 4, 0.2, 1))

    @cached_property
    def gaps(self) -> np.ndarray:
        """(N, N) distances between the boxes."""
        return np.linalg.norm(self._overlap_extents.clip(None, 0), axis=2)

    @cached_property
    def relation_matrices(self) -> dict[str, np.ndarray]:
        """For each pairwise relation, an (N, N) boolean matrix indexed by [target, anchor]."""
        scale = self.distance_scale
        is_stacked, is_contained, is_smaller = self._compare_footprints()
        vertical = self._compute_vertical_relations(is_stacked, is_contained & is_smaller)
        is_on = vertical["on"]
        is_unsupported = ~is_on & ~is_on.T

        offsets = (self.centres[:, None] - self.centres)[..., :2]
        depth, left = project_ahead_and_left(offsets, self._view_directions)
        # A stacked object can still be lateral: "on the left side of the desk".
        is_off_centre = is_smaller & (np.abs(left) > _MIN_OFF_CENTRE_FRACTION * self.sizes[:, :2].max(1))
        may_be_lateral = (self.gaps < _MAX_LATERAL_GAP_SCALED * scale) & (~is_stacked | is_off_centre)
        min_lateral_offset = _MIN_LATERAL_TO_DEPTH_RATIO * np.abs(depth)
        is_aligned = np.abs(depth) > _MIN_ALIGNED_DEPTH_TO_LATERAL_RATIO * np.abs(left)
        max_depth_gap = np.where(is_aligned, _MAX_ALIGNED_DEPTH_GAP_SCALED, _MAX_DEPTH_GAP_SCALED) * scale
        may_be_in_line = (self.gaps < max_depth_gap) & is_unsupported
        facing_cosines = (-_normalize_vectors(offsets) * self._front_directions[:, None]).sum(2)
        return vertical | {
            "near": self.gaps < _MAX_NEAR_GAP_SCALED * scale,
            "at": (self.gaps < _MAX_AT_GAP_SCALED * scale) & ~is_on,
            "left": may_be_lateral & (left > min_lateral_offset),
            "right": may_be_lateral & (-left > min_lateral_offset),
            "front": (may_be_in_line & (-depth > np.abs(left))) | self._is_seat_at_table,
            "behind": may_be_in_line & (depth > np.abs(left)),
            "facing": (facing_cosines > _MIN_FACING_COSINE) & (self.gaps < _MAX_FACING_GAP_M) & is_unsupported,
        }

    def can_evaluate(self, attribute: str) -> bool:
        """Whether the graph has the colour or the viewpoint that `attribute` requires."""
        has_position = self.viewpoint is not None
        return attribute not in find_unverifiable_attributes(
            self.has_colour, has_position, self._viewer_forward is not None
        )

    def evaluate_attribute(self, attribute: str, candidates: np.ndarray) -> np.ndarray:
        """An attribute that cannot be evaluated excludes no candidate."""
        if not self.can_evaluate(attribute):
            return np.ones(len(candidates), bool)
        if attribute in _SUPERLATIVES:
            return self._evaluate_superlative(*_SUPERLATIVES[attribute], candidates)
        if attribute in VIEWPOINT_ATTRIBUTES and self._viewer_forward is not None:
            return self._evaluate_bearing(attribute, candidates, self._viewer_forward)
        if attribute == "dark" and self.brightness is not None:
            return self.brightness[candidates] < _MAX_DARK_BRIGHTNESS
        if attribute == "light" and self.brightness is not None:
            return self.brightness[candidates] > _MIN_LIGHT_BRIGHTNESS
        if attribute in self._absolute_attributes:
            return self._absolute_attributes[attribute][candidates]
        return self._evaluate_relative_size(attribute, candidates)

    def evaluate_relation(self, relation: str, candidates: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Whether each candidate has `relation` to any of `anchors`."""
        pairs = np.ix_(candidates, anchors)
        if relation == "without":
            return ~self.relation_matrices["carrying"][pairs].any(1)
        if relation in self.relation_matrices:
            return (self.relation_matrices[relation][pairs] & (candidates[:, None] != anchors)).any(1)
        offsets = self.centres[candidates, None] - self.centres[anchors]
        if relation in ("closest", "farthest"):
            distances = (np.linalg.norm(offsets, axis=2) + self.gaps[pairs]).min(1) / 2
            scores = -distances if relation == "closest" else distances
        else:
            _, left = project_ahead_and_left(offsets[:, 0, :2], self._view_directions[anchors[0]])
            scores = left if relation == "left facing" else -left
        return scores > scores.max() - _RANKING_TOLERANCE_SCALED * self.distance_scale

    def evaluate_between(self, candidates: np.ndarray, first_anchor: int, second_anchor: int) -> np.ndarray:
        to_first = _normalize_vectors(self.centres[first_anchor, :2] - self.centres[candidates, :2])
        to_second = _normalize_vectors(self.centres[second_anchor, :2] - self.centres[candidates, :2])
        return (to_first * to_second).sum(1) < _MAX_BETWEEN_COSINE

    @cached_property
    def _overlap_extents(self) -> np.ndarray:
        """(N, N, 3); negative on an axis where two boxes are apart."""
        return compute_overlap_extents(self.bounds[:, None], self.bounds) + _BOX_PADDING_M

    @property
    def _viewer_position(self) -> np.ndarray:
        """(2,); the room's centre if there is no viewpoint."""
        return self.room_bounds.mean(0)[:2] if self.viewpoint is None else np.asarray(self.viewpoint.position)[:2]

    @property
    def _viewer_forward(self) -> np.ndarray | None:
        if self.viewpoint is None or self.viewpoint.forward is None:
            return None
        return _normalize_vectors(np.asarray(self.viewpoint.forward)[:2])

    @cached_property
    def _front_directions(self) -> np.ndarray:
        return np.array([(np.cos(scene_object.heading), np.sin(scene_object.heading)) for scene_object in self.objects])

    @cached_property
    def _view_directions(self) -> np.ndarray:
        """(N, 2) directions in which the objects are viewed: from the viewpoint, or else from their fronts."""
        if self.viewpoint is None:
            return -self._front_directions
        return _normalize_vectors(self.centres[:, :2] - self._viewer_position)

    @cached_property
    def _is_seat_at_table(self) -> np.ndarray:
        is_seat = np.array([scene_object.category.endswith(("chair", "stool")) for scene_object in self.objects])
        is_table = np.array([scene_object.category in ("table", "desk") for scene_object in self.objects])
        return is_seat[:, None] & is_table & (self.gaps < _MAX_SEAT_TO_TABLE_GAP_M)

    @cached_property
    def _absolute_attributes(self) -> dict[str, np.ndarray]:
        """(N,) masks of the attributes that depend on neither the viewpoint nor the other candidates."""
        room_min, room_max = self.room_bounds
        wall_gaps = np.minimum(self.bounds[:, 0] - room_min, room_max - self.bounds[:, 1])[:, :2]
        nearest_wall_gaps = wall_gaps.min(1)
        elevations = self.bounds[:, 0, 2] - room_min[2]
        widths, lengths = np.sort(self.sizes[:, :2], axis=1).T
        centre_offsets = np.abs((self.centres - self.room_bounds.mean(0)) / (room_max - room_min + 0.1))[:, :2].max(1)
        is_unsupported = ~self.relation_matrices["on"].any(1)
        is_suspended = (elevations > _MIN_ON_WALL_ELEVATION_M) & is_unsupported
        return {
            "corner": wall_gaps.max(1) < _MAX_CORNER_WALL_GAP_M,
            "by wall": nearest_wall_gaps < _MAX_BY_WALL_GAP_M,
            "central": (centre_offsets < _MAX_CENTRAL_OFFSET_FRACTION) & (nearest_wall_gaps > _MIN_CENTRAL_WALL_GAP_M),
            "on floor": elevations < _MAX_ON_FLOOR_ELEVATION_M,
            "on wall": is_suspended & (nearest_wall_gaps < _MAX_ON_WALL_GAP_M),
            "square": lengths < _MAX_SQUARE_ASPECT_RATIO * widths,
            "oblong": lengths > _MIN_OBLONG_ASPECT_RATIO * widths,
            "long": (lengths > _MIN_LONG_ASPECT_RATIO * widths) & (lengths > _MIN_LONG_LENGTH_M),
        }

    def _evaluate_bearing(self, attribute: str, candidates: np.ndarray, forward: np.ndarray) -> np.ndarray:
        cosines, sines = project_ahead_and_left(self._view_directions[candidates], forward)
        masks = {
            "my left": sines > _MIN_SIDE_BEARING_SINE,
            "my right": sines < -_MIN_SIDE_BEARING_SINE,
            "ahead of me": cosines > _MIN_AHEAD_BEARING_COSINE,
            "behind me": cosines < _MAX_BEHIND_BEARING_COSINE,
        }
        return masks[attribute]

    def _evaluate_relative_size(self, attribute: str, candidates: np.ndarray) -> np.ndarray:
        """Evaluates "big", "small", "tall" or "low" against the most extreme candidate."""
        log_sizes = np.log(self.sizes[candidates])
        values = log_sizes[:, 2] * 2 if attribute in ("tall", "low") else log_sizes.sum(1)
        if attribute in ("big", "tall"):
            return values > values.max() - _RELATIVE_LOG_SIZE_TOLERANCE
        return values < values.min() + _RELATIVE_LOG_SIZE_TOLERANCE

    def _evaluate_superlative(self, measure: str, rank: int | None, candidates: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(candidates), bool)
        if rank is None:
            if len(candidates) not in (3, 5):
                return mask
            rank = len(candidates) // 2
        min_candidate_count = max(rank + 1, -rank, 1 if measure == "distance" else 2)
        if len(candidates) < min_candidate_count:
            return mask
        values = self._compute_measure(measure, candidates)
        if values is not None:
            index = np.argsort(-values)[rank]
            mask[index] = (np.abs(values - values[index]) < 1).sum() == 1
        return mask

    def _compute_measure(self, measure: str, candidates: np.ndarray) -> np.ndarray | None:
        """Returns each candidate's value in units of the measure's margin, or None if their order is undefined."""
        sizes = self.sizes[candidates]
        lengths = sizes[:, :2].max(1)
        if measure == "volume":
            return np.log(sizes).sum(1) / _LOG_VOLUME_MARGIN
        if measure == "height":
            return np.log(sizes[:, 2]) / _LOG_HEIGHT_MARGIN
        if measure == "length":
            return np.log(lengths) / _LOG_LENGTH_MARGIN
        if measure == "elevation":
            return self.centres[candidates, 2] / _ELEVATION_MARGIN_M
        if measure == "isolation":
            return np.sort(self.gaps[np.ix_(candidates, candidates)], axis=1)[:, 1] / _ISOLATION_MARGIN_M
        offsets = self.centres[candidates, :2] - self._viewer_position
        margin = min(lengths.mean(), _MAX_POSITION_MARGIN_LENGTH_M) * _POSITION_MARGIN_FRACTION
        if measure == "distance":
            return np.linalg.norm(offsets, axis=1) / margin
        forward = _normalize_vectors(offsets.mean(0)) if self._viewer_forward is None else self._viewer_forward
        ahead, left = project_ahead_and_left(offsets, forward)
        is_any_behind_viewer = ahead.min() < 0
        return None if is_any_behind_viewer else left / margin

    def _compare_footprints(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns whether the target's footprint overlaps the anchor's, is mostly inside it, and is not larger."""
        areas = self.sizes[:, :2].prod(1)
        padding = _FOOTPRINT_PADDING_SCALED * self.distance_scale
        overlap_areas = (self._overlap_extents[..., :2] + padding).clip(0).prod(2)
        is_stacked = overlap_areas > _MIN_STACKED_OVERLAP_FRACTION * np.minimum.outer(areas, areas)
        is_contained = overlap_areas > _MIN_CONTAINED_OVERLAP_FRACTION * areas[:, None]
        is_smaller = areas[:, None] < _MAX_SMALLER_AREA_RATIO * areas
        return is_stacked, is_contained, is_smaller

    def _compute_vertical_relations(self, is_stacked: np.ndarray, is_enclosed: np.ndarray) -> dict[str, np.ndarray]:
        """`is_enclosed` is whether the target's footprint is both inside the anchor's and not larger."""
        scale = self.distance_scale
        bottoms, tops = self.bounds[:, :, 2].T
        target_bottoms = bottoms[:, None]
        target_tops = tops[:, None]
        clearances = target_bottoms - tops

        categories = [scene_object.category for scene_object in self.objects]
        has_inner_surface = [category in _INNER_SURFACE_CATEGORIES or "shelf" in category for category in categories]
        is_high_enough = np.where(
            has_inner_surface,
            target_bottoms > bottoms + _MIN_INNER_SURFACE_HEIGHT_M,
            clearances > _MIN_ON_CLEARANCE_SCALED * scale,
        )
        is_on = is_enclosed & is_high_enough & (clearances < _MAX_ON_CLEARANCE_SCALED * scale)

        is_in = is_enclosed & (target_tops < tops + _MAX_IN_TOP_EXCESS_SCALED * scale)
        is_in &= target_bottoms > bottoms - _MAX_IN_BOTTOM_EXCESS_M

        # A picture above a sofa adjoins the sofa's footprint without overlapping it.
        horizontal_overlaps = self._overlap_extents[..., :2]
        is_adjoining = np.linalg.norm(horizontal_overlaps.clip(None, 0), axis=2) < _MAX_ADJOINING_GAP_M
        is_adjoining &= horizontal_overlaps.max(2) > _MIN_ADJOINING_OVERLAP_M
        is_above = (is_stacked | is_adjoining) & (clearances > _MIN_ABOVE_CLEARANCE_SCALED * scale)
        is_above &= clearances < _MAX_ABOVE_CLEARANCE_M

        is_under = is_enclosed & (target_tops < tops - _MIN_UNDER_TOP_DIFFERENCE_M)
        is_under &= target_bottoms < bottoms + _MAX_UNDER_BOTTOM_DIFFERENCE_M
        is_below = is_above.T | is_under | (self._is_seat_at_table & is_stacked)
        return {"on": is_on, "carrying": is_on.T, "in": is_in, "above": is_above, "below": is_below}
