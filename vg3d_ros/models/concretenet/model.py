"""ConcreteNet behind the common model interface."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.models import base
from vg3d_ros.models.base import (
    GroundingModel,
    GroundingNetwork,
    GroundingOutput,
    InstanceEstimates,
    Proposal,
    TileMask,
)
from vg3d_ros.models.concretenet.config import ConcreteNetConfig
from vg3d_ros.models.concretenet.decoding import decode_instances
from vg3d_ros.models.concretenet.head import MaskHead
from vg3d_ros.models.concretenet.segmenter import Segmentation
from vg3d_ros.models.concretenet.voxelization import voxelize_at_scannet_density, voxelize_mean
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.tiling import Tile
from vg3d_ros.result import Viewpoint


@dataclass(frozen=True)
class TileInstances:
    """All I predicted instances take part in attention. Only the K at `kept_indices` can be answers."""

    embeddings: Tensor  # (I, E)
    centers: Tensor  # (I, 3) relative to `origin`
    origin: np.ndarray  # in the map frame
    kept_indices: np.ndarray  # (K,)
    masks: list[np.ndarray]  # K arrays of indices into the tile's points
    labels: list[str]
    confidences: np.ndarray
    bounds: np.ndarray  # (K, 2, 3) in the map frame

    def build_proposals(self, tile: Tile) -> list[Proposal]:
        entries = zip(self.labels, self.bounds, self.masks, strict=True)
        return [Proposal(label, bounds, (TileMask(tile, mask),)) for label, bounds, mask in entries]


MergedTiles = list[tuple[TileInstances, Tile]]


class ConcreteNetNetwork(GroundingNetwork):
    def __init__(self, config: ConcreteNetConfig, text_dim: int) -> None:
        super().__init__(config)
        self.mask = MaskHead(config, text_dim)

    def segment_cloud(self, cloud: VoxelizedCloud) -> Segmentation:
        finest = self.backbone(cloud.to_sparse_tensor(self.device))[0]
        xyz = torch.as_tensor(cloud.xyz, device=self.device)
        return self.mask.segmenter(finest, xyz, torch.as_tensor(cloud.point_to_voxel, device=self.device))


class ConcreteNetModel(GroundingModel[ConcreteNetConfig, ConcreteNetNetwork]):
    modes = ("mask",)
    tiling = base.SCANNET_TILING
    accepts_superpoints = True

    def build_network(self) -> ConcreteNetNetwork:
        return ConcreteNetNetwork(self.config, self.text_encoder.feature_dim)

    def encode_tile(
        self, points: Points, tile: Tile, modes: Collection[Mode], resample: bool
    ) -> dict[Mode, TileInstances]:
        config = self.config
        voxelize = voxelize_at_scannet_density if resample else voxelize_mean
        cloud = voxelize(tile.to_model(points.xyz), points.rgb, config.voxel_size)
        if points.superpoints is not None:
            cloud = replace(cloud, superpoints=points.superpoints)
        segmentation = self.network.segment_cloud(cloud)
        instances = segmentation.instances
        labels = decode_instances(
            instances,
            segmentation.points.class_logits.softmax(1).cpu().numpy(),
            config.background_class_count,
            config.mask.segmenter.min_instance_points,
            cloud.superpoints,
        )
        count = len(labels.kept_indices)
        bounds = tile.from_model(compute_group_bounds(cloud.xyz, labels.instance_ids, count) + cloud.origin)
        masks = cloud.split_input_indices(labels.instance_ids, count)
        has_points = np.array([len(mask) > 0 for mask in masks], bool)
        owned_indices = np.flatnonzero(tile.compute_ownership_mask(bounds) & has_points)
        empty = segmentation.points.offsets[:0]
        features = TileInstances(
            embeddings=empty if instances is None else instances.merged.embeddings,
            centers=empty if instances is None else instances.centers,
            origin=tile.from_model(cloud.origin),
            kept_indices=labels.kept_indices[owned_indices],
            masks=[masks[index] for index in owned_indices],
            labels=[config.classes[class_index] for class_index in labels.classes[owned_indices]],
            confidences=labels.confidences[owned_indices],
            bounds=bounds[owned_indices],
        )
        return {"mask": features}

    def score_instances(
        self, merged_tiles: MergedTiles, query: TokenFeatures, scope: base.SearchScope
    ) -> GroundingOutput:
        viewpoint = scope.viewpoint
        tile_proposals = [
            list(zip(instances.build_proposals(tile), self._score_tile(instances, query, viewpoint), strict=True))
            for instances, tile in merged_tiles
            if instances.masks
        ]
        proposals, logits = base.merge_tile_proposals(tile_proposals, scope.region)
        ignores_viewpoint = viewpoint is not None and self.network.mask.embed_camera is None
        limitations = (base.NO_ABSENCE_CHECK, *([base.NO_VIEWPOINT_INPUT] if ignores_viewpoint else []))
        return GroundingOutput(proposals, softmax(logits) if proposals else logits, limitations=limitations)

    def list_instances(self, merged_tiles: MergedTiles) -> list[tuple[Proposal, float]]:
        return [
            entry
            for instances, tile in merged_tiles
            for entry in zip(instances.build_proposals(tile), instances.confidences.tolist(), strict=True)
        ]

    def describe_instances(self, merged_tiles: MergedTiles) -> InstanceEstimates:
        instances = self.list_instances(merged_tiles)
        class_indices = [self.config.classes.index(proposal.label) for proposal, _ in instances]
        confidences = np.array([confidence for _, confidence in instances])
        return InstanceEstimates(
            instance_indices=np.arange(len(instances)),
            bounds=np.array([proposal.bounds for proposal, _ in instances], float).reshape(-1, 2, 3),
            colors=np.full((len(instances), 3), np.nan),
            class_probabilities=np.eye(len(self.config.classes))[class_indices],
            confidences=confidences,
            scores=confidences,
        )

    def _score_tile(self, instances: TileInstances, tokens: TokenFeatures, viewpoint: Viewpoint | None) -> list[float]:
        camera_xy = None
        if viewpoint is not None:
            camera_xy = instances.centers.new_tensor(np.asarray(viewpoint.position)[None, :2] - instances.origin[:2])
        logits = self.network.mask(instances.embeddings, instances.centers, tokens, camera_xy).logits[0]
        return logits.cpu().numpy()[instances.kept_indices].tolist()
