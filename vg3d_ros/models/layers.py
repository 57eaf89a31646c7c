"""Dense building blocks that the families share."""

from itertools import pairwise

from torch import Tensor, nn

from vg3d_ros.sparse.backends import multiply_pointwise


class PointLinear(nn.Linear):
    """For (N, C) inputs with many rows."""

    def forward(self, input: Tensor) -> Tensor:
        output = multiply_pointwise(input, self.weight.T)
        return output if self.bias is None else output + self.bias


class RowBatchNorm(nn.BatchNorm1d):
    """Uses the running statistics for a single row, as in a training batch with one instance."""

    def forward(self, input: Tensor) -> Tensor:
        if len(input) > 1:
            return super().forward(input)
        return nn.functional.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias)


def build_mlp(*channels: int, hidden_bias: bool = True) -> nn.Sequential:
    """Linear layers with batch normalisation and ReLU between them."""
    layers: list[nn.Module] = []
    for in_channels, out_channels in pairwise(channels[:-1]):
        layers.append(PointLinear(in_channels, out_channels, bias=hidden_bias))
        layers += [RowBatchNorm(out_channels), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, PointLinear(channels[-2], channels[-1]))


def compute_weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1e-6)
