"""The vision-language encoder that pruning and completion both use."""

from torch import Tensor, nn

from vg3d_ros.models.ess3d.batching import build_occupancy_mask, pad_batch
from vg3d_ros.models.ess3d.config import BoxConfig
from vg3d_ros.models.text import TokenFeatures
from vg3d_ros.sparse.voxels import SparseTensor


class AttentionBlock(nn.Module):
    def __init__(self, config: BoxConfig) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(config.hidden_dim, config.heads, config.dropout, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(config.hidden_dim)

    def forward(self, x: Tensor, query: Tensor, key: Tensor, value: Tensor, padding_mask: Tensor | None) -> Tensor:
        return self.norm(x + self.dropout(self.attention(query, key, value, padding_mask, need_weights=False)[0]))


class FeedForwardBlock(nn.Module):
    def __init__(self, config: BoxConfig) -> None:
        super().__init__()
        dim = config.hidden_dim
        dropout = nn.Dropout(config.dropout)
        self.layers = nn.Sequential(nn.Linear(dim, dim), nn.ReLU(), dropout, nn.Linear(dim, dim), dropout)
        self.norm = nn.LayerNorm(dim)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x + self.layers(x))


class EncoderLayer(nn.Module):
    def __init__(self, config: BoxConfig, has_self_attention: bool) -> None:
        super().__init__()
        self.voxel_self_attention = AttentionBlock(config) if has_self_attention else None
        self.token_self_attention = AttentionBlock(config)
        self.token_cross_attention = AttentionBlock(config)
        self.voxel_cross_attention = AttentionBlock(config)
        self.token_mlp = FeedForwardBlock(config)
        self.voxel_mlp = FeedForwardBlock(config)

    def forward(
        self, x: Tensor, position_embeddings: Tensor, padding_mask: Tensor | None, tokens: TokenFeatures
    ) -> tuple[Tensor, TokenFeatures]:
        if self.voxel_self_attention is not None:
            query = x + position_embeddings
            x = self.voxel_self_attention(x, query, query, x, padding_mask)
        text = tokens.features
        text = self.token_self_attention(text, text, text, text, tokens.padding_mask)
        voxel_output = self.voxel_mlp(
            self.voxel_cross_attention(x, x + position_embeddings, text, text, tokens.padding_mask)
        )
        token_output = self.token_mlp(self.token_cross_attention(text, text, x, x, padding_mask))
        return voxel_output, tokens.with_features(token_output)


class CrossModalEncoder(nn.Module):
    def __init__(self, config: BoxConfig, has_self_attention: bool = True) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config, has_self_attention) for _ in range(config.layers))

    def forward(
        self, x: SparseTensor, position_embeddings: Tensor, tokens: TokenFeatures
    ) -> tuple[SparseTensor, TokenFeatures]:
        """Sample b of `x`, with its (N, C) position embeddings, attends to sentence b."""
        occupancy_mask = build_occupancy_mask(x)
        padding_mask = None if len(occupancy_mask) == 1 else ~occupancy_mask
        features = pad_batch(x.features, occupancy_mask)
        position_embeddings = pad_batch(position_embeddings, occupancy_mask)
        for layer in self.layers:
            features, tokens = layer(features, position_embeddings, padding_mask, tokens)
        return x.with_features(features[occupancy_mask]), tokens
