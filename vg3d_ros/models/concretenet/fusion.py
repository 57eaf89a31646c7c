"""Bottom-up attentive fusion (BAF) of instances and tokens, with the global camera token (GCT)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vg3d_ros.models.concretenet.config import FusionConfig
from vg3d_ros.models.layers import RowBatchNorm
from vg3d_ros.models.text import TokenFeatures


@dataclass(frozen=True)
class FusionOutput:
    logits: Tensor  # (B, I)
    instance_features: Tensor  # (B, I, D)
    camera_features: Tensor  # (B, 3 D) the camera token after each stage
    tokens: TokenFeatures  # encoded


def build_pose_embedding(pose_dim: int, hidden_dim: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(pose_dim, hidden_dim), nn.ReLU(), nn.Linear(hidden_dim, hidden_dim))


def _build_prediction_layers(dim: int, output_dim: int) -> list[nn.Module]:
    return [
        RowBatchNorm(dim),
        nn.PReLU(),
        nn.Linear(dim, dim),
        RowBatchNorm(dim),
        nn.PReLU(),
        nn.Linear(dim, output_dim),
    ]


class AttentiveFusion(nn.Module):
    def __init__(self, config: FusionConfig, instance_dim: int, text_dim: int) -> None:
        super().__init__()
        dim = config.hidden_dim
        layer_arguments = dim, config.heads, config.feedforward_dim, config.dropout
        self.radii = config.radii
        self.has_camera_token = config.camera != "none"
        self.project_words = nn.Linear(text_dim, dim)
        self.project_instances = nn.Linear(instance_dim, dim)
        self.word_layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*layer_arguments, batch_first=True) for _ in range(config.word_layers)
        )
        self.stages = nn.ModuleList(
            nn.ModuleList(
                nn.TransformerDecoderLayer(*layer_arguments, batch_first=True) for _ in range(config.stage_layers)
            )
            for _ in config.radii
        )
        self.camera_token = nn.Parameter(torch.randn(1, dim))
        self.fuse = nn.Linear(len(config.radii) * dim, dim)
        self.select = nn.Sequential(*_build_prediction_layers(dim, 1))
        self.locate_camera = nn.Sequential(nn.Linear(self.fuse.in_features, dim), *_build_prediction_layers(dim, 3))

    def forward(
        self, instance_features: Tensor, centers: Tensor, tokens: TokenFeatures, pose_embedding: Tensor | None = None
    ) -> FusionOutput:
        """Takes (B, I, E) instances at (I, 3) centres. A `pose_embedding` replaces the learned camera token."""
        memory = self.project_words(tokens.features)
        for layer in self.word_layers:
            memory = layer(memory, src_key_padding_mask=tokens.padding_mask)
        camera_token = self.camera_token if pose_embedding is None else pose_embedding
        camera_token = camera_token.expand(len(memory), -1)[:, None]
        x = torch.cat([self.project_instances(instance_features).relu(), camera_token], 1)

        # The camera token is last, at distance 0 from every instance.
        distances = nn.functional.pad((centers[:, None] - centers).norm(dim=2), (0, 1, 0, 1))
        distances[:-1, -1] = 0 if self.has_camera_token else torch.inf
        stage_outputs = []
        for radius, stage in zip(self.radii, self.stages, strict=True):
            for layer in stage.children():
                x = layer(
                    x, memory, distances >= radius, memory_key_padding_mask=tokens.padding_mask, tgt_is_causal=False
                )
            stage_outputs.append(x)
        concatenated = torch.cat(stage_outputs, 2)
        fused = self.fuse(concatenated[:, :-1])
        logits = self.select(fused.flatten(0, 1)).view(len(fused), -1)
        return FusionOutput(logits, fused, concatenated[:, -1], tokens.with_features(memory))
