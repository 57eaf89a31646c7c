"""ESS3D's decoder: two stages of pruning and completion, and a box for each remaining voxel."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from vg3d_ros.models.ess3d.batching import append_sentence_features
from vg3d_ros.models.ess3d.completion import ADDITIONS
from vg3d_ros.models.ess3d.config import BoxConfig
from vg3d_ros.models.ess3d.pruning import UPSAMPLINGS, PruningOutput
from vg3d_ros.models.layers import build_mlp
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.layers import ConvNorm
from vg3d_ros.sparse.voxels import SparseTensor, Voxels


@dataclass(frozen=True)
class FeatureLevels:
    """The backbone's last three levels."""

    fine: SparseTensor
    middle: SparseTensor
    coarse: SparseTensor
    completion_candidates: SparseTensor  # the voxels of `fine` that completion may restore


@dataclass(frozen=True)
class DecoderOutput:
    prunings: list[PruningOutput]  # of the scene stage and the target stage, if they prune
    completions: list[PruningOutput]
    voxels: Voxels
    logits: Tensor  # (N,) objectness
    regression: Tensor  # (N, 6)


class BoxDecoder(nn.Module):
    def __init__(self, config: BoxConfig, text_dim: int, position_dim: int) -> None:
        super().__init__()
        dim = config.hidden_dim
        self.project = nn.Sequential(nn.Linear(text_dim, dim), nn.LayerNorm(dim, eps=1e-12), nn.Dropout(config.dropout))
        self.position_embedding = build_mlp(position_dim, dim, dim)
        self.scene = UPSAMPLINGS[config.upsampling](config, 0)
        self.target = UPSAMPLINGS[config.upsampling](config, 1)
        self.early_completion = ADDITIONS[config.additions[0]](config)
        self.completion = ADDITIONS[config.additions[1]](config)
        self.refine = nn.Sequential(ConvNorm(dim, dim), ConvNorm(dim, dim))
        self.fuse = ConvNorm(2 * dim, dim, 1)
        self.objectness = nn.Linear(dim, 1)
        self.regress = nn.Linear(dim, 6)

    def forward(
        self, levels: FeatureLevels, tokens: TokenFeatures, compute_positions: Callable[[Voxels, int], Tensor]
    ) -> DecoderOutput:
        """`compute_positions` returns each voxel's position features, and may pad each sample to the given count."""

        def embed_positions(voxels: Voxels, padded_count: int) -> Tensor:
            return self.position_embedding(compute_positions(voxels, padded_count))[: len(voxels)]

        tokens = tokens.with_features(self.project(tokens.features))
        x, tokens, scene_pruning = self.scene(levels.coarse, embed_positions, tokens, levels.middle.voxels)
        x, tokens, early_completion = self.early_completion(x, levels.middle, levels.middle, embed_positions, tokens)
        x, tokens, target_pruning = self.target(x, embed_positions, tokens, levels.fine.voxels)
        x, tokens, completion = self.completion(x, levels.fine, levels.completion_candidates, embed_positions, tokens)
        features = self.fuse(append_sentence_features(self.refine(x), tokens)).features
        return DecoderOutput(
            prunings=[stage for stage in (scene_pruning, target_pruning) if stage],
            completions=[stage for stage in (early_completion, completion) if stage],
            voxels=x.voxels,
            logits=self.objectness(features)[:, 0],
            regression=self.regress(features),
        )
