"""Dynamic masks: each instance's embedding generates a small network that scores points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_ros.models.concretenet.config import SegmenterConfig
from vg3d_ros.models.layers import build_mlp
from vg3d_ros.sparse.backends import multiply_pointwise

MAX_CHUNK_ACTIVATIONS = 2_000_000  # hidden values that are computed at a time, so that they stay in the CPU cache


def _allocate_matrix(like: Tensor, row_count: int, column_count: int) -> Tensor:
    """NumPy requests huge pages, which fill several times as fast as torch's allocation."""
    if like.device.type != "cpu":
        return like.new_empty(row_count, column_count)
    return torch.from_numpy(np.empty((row_count, column_count * like.itemsize), np.uint8)).view(like.dtype)


@dataclass(frozen=True)
class SoftMasks:
    """For each instance, the points that were scored and their logits. Other points are not in its mask."""

    point_indices: list[Tensor]
    logits: list[Tensor]

    @torch.no_grad()
    def compute_probabilities(self, point_count: int) -> Tensor:
        """Returns a dense (I, point_count) matrix."""
        probabilities = _allocate_matrix(self.logits[0], len(self.logits), point_count).zero_()
        for row, indices, logits in zip(probabilities, self.point_indices, self.logits, strict=True):
            row[slice(None) if len(indices) == point_count else indices] = logits.sigmoid()
        return probabilities


@dataclass(frozen=True)
class DynamicKernels:
    """Each instance's network of one hidden layer."""

    hidden_weights: Tensor  # (I, E, E + 4); the last column is the bias
    output_weights: Tensor  # (I, 1, E)
    output_biases: Tensor  # (I, 1, 1)

    def split_instances(self, counts: list[int]) -> Iterator[DynamicKernels]:
        return map(
            DynamicKernels,
            self.hidden_weights.split(counts),
            self.output_weights.split(counts),
            self.output_biases.split(counts),
        )

    def compute_logits(self, point_inputs: Tensor) -> Tensor:
        """Returns (I, N) for (N, E + 4) inputs: mask features, a position and a one."""
        hidden_weights = self.hidden_weights.flatten(0, 1)

        def compute_chunk(inputs: Tensor) -> Tensor:
            hidden = multiply_pointwise(hidden_weights, inputs.T).relu_().unflatten(0, self.hidden_weights.shape[:2])
            return torch.baddbmm(self.output_biases, self.output_weights, hidden)[:, 0]

        chunk_size = MAX_CHUNK_ACTIVATIONS // len(hidden_weights) // 32 * 32
        if hidden_weights.requires_grad or len(point_inputs) <= chunk_size:
            return compute_chunk(point_inputs)
        # One allocation, because a list of chunks would fragment the heap.
        logits = _allocate_matrix(point_inputs, len(self.hidden_weights), len(point_inputs))
        for output, inputs in zip(logits.split(chunk_size, 1), point_inputs.split(chunk_size), strict=True):
            output.copy_(compute_chunk(inputs))
        return logits


class KernelGenerator(nn.Module):
    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        dim = config.embedding_dim
        self.embedding_dim = dim
        self.parameter_counts = [dim * (dim + 3), dim, dim, 1]
        self.generator = build_mlp(dim, config.generator_hidden_dim, sum(self.parameter_counts), hidden_bias=False)

    def forward(self, embeddings: Tensor, centers: Tensor) -> DynamicKernels:
        weights, biases, output_weights, output_biases = self.generator(embeddings).split(self.parameter_counts, 1)
        weights = weights.unflatten(1, (self.embedding_dim, -1))
        biases = biases[:, :, None] - weights[:, :, -3:] @ centers[:, :, None]  # makes positions relative to the centre
        return DynamicKernels(torch.cat([weights, biases], 2), output_weights[:, None], output_biases[:, None])
