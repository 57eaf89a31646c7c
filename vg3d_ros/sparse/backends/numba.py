"""The CPU backend: a fused gather, multiply and scatter. The result does not depend on the thread count."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numba
import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn.functional import pad

from vg3d_ros.jit import compile_kernel
from vg3d_ros.sparse.backends.microkernel import (
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    HAS_BFLOAT16,
    add_outer_products,
    add_products,
)
from vg3d_ros.sparse.voxels import IndexPairs, KernelMap

_TILE_ROWS = 512  # output rows that stay in cache while every offset adds to them
_CHUNK_PAIRS = 96  # pairs that stay in cache while every block of a weight's gradient reads them
_WORKQUEUE_LOCK = threading.Lock()


def convolve_features(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    return _Convolution.apply(features, weights, kernel_map.pairs, _select_operand_dtype())


def multiply_pointwise(features: Tensor, weight: Tensor) -> Tensor:
    row_count = len(features)
    indices = np.arange(row_count, dtype=np.int32)
    identity_pairs = IndexPairs(indices, indices, np.array([0, row_count]), row_count, row_count)
    return _Convolution.apply(features, weight[None], identity_pairs, _select_operand_dtype())


def _select_operand_dtype() -> torch.dtype:
    """Under autocast, operands are rounded to bfloat16 if the CPU supports it. Sums and outputs stay float32."""
    is_autocast = torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16
    return torch.bfloat16 if HAS_BFLOAT16 and is_autocast else torch.float32


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weights: Tensor, pairs: IndexPairs, dtype: torch.dtype) -> Tensor:
        features = features.to(dtype)
        weights = weights.to(dtype)
        ctx.save_for_backward(features, weights)
        ctx.pairs = pairs
        return _compute_output(features, weights, pairs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None, None]:
        features, weights = ctx.saved_tensors
        gradient = gradient.to(features.dtype)
        feature_gradient = None
        if ctx.needs_input_grad[0]:
            feature_gradient = _compute_output(gradient, weights.mT, ctx.pairs.transposed)
        return feature_gradient, _compute_weight_gradient(features, gradient, ctx.pairs), None, None


def _compute_output(features: Tensor, weights: Tensor, pairs: IndexPairs) -> Tensor:
    out_channels = weights.shape[2]
    weights = _pad_columns(weights, BLOCK_COLUMNS)
    output = torch.empty(pairs.target_count, weights.shape[2], dtype=torch.float32)
    if features.dtype == torch.bfloat16:
        features = _pack_bfloat16_columns(features)
        weights = _pack_bfloat16_columns(weights.mT).mT
    operands = _convert_to_array(features), _convert_to_array(weights)
    with _acquire_thread_pool() as thread_count:
        _fill_output(output.numpy(), *operands, pairs.sources, pairs.targets, pairs.starts, thread_count)
    return output if output.shape[1] == out_channels else output[:, :out_channels].contiguous()


def _compute_weight_gradient(features: Tensor, gradient: Tensor, pairs: IndexPairs) -> Tensor:
    padded_features = _convert_to_array(_pad_columns(features, BLOCK_ROWS))
    padded_gradient = _convert_to_array(_pad_columns(gradient, BLOCK_COLUMNS))
    offset_count = len(pairs.starts) - 1
    output = np.zeros((offset_count, padded_features.shape[1], padded_gradient.shape[1]), np.float32)
    kernel = _add_float32_weight_gradient if features.dtype == torch.float32 else _add_bfloat16_weight_gradient
    with _acquire_thread_pool():
        kernel(output, padded_features, padded_gradient, pairs.sources, pairs.targets, pairs.starts)
    return torch.from_numpy(output[:, : features.shape[1], : gradient.shape[1]])


def _pack_bfloat16_columns(tensor: Tensor) -> Tensor:
    """Packs each two adjacent columns into one int32 column."""
    return _pad_columns(tensor, 2).contiguous().view(torch.int32)


def _pad_columns(tensor: Tensor, multiple: int) -> Tensor:
    padding = -tensor.shape[-1] % multiple
    return pad(tensor, (0, padding)) if padding else tensor


def _convert_to_array(tensor: Tensor) -> np.ndarray:
    """NumPy has no bfloat16, so that is viewed as uint16."""
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


@contextmanager
def _acquire_thread_pool() -> Iterator[int]:
    """Sets Numba's thread count to torch's, and yields it.

    Without OpenMP or TBB, Numba uses its workqueue layer, which aborts the process if two threads launch parallel
    kernels at once. On that layer, launches are serialised.
    """
    thread_count = torch.get_num_threads()
    numba.set_num_threads(min(thread_count, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != thread_count:  # Numba's first use resets the OpenMP pool that the two share
        torch.set_num_threads(thread_count)
    with _WORKQUEUE_LOCK if numba.threading_layer() == "workqueue" else nullcontext():
        yield thread_count


@compile_kernel(parallel=True)
def _fill_output(
    output: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
    thread_count: int,
) -> None:
    tile_count = -(-len(output) // (_TILE_ROWS * thread_count)) * thread_count
    for tile in prange(tile_count):
        start_row = len(output) * np.int64(tile) // tile_count
        end_row = len(output) * (np.int64(tile) + 1) // tile_count
        output[start_row:end_row] = 0
        for offset in range(len(weights)):
            weight = weights[offset]
            offset_targets = targets[starts[offset] : starts[offset + 1]]
            start_pair = starts[offset] + np.searchsorted(offset_targets, start_row)
            end_pair = starts[offset] + np.searchsorted(offset_targets, end_row)
            for column in range(0, output.shape[1], BLOCK_COLUMNS):
                for pair in range(start_pair, end_pair, BLOCK_ROWS):
                    add_products(output, features, weight, sources, targets, pair, end_pair, column)


@compile_kernel(parallel=True)
def _add_float32_weight_gradient(
    output: np.ndarray,
    features: np.ndarray,
    gradient: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
) -> None:
    for offset in prange(len(output)):
        for start_pair in range(starts[offset], starts[offset + 1], _CHUNK_PAIRS):
            pair_count = min(_CHUNK_PAIRS, starts[offset + 1] - start_pair)
            _add_chunk(output[offset], features, gradient, sources[start_pair:], targets[start_pair:], pair_count)


@compile_kernel(parallel=True)
def _add_bfloat16_weight_gradient(
    output: np.ndarray,
    features: np.ndarray,
    gradient: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
) -> None:
    packed_indices = np.arange(_CHUNK_PAIRS // 2).astype(np.int32)
    for offset in prange(len(output)):
        packed_features = np.empty((len(packed_indices), output.shape[1]), np.int32)
        packed_gradient = np.empty((len(packed_indices), output.shape[2]), np.int32)
        for start_pair in range(starts[offset], starts[offset + 1], _CHUNK_PAIRS):
            end_pair = min(start_pair + _CHUNK_PAIRS, starts[offset + 1])
            _pack_bfloat16_rows(packed_features, features, sources[start_pair:end_pair])
            _pack_bfloat16_rows(packed_gradient, gradient, targets[start_pair:end_pair])
            packed_count = (end_pair - start_pair + 1) // 2
            _add_chunk(output[offset], packed_features, packed_gradient, packed_indices, packed_indices, packed_count)


@compile_kernel(inline="always")
def _add_chunk(
    output: np.ndarray,
    features: np.ndarray,
    gradient: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    pair_count: int,
) -> None:
    for column in range(0, gradient.shape[1], BLOCK_COLUMNS):
        for channel in range(0, features.shape[1], BLOCK_ROWS):
            add_outer_products(output, features, gradient, sources, targets, pair_count, channel, column)


@compile_kernel(inline="always")
def _pack_bfloat16_rows(output: np.ndarray, values: np.ndarray, indices: np.ndarray) -> None:
    """Packs each two consecutive rows of values[indices] into one int32 row. An odd last row is packed with zeros."""
    for position in range(0, len(indices), 2):
        low_index = indices[position]
        high_index = indices[min(position + 1, len(indices) - 1)]
        high_multiplier = (1 << 16) * (position + 1 < len(indices))
        for column in range(output.shape[1]):
            output[position // 2, column] = values[low_index, column] | values[high_index, column] * high_multiplier
