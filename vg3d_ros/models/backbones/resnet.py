"""The sparse ResNet of ESS3D."""

from torch import nn

from vg3d_ros.models.config import ResNetConfig
from vg3d_ros.sparse.layers import ConvNorm, max_pool
from vg3d_ros.sparse.voxels import SparseTensor


class BasicBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, downsample: bool) -> None:
        super().__init__()
        self.first = ConvNorm(in_channels, out_channels)
        self.second = ConvNorm(out_channels, out_channels, relu=False)
        self.shortcut = ConvNorm(in_channels, out_channels, 1, relu=False) if downsample else None

    def forward(self, x: SparseTensor) -> SparseTensor:
        output_voxels = x.voxels if self.shortcut is None else x.voxels.coarser
        skip = x if self.shortcut is None else self.shortcut(x, output_voxels)
        return skip.with_features((self.second(self.first(x, output_voxels)).features + skip.features).relu_())


class ResNet(nn.Module):
    def __init__(self, config: ResNetConfig) -> None:
        super().__init__()
        self.stem = ConvNorm(config.in_channels, config.channels[0])
        self.groups = nn.ModuleList()
        in_channels = config.channels[0]
        for channels, block_count in zip(config.channels, config.blocks, strict=True):
            blocks = [BasicBlock(in_channels, channels, downsample=True)]
            blocks += [BasicBlock(channels, channels, downsample=False) for _ in range(block_count - 1)]
            self.groups.append(nn.Sequential(*blocks))
            in_channels = channels

    def forward(self, x: SparseTensor, finest_level: int = 0) -> list[SparseTensor]:
        """Returns each group's output, from `finest_level` to the coarsest."""
        pyramid = [max_pool(self.stem(x, x.voxels.coarser))]
        for group in self.groups:
            pyramid.append(group(pyramid[-1]))
        return pyramid[1 + finest_level :]
