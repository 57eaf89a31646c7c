"""The bundled family behind the common model interface."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from vg3d_ros.cloud.points import Points
from vg3d_ros.language.command import Command
from vg3d_ros.language.references import NO_CONTEXT, Context
from vg3d_ros.models.base import (
    GroundingModel,
    GroundingOutput,
    InstanceEstimates,
    Proposal,
    SearchScope,
    TileMask,
)
from vg3d_ros.models.bundled.command_reader import BundledQuery, CommandReader
from vg3d_ros.models.bundled.command_tagger import TAGGER_TEXT_CONFIG, load_command_tagger
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.detection_head import DETECTION_LEVEL, compute_recognition_score
from vg3d_ros.models.bundled.estimates import create_empty_estimates, export_estimates, import_estimates
from vg3d_ros.models.bundled.instance_scoring import MergedMap, score_instances
from vg3d_ros.models.bundled.learned_names import LearnedNames
from vg3d_ros.models.bundled.mask_reranker import SegmentedInstances
from vg3d_ros.models.bundled.network import BundledNetwork, TileFeatures
from vg3d_ros.models.bundled.query_parser import ParsedQuery
from vg3d_ros.models.bundled.tile_merging import merge_instances
from vg3d_ros.models.bundled.verification.objects import ObjectTable
from vg3d_ros.models.bundled.voxelization import voxelize_surface_features
from vg3d_ros.models.text import TextEncoder, TokenFeatures
from vg3d_ros.models.voxelization import VoxelizedCloud
from vg3d_ros.options import MODES, Mode
from vg3d_ros.preprocessing.plausibility import TileScorer
from vg3d_ros.preprocessing.tiling import Tile, TilingConfig


class BundledModel(GroundingModel[BundledConfig, BundledNetwork]):
    modes = MODES
    uses_images = True
    tiling = TilingConfig(max_untiled_width=12.0, core_width=9.6, margin=0.8, has_tabletop_tiles=True)

    def build_network(self) -> BundledNetwork:
        return BundledNetwork(self.config, self.text_encoder.feature_dim)

    @property
    def tile_scorer(self) -> TileScorer:
        return self._score_recognition

    def voxelize_tile(self, points: Points, tile: Tile) -> VoxelizedCloud:
        return voxelize_surface_features(
            tile.to_model(points.xyz), points.rgb, self.config.voxel_size, tile.is_tabletop
        )

    def encode_tile(
        self, points: Points, tile: Tile, modes: Collection[Mode], resample: bool
    ) -> dict[Mode, TileFeatures]:
        """The voxel features do not depend on the point density, so there is nothing to resample."""
        return self.network.extract_instances(self.voxelize_tile(points, tile), tile, modes)

    def merge_tiles(self, tile_features: Sequence[TileFeatures], tiles: Sequence[Tile], mode: Mode) -> MergedMap | None:
        """Returns None for a map without instances."""
        if not any(len(features.instances) for features in tile_features):
            return None
        merged = merge_instances([features.instances for features in tile_features], tiles)
        masks = [
            TileMask(tile, mask)
            for features, tile in zip(tile_features, tiles, strict=True)
            if isinstance(features, SegmentedInstances)
            for mask in features.masks
        ]
        bounds = merged.instances.bounds.cpu().numpy().astype(float)
        proposals = []
        for index, class_index in enumerate(merged.instances.predict_classes(self.config.background_class_count)):
            members = merged.fragments.get(index, [index]) if masks else []
            instance_masks = tuple(masks[member] for member in members)
            proposals.append(Proposal(self.config.classes[class_index], bounds[index], instance_masks, index))
        objects = ObjectTable.from_instances(merged.instances, self.config.classes, self.config.background_class_count)
        return MergedMap(mode, tile_features, merged, proposals, objects)

    def prepare_for_inference(self) -> None:
        super().prepare_for_inference()
        _ = self._command_reader  # loads it now, so that the first query does not wait

    def encode_query(self, sentence: str, normalize: bool = True, context: Context = NO_CONTEXT) -> BundledQuery:
        return self._command_reader.read_sentence(sentence, context)

    def get_command(self, query: BundledQuery) -> Command:
        return query.command

    def score_instances(
        self, merged_tiles: MergedMap | None, query: BundledQuery, scope: SearchScope
    ) -> GroundingOutput:
        return score_instances(self.network, merged_tiles, query, scope)

    def list_instances(self, merged_tiles: MergedMap | None) -> list[tuple[Proposal, float]]:
        if merged_tiles is None:
            return []
        estimates = self.describe_instances(merged_tiles)
        proposals = [merged_tiles.proposals[index] for index in estimates.instance_indices]
        return list(zip(proposals, estimates.scores.tolist(), strict=True))

    def describe_instances(self, merged_tiles: MergedMap | None) -> InstanceEstimates:
        if merged_tiles is None:
            return create_empty_estimates(len(self.config.classes))
        return export_estimates(merged_tiles.merged, merged_tiles.tile_features)

    def update_instances(self, merged_tiles: MergedMap | None, estimates: InstanceEstimates) -> MergedMap | None:
        if merged_tiles is None:
            return None
        classes = self.config.classes
        merged, tile_features = import_estimates(merged_tiles.merged, merged_tiles.tile_features, estimates)
        class_indices = merged.instances.predict_classes(self.config.background_class_count)
        proposals = [
            proposal if proposal.label == classes[index] else replace(proposal, label=classes[index])
            for proposal, index in zip(merged_tiles.proposals, class_indices.tolist(), strict=True)
        ]
        objects = ObjectTable.from_instances(merged.instances, classes, self.config.background_class_count)
        return replace(merged_tiles, tile_features=tile_features, merged=merged, proposals=proposals, objects=objects)

    @cached_property
    def _command_reader(self) -> CommandReader:
        """The tagger is bundled, whichever weights directory this model is from."""
        encoder = self.text_encoder
        if self.config.text != TAGGER_TEXT_CONFIG:
            encoder = TextEncoder(TAGGER_TEXT_CONFIG).to(self.network.device)
        tagger = load_command_tagger().to(self.network.device)
        learned_names = LearnedNames(self.network.query_parser, self.config.classes)
        return CommandReader(self.config, tagger, encoder, self._parse_query, learned_names)

    def _parse_query(self, sentence: str, tagger_tokens: TokenFeatures) -> ParsedQuery:
        if self.config.text == TAGGER_TEXT_CONFIG and self.config.text_normalization == "raw":
            return self.network.query_parser(tagger_tokens)
        return self.network.query_parser(self.encode_tokens(sentence, normalize=True))

    def _score_recognition(self, points: Points, tile: Tile) -> float:
        output = self.network.run_backbone(self.voxelize_tile(points, tile), needs_finest_level=False)
        predictions = self.network.box.detection_head(output.pyramid[DETECTION_LEVEL])
        return compute_recognition_score(predictions, self.config.background_class_count)
