"""The image embeddings of a map's objects, by object id."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from vg3d_ros.camera.encoder import ImageTextEncoder
from vg3d_ros.camera.frame import CameraFrame
from vg3d_ros.camera.keyframes import select_keyframes
from vg3d_ros.camera.pose_check import PoseChecker
from vg3d_ros.camera.projection import FrameVisibility, Surface
from vg3d_ros.camera.views import CroppedView, EmbeddedView, View, crop_object, find_slot, rate_view
from vg3d_ros.result import Candidate

MAX_VIEW_COUNT = 2  # of an object
MIN_MULTI_VIEW_SCORE = 0.3  # an object with a lower detection score gets one view
MAX_OBJECT_POINT_COUNT = 400
MAX_LENGTH_RATIO = 1.5  # a view is dropped once its object has grown or shrunk by this factor


@dataclass(frozen=True, eq=False)
class Appearance:
    views: Mapping[int, Sequence[EmbeddedView]] = field(default_factory=dict)  # by object id
    current_ids: frozenset[int] = frozenset()  # of the objects whose views were all taken for this map

    def adopt_views(self, previous: Appearance, track_ids: Collection[int], objects: Sequence[Candidate]) -> Appearance:
        """Adds those views of an earlier map that still hold. `track_ids` include the temporarily lost objects."""
        lengths = {candidate.id: get_length(candidate) for candidate in objects}
        views = dict(self.views)
        for object_id in previous.views.keys() & set(track_ids) - self.current_ids:
            length = lengths.get(object_id)
            if kept := [view for view in previous.views[object_id] if length is None or _has_length(view, length)]:
                views[object_id] = kept
        return Appearance(views, self.current_ids)

    def add_views(
        self, selected: Mapping[int, Sequence[View]], objects: Sequence[Candidate], encoder: ImageTextEncoder
    ) -> Appearance:
        """Embeds the new crops among the views from `select_views`."""
        views = dict(self.views)
        current_ids = set(self.current_ids)
        for candidate in objects:
            crops = [view for view in selected.get(candidate.id, ()) if isinstance(view, CroppedView)]
            if not crops:
                continue
            kept = [view for view in selected[candidate.id] if isinstance(view, EmbeddedView)]
            embeddings = encoder.embed_images([crop.image for crop in crops])
            views[candidate.id] = kept + [
                EmbeddedView(crop.quality, crop.direction, embedding, get_length(candidate))
                for crop, embedding in zip(crops, embeddings, strict=True)
            ]
            if not kept:
                current_ids.add(candidate.id)
        return Appearance(views, frozenset(current_ids))


def select_views(
    frames: Iterable[CameraFrame],
    xyz: np.ndarray,
    rgb: np.ndarray | None,
    up: np.ndarray,
    objects: Sequence[Candidate],
    known_views: Mapping[int, Sequence[EmbeddedView]],
) -> dict[int, list[View]]:
    """Returns each object's best views among `known_views` and `frames`, or none if there are no frames.

    The frames are read once, and not kept. Raises InputError if the poses do not match the cloud.
    """
    keyframes = select_keyframes(frames)
    if (first_keyframe := next(keyframes, None)) is None:
        return {}
    objects = [candidate for candidate in objects if len(candidate.indices)]
    surface = Surface.from_cloud(xyz)
    object_indices = np.zeros(len(xyz), int)
    for index, candidate in enumerate(reversed(objects), 1):
        object_indices[candidate.indices] = index
    checker = PoseChecker(None if rgb is None else rgb[surface.point_indices], object_indices[surface.point_indices])
    samples = [xyz[item.indices[:: len(item.indices) // MAX_OBJECT_POINT_COUNT + 1]] for item in objects]
    sample_xyz = np.concatenate([np.zeros((0, 3)), *samples])
    sample_starts = np.cumsum([0, *map(len, samples)])

    selected: dict[int, list[View]] = {item.id: list(known_views.get(item.id, ())) for item in objects}
    for keyframe in itertools.chain([first_keyframe], keyframes):
        visibility = FrameVisibility(surface, keyframe.frame)
        if not checker.check_frame(keyframe.frame, visibility.front_surface):
            continue
        visible = visibility.find_visible_points(sample_xyz)
        starts = np.searchsorted(visible.indices, sample_starts)
        for index in np.flatnonzero(np.diff(starts)).tolist():
            pixels = visible.pixels[starts[index] : starts[index + 1]]
            views = selected[objects[index].id]
            max_count = MAX_VIEW_COUNT if objects[index].score >= MIN_MULTI_VIEW_SCORE else 1
            view = rate_view(keyframe, samples[index], pixels)
            if view is not None and (slot := find_slot(views, view, max_count)) is not None:
                crop = crop_object(keyframe.frame, pixels, up)
                views[slot : slot + 1] = [CroppedView(view.quality, view.direction, crop)]
    checker.raise_if_mismatched()
    return selected


def get_length(candidate: Candidate) -> float:
    return float(candidate.box.size.max())


def _has_length(view: EmbeddedView, length: float) -> bool:
    return view.object_length / MAX_LENGTH_RATIO <= length <= view.object_length * MAX_LENGTH_RATIO
