"""Layers on sparse tensors."""

import torch
from torch import nn

from vg3d_ros.sparse import backends
from vg3d_ros.sparse.voxels import SparseTensor, Voxels


class SparseConv(nn.Module):
    """A convolution without bias. Its `output_voxels` make it submanifold, strided or transposed."""

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int = 3) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        fan_in = kernel_size**3 * in_channels  # ordered by offset, then by input channel
        self.weight = nn.Parameter(torch.empty(fan_in, out_channels).uniform_(-1, 1) / fan_in**0.5)

    def forward(self, x: SparseTensor, output_voxels: Voxels | None = None) -> SparseTensor:
        if output_voxels is None:
            if self.kernel_size == 1:
                return x.with_features(backends.multiply_pointwise(x.features, self.weight))
            output_voxels = x.voxels
        weights = self.weight.unflatten(0, (self.kernel_size**3, -1))
        kernel_map = x.voxels.build_kernel_map(output_voxels, self.kernel_size)
        return SparseTensor(backends.convolve_features(x.features, weights, kernel_map), output_voxels)


class SparseNorm(nn.Module):
    """Batch normalisation, followed by ReLU unless `relu` is false."""

    def __init__(self, channels: int, relu: bool = True) -> None:
        super().__init__()
        self.bn = nn.BatchNorm1d(channels)
        self.relu = relu

    def forward(self, x: SparseTensor) -> SparseTensor:
        features = self.bn(x.features)
        return x.with_features(features.relu_() if self.relu else features)


class ConvNorm(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, kernel_size: int = 3, relu: bool = True) -> None:
        super().__init__()
        self.conv = SparseConv(in_channels, out_channels, kernel_size)
        self.norm = SparseNorm(out_channels, relu)

    def forward(self, x: SparseTensor, output_voxels: Voxels | None = None) -> SparseTensor:
        return self.norm(self.conv(x, output_voxels))


def max_pool(x: SparseTensor) -> SparseTensor:
    """Returns the maximum over each 2 x 2 x 2 block."""
    parents = x.voxels.coarser
    parent_indices = torch.as_tensor(parents.find_parent_indices(x.voxels), device=x.features.device)
    pooled = x.features.new_full((len(parents), x.features.shape[1]), -torch.inf)
    pooled = pooled.scatter_reduce(0, parent_indices[:, None].expand_as(x.features), x.features, "amax")
    return SparseTensor(pooled, parents)
