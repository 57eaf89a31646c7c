"""The bundled family's layers, and their pass over one tile."""

from collections.abc import Collection

from vg3d_ros.models.base import GroundingNetwork
from vg3d_ros.models.bundled import tta
from vg3d_ros.models.bundled.box_refiner import BoxRefiner, DetectedInstances
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.detection_head import DETECTION_LEVEL
from vg3d_ros.models.bundled.mask_reranker import MaskReranker, SegmentedInstances
from vg3d_ros.models.bundled.query_parser import QueryParser
from vg3d_ros.models.bundled.relation_scorer import RelationScorer
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.tiling import Tile

TileFeatures = DetectedInstances | SegmentedInstances


class BundledNetwork(GroundingNetwork):
    def __init__(self, config: BundledConfig, text_dim: int) -> None:
        super().__init__(config)
        self.config = config
        self.query_parser = QueryParser(config.query_parser, text_dim, len(config.classes))
        self.relation_scorer = RelationScorer(config.query_parser, len(config.classes))
        self.box = BoxRefiner(config)
        self.mask = MaskReranker(config)

    def run_backbone(self, cloud: VoxelizedCloud, needs_finest_level: bool) -> tta.BackboneOutput:
        finest_level = 0 if needs_finest_level else len(self.config.backbone.channels) + DETECTION_LEVEL
        return tta.BackboneOutput(cloud, self.backbone(cloud.to_sparse_tensor(self.device), finest_level))

    def extract_instances(self, cloud: VoxelizedCloud, tile: Tile, modes: Collection[Mode]) -> dict[Mode, TileFeatures]:
        original = self.run_backbone(cloud, "mask" in modes)
        flipped = self.run_backbone(tta.flip_input(cloud, self.config.voxel_size, tile.is_tabletop), "mask" in modes)
        detections = tta.average_detections(self.box.detection_head, original, flipped)
        features: dict[Mode, TileFeatures] = {}
        if "box" in modes:
            features["box"] = self.box.detect_instances(original, detections, tile)
        if "mask" in modes:
            points = tta.average_point_predictions(self.mask.segmenter, original, flipped)
            features["mask"] = self.mask.segment_tile(original, points, detections, tile)
        return features
