"""Text-guided pruning (TGP), and the other kinds of upsampling that the paper compares with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn

from vg3d_ros.geometry.resampling import sample_farthest_points
from vg3d_ros.models.ess3d.batching import (
    append_sentence_features,
    build_occupancy_mask,
    select_random_per_sample,
    select_topk_per_sample,
)
from vg3d_ros.models.ess3d.config import BoxConfig
from vg3d_ros.models.ess3d.encoder import CrossModalEncoder
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.layers import ConvNorm
from vg3d_ros.sparse.voxels import SparseTensor, Voxels

BATCH_SEPARATION = 1e6  # voxels between the samples of a batch, so that no neighbour search spans two
MIN_SAMPLED_PRUNING_VOXELS = 8

# Returns position embeddings. The integer is how many voxels the paper's training pads a sample to.
PositionEmbedder = Callable[[Voxels, int], Tensor]


@dataclass(frozen=True)
class PruningOutput:
    """A pruning or completion stage's decision on each voxel that it saw."""

    voxels: Voxels
    logits: Tensor
    is_selected: Tensor


StageOutput = tuple[SparseTensor, TokenFeatures, PruningOutput | None]


class Upsampling(nn.Module):
    """Fuses the sentence into a level's voxels, and then doubles their resolution."""

    def __init__(self, config: BoxConfig) -> None:
        super().__init__()
        self.is_generative = config.generative
        self.lateral = ConvNorm(config.hidden_dim, config.hidden_dim)
        self.upsample = ConvNorm(config.hidden_dim, config.hidden_dim, 3 if config.generative else 2)

    def upsample_features(self, x: SparseTensor, skip: Voxels) -> SparseTensor:
        children = x.voxels.generate_children() if self.is_generative else skip[x.voxels.find_parent_indices(skip) >= 0]
        return self.upsample(x, children)


class Concatenation(Upsampling):
    """The baseline, ESS3D-B."""

    def __init__(self, config: BoxConfig, stage_index: int) -> None:
        super().__init__(config)
        self.mix = ConvNorm(2 * config.hidden_dim, config.hidden_dim, 1)

    def forward(self, x: SparseTensor, embed: PositionEmbedder, tokens: TokenFeatures, skip: Voxels) -> StageOutput:
        x = self.mix(append_sentence_features(x, tokens))
        return self.upsample_features(self.lateral(x), skip), tokens, None


class AttentionWithoutPruning(Upsampling):
    def __init__(self, config: BoxConfig, stage_index: int) -> None:
        super().__init__(config)
        self.encoder = CrossModalEncoder(config)

    def forward(self, x: SparseTensor, embed: PositionEmbedder, tokens: TokenFeatures, skip: Voxels) -> StageOutput:
        x, tokens = self.encoder(x, embed(x.voxels, 0), tokens)
        return self.upsample_features(self.lateral(x), skip), tokens, None


class TextGuidedPruning(Upsampling):
    """The paper's simplified TGP. As in the released weights, the pruning head's logit is for removal."""

    def __init__(self, config: BoxConfig, stage_index: int) -> None:
        super().__init__(config)
        self.threshold = config.pruning_thresholds[stage_index]
        self.max_kept_voxels = config.max_kept_voxels[stage_index] if config.max_kept_voxels else None
        self.max_attention_voxels = config.max_attention_voxels[stage_index]
        self.generated_voxel_range = config.generated_voxel_ranges[stage_index]
        self.encoder = CrossModalEncoder(config)
        self.pruning_head = nn.Linear(config.hidden_dim, 1)

    def forward(self, x: SparseTensor, embed: PositionEmbedder, tokens: TokenFeatures, skip: Voxels) -> StageOutput:
        prunes_by_rank = self.training and not self.max_kept_voxels
        if prunes_by_rank:
            x = x[select_random_per_sample(x, self.max_attention_voxels)]
        x, tokens = self.encoder(x, embed(x.voxels, self.max_attention_voxels), tokens)
        pruning = self.select_voxels(x, self.pruning_head(x.features)[:, 0], 1)
        if prunes_by_rank:
            return self.prune_by_rank(self.upsample_features(self.lateral(x), skip), pruning), tokens, pruning
        return self.upsample_features(self.lateral(x)[pruning.is_selected], skip), tokens, pruning

    def select_voxels(self, x: SparseTensor, removal_logits: Tensor, min_count: int) -> PruningOutput:
        occupancy_mask = build_occupancy_mask(x)
        is_kept = 1 - removal_logits.sigmoid() > self.threshold
        is_kept |= select_topk_per_sample(-removal_logits, occupancy_mask, min_count)
        if self.max_kept_voxels:
            is_kept &= select_topk_per_sample(-removal_logits, occupancy_mask, self.max_kept_voxels)
        return PruningOutput(x.voxels, removal_logits, is_kept)

    def prune_by_rank(self, children: SparseTensor, pruning: PruningOutput) -> SparseTensor:
        """In training, a threshold would leave the later stages no voxels, so the best children are kept instead."""
        keep_logits = SparseTensor(-pruning.logits.detach()[:, None], pruning.voxels)
        scores = keep_logits.interpolate_features(children.voxels)[:, 0]
        min_count, max_count = self.generated_voxel_range
        count = int(torch.randint(min_count, max_count + 1, ()))
        return children[select_topk_per_sample(scores, build_occupancy_mask(children), count)]


class SampledPruning(TextGuidedPruning):
    """The paper's full TGP: a farthest-point sample of a quarter of the voxels prunes before the attention."""

    def __init__(self, config: BoxConfig, stage_index: int) -> None:
        super().__init__(config, stage_index)
        self.sampled_encoder = CrossModalEncoder(config, has_self_attention=False)

    def forward(self, x: SparseTensor, embed: PositionEmbedder, tokens: TokenFeatures, skip: Voxels) -> StageOutput:
        xyz = x.voxels.coordinates + BATCH_SEPARATION * x.voxels.batch_indices[:, None]
        is_sampled = sample_farthest_points(xyz, max(len(xyz) // 4, len(tokens.features)))
        sampled = x[torch.as_tensor(is_sampled)]
        sampled_features = self.sampled_encoder(sampled, embed(sampled.voxels, 0), tokens)[0].features
        sampled_logits = self.pruning_head(sampled_features)[:, 0]

        tree = KDTree(xyz[is_sampled])
        distances, neighbor_indices = tree.query(xyz, np.arange(min(3, tree.n)) + 1)
        weights = sampled_logits.new_tensor(1 / (distances + 1e-3))
        logits = (sampled_logits[torch.as_tensor(neighbor_indices)] * weights).sum(1) / weights.sum(1)
        pruning = self.select_voxels(x, logits, MIN_SAMPLED_PRUNING_VOXELS)

        x = x[pruning.is_selected]
        x, tokens = self.encoder(x, embed(x.voxels, 0), tokens)
        children = self.upsample_features(self.lateral(x), skip)
        return self.prune_by_rank(children, pruning) if self.training else children, tokens, pruning


UPSAMPLINGS: dict[str, Callable[[BoxConfig, int], Upsampling]] = {
    "pruning": TextGuidedPruning,
    "sampled pruning": SampledPruning,
    "attention": AttentionWithoutPruning,
    "concatenation": Concatenation,
}
