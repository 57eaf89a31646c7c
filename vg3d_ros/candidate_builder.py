"""Turns a model's proposals, which are in the map frame, into candidates in the caller's frame."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vg3d_ros.geometry.boxes import compute_bounds, compute_corners, fit_upright_box
from vg3d_ros.models.base import Proposal
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud
from vg3d_ros.result import Candidate
from vg3d_ros.tracking.track_table import NO_ID
from vg3d_ros.tracking.tracker import TrackSet


@dataclass(frozen=True)
class CandidateBuilder:
    xyz: np.ndarray  # (N, 3) in the caller's frame
    up_rotation: np.ndarray
    cloud: PreprocessedCloud
    object_ids: Mapping[int, int]  # by `Proposal.instance_index`
    tracks: TrackSet | None

    def build_candidate(self, proposal: Proposal, score: float) -> Candidate:
        object_id = self.find_object_id(proposal)
        if not proposal.masks:
            corners = self._compute_corners(proposal)
            box = fit_upright_box(corners, self.up_rotation)
            indices = self.cloud.find_points_inside(proposal.bounds)
            return Candidate(score, compute_bounds(corners), box, indices, proposal.label, object_id)
        parts = [mask.tile.point_indices[mask.indices] for mask in proposal.masks]
        indices = parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))
        return self.build_mask_candidate(indices, score, proposal.label, object_id)

    def build_mask_candidate(self, indices: np.ndarray, score: float, label: str, object_id: int) -> Candidate:
        xyz = self.xyz[indices]
        return Candidate(score, compute_bounds(xyz), fit_upright_box(xyz, self.up_rotation), indices, label, object_id)

    def find_object_id(self, proposal: Proposal) -> int:
        """A proposal without an instance index takes the id of the object that it overlaps."""
        if proposal.instance_index is not None:
            return self.object_ids.get(proposal.instance_index, NO_ID)
        return NO_ID if self.tracks is None else self.tracks.find_id(self._compute_corners(proposal))

    def _compute_corners(self, proposal: Proposal) -> np.ndarray:
        return self.cloud.transform_from_map(compute_corners(proposal.bounds))
