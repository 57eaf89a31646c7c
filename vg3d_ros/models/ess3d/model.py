"""ESS3D behind the common model interface."""

from collections.abc import Collection

import numpy as np
from scipy.special import expit

from vg3d_ros.cloud.points import Points
from vg3d_ros.models import base
from vg3d_ros.models.base import GroundingModel, GroundingNetwork, GroundingOutput, Proposal
from vg3d_ros.models.ess3d.config import Ess3dConfig
from vg3d_ros.models.ess3d.decoder import FeatureLevels
from vg3d_ros.models.ess3d.head import BoxHead
from vg3d_ros.models.ess3d.voxelization import voxelize_at_scannet_density, voxelize_first_point
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.tiling import Tile

MAX_BOXES_BEFORE_NMS = 200
MIN_MATCH_SCORE = 0.05  # boxes are scored independently, so a low best score is the only sign that nothing fits
MIN_SCORE_RATIO = 1.25


class Ess3dNetwork(GroundingNetwork):
    def __init__(self, config: Ess3dConfig, text_dim: int) -> None:
        super().__init__(config)
        self.box = BoxHead(config, text_dim)


class Ess3dModel(GroundingModel[Ess3dConfig, Ess3dNetwork]):
    modes = ("box",)
    tiling = base.SCANNET_TILING

    def build_network(self) -> Ess3dNetwork:
        return Ess3dNetwork(self.config, self.text_encoder.feature_dim)

    def encode_tile(
        self, points: Points, tile: Tile, modes: Collection[Mode], resample: bool
    ) -> dict[Mode, FeatureLevels]:
        voxelize = voxelize_at_scannet_density if resample else voxelize_first_point
        cloud = voxelize(tile.to_model(points.xyz), points.rgb, self.config.voxel_size)
        finest_level = len(self.config.backbone.channels) - 3
        pyramid = self.network.backbone(cloud.to_sparse_tensor(self.network.device), finest_level)
        return {"box": self.network.box.select_levels(pyramid)}

    def score_instances(
        self,
        merged_tiles: list[tuple[FeatureLevels, Tile]],
        query: TokenFeatures,
        scope: base.SearchScope,
    ) -> GroundingOutput:
        tile_proposals = [self._predict_boxes(levels, tile, query) for levels, tile in merged_tiles]
        proposals, logits = base.merge_tile_proposals(tile_proposals, scope.region)
        scores = expit(logits)
        return GroundingOutput(
            proposals,
            scores,
            has_match=bool(scores.max(initial=0) > MIN_MATCH_SCORE),
            min_score_ratio=MIN_SCORE_RATIO,
            limitations=(base.NO_ABSENCE_CHECK, *([base.NO_VIEWPOINT_INPUT] if scope.viewpoint else [])),
        )

    def _predict_boxes(self, levels: FeatureLevels, tile: Tile, tokens: TokenFeatures) -> list[tuple[Proposal, float]]:
        output = self.network.box(levels, tokens)
        logits = output.logits.cpu().numpy()
        bounds = tile.from_model(self.network.box.decode_bounds(output).cpu().numpy())
        order = np.argsort(-logits, kind="stable")
        order = order[tile.compute_ownership_mask(bounds[order])][:MAX_BOXES_BEFORE_NMS]
        return [(Proposal("", bounds[index]), float(logits[index])) for index in base.apply_nms(bounds, order)]
