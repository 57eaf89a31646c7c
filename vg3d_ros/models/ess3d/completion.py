"""Completion-based addition (CBA), and the other ways of adding the backbone's level to the upsampled one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from vg3d_ros.models.ess3d.config import BoxConfig
from vg3d_ros.models.ess3d.encoder import CrossModalEncoder
from vg3d_ros.models.ess3d.pruning import PositionEmbedder, PruningOutput, StageOutput
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.voxels import SparseTensor, concatenate_disjoint


def _compute_missing_mask(candidates: SparseTensor, pruned: SparseTensor) -> Tensor:
    return torch.as_tensor(pruned.voxels.find_keys(candidates.voxels.keys) < 0, device=pruned.features.device)


class PruningAwareAddition(nn.Module):
    def forward(
        self,
        x: SparseTensor,
        skip: SparseTensor,
        candidates: SparseTensor,
        embed: PositionEmbedder,
        tokens: TokenFeatures,
    ) -> StageOutput:
        return x.add_skip(skip), tokens, None


class FullAddition(nn.Module):
    def forward(
        self,
        x: SparseTensor,
        skip: SparseTensor,
        candidates: SparseTensor,
        embed: PositionEmbedder,
        tokens: TokenFeatures,
    ) -> StageOutput:
        return concatenate_disjoint([x.add_skip(skip), skip[_compute_missing_mask(skip, x)]]), tokens, None


class CompletionBasedAddition(nn.Module):
    """Restores the `candidates` that belong to the target and were pruned."""

    def __init__(self, config: BoxConfig) -> None:
        super().__init__()
        self.threshold = config.completion_threshold
        self.max_attention_voxels = config.completion_candidates
        self.encoder = CrossModalEncoder(config, config.completion_self_attention)
        self.completion_head = nn.Linear(config.hidden_dim, 1)

    def forward(
        self,
        x: SparseTensor,
        skip: SparseTensor,
        candidates: SparseTensor,
        embed: PositionEmbedder,
        tokens: TokenFeatures,
    ) -> StageOutput:
        candidates, tokens = self.encoder(candidates, embed(candidates.voxels, self.max_attention_voxels), tokens)
        logits = self.completion_head(candidates.features)[:, 0]
        is_added = (logits.sigmoid() > self.threshold) & _compute_missing_mask(candidates, x)
        output = concatenate_disjoint([x.add_skip(skip), candidates[is_added]])
        return output, tokens, PruningOutput(candidates.voxels, logits, is_added)


ADDITIONS: dict[str, Callable[[BoxConfig], nn.Module]] = {
    "pruning-aware": lambda _: PruningAwareAddition(),
    "full": lambda _: FullAddition(),
    "completion": CompletionBasedAddition,
}
