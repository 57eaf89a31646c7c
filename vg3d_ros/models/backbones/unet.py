"""The sparse U-Net of ConcreteNet, made of pre-activation residual blocks."""

from itertools import pairwise

import torch
from torch import nn

from vg3d_ros.models.config import UNetConfig
from vg3d_ros.sparse.layers import SparseConv, SparseNorm
from vg3d_ros.sparse.voxels import SparseTensor, Voxels


class NormConv(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, kernel_size: int = 3) -> None:
        super().__init__()
        self.norm = SparseNorm(in_channels)
        self.conv = SparseConv(in_channels, out_channels, kernel_size)

    def forward(self, x: SparseTensor, output_voxels: Voxels | None = None) -> SparseTensor:
        return self.conv(self.norm(x), output_voxels)


class ResidualBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.first = NormConv(in_channels, out_channels)
        self.second = NormConv(out_channels, out_channels)
        self.shortcut = nn.Identity() if in_channels == out_channels else SparseConv(in_channels, out_channels, 1)

    def forward(self, x: SparseTensor) -> SparseTensor:
        return x.with_features(self.second(self.first(x)).features + self.shortcut(x).features)


def _build_level(in_channels: int, out_channels: int, block_count: int) -> nn.Sequential:
    return nn.Sequential(
        *(ResidualBlock(out_channels if index else in_channels, out_channels) for index in range(block_count))
    )


class UNet(nn.Module):
    def __init__(self, config: UNetConfig) -> None:
        super().__init__()
        block_counts = [config.blocks] * len(config.channels) if isinstance(config.blocks, int) else config.blocks
        levels = list(zip(config.channels, block_counts, strict=True))
        self.stem = SparseConv(config.in_channels, config.channels[0])
        self.encoders = nn.ModuleList(_build_level(channels, channels, count) for channels, count in levels)
        self.downs = nn.ModuleList(NormConv(fine, coarse, 2) for fine, coarse in pairwise(config.channels))
        self.ups = nn.ModuleList(NormConv(coarse, fine, 2) for fine, coarse in pairwise(config.channels))
        self.decoders = nn.ModuleList(_build_level(2 * channels, channels, count) for channels, count in levels[:-1])

    def zero_init_residual_blocks(self) -> None:
        """Makes each level's later blocks the identity, so that a shallower U-Net's weights give the same output."""
        for level in (*self.encoders, *self.decoders):
            for block in list(level.children())[1:]:
                nn.init.zeros_(block.get_parameter("second.conv.weight"))

    def forward(self, x: SparseTensor, finest_level: int = 0) -> list[SparseTensor]:
        """Returns each level's output, from `finest_level` to the coarsest."""
        skips = [self.encoders[0](self.stem(x))]
        for down, encoder in zip(self.downs, self.encoders[1:], strict=True):
            skips.append(encoder(down(skips[-1], skips[-1].voxels.coarser)))
        pyramid = [skips.pop()]
        for level in reversed(range(finest_level, len(skips))):
            skip = skips.pop()
            features = torch.cat([skip.features, self.ups[level](pyramid[0], skip.voxels).features], 1)
            pyramid.insert(0, self.decoders[level](skip.with_features(features)))
        return pyramid
