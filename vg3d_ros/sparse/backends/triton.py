"""The GPU backend: a fused gather and multiply, with the neighbour search on the device."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from vg3d_ros.sparse.voxels import KernelMap

_BLOCK_ROWS = 64
_SEARCH_BLOCK_ROWS = 256
_MIN_BLOCK_CHANNELS = 16  # tl.dot's minimum
_MAX_BLOCK_CHANNELS = 128
_MAX_REDUCTION_BLOCK_CHANNELS = 64
# The weight gradient is split among about this many programs: enough to fill a GPU, with few atomic additions.
_GRADIENT_PROGRAM_COUNT = 2000
_MIN_BLOCKS_PER_PROGRAM = 4


def convolve_features(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    return _Convolution.apply(features.contiguous(), weights, kernel_map)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
        ctx.save_for_backward(features, weights)
        ctx.kernel_map = kernel_map
        return _compute_output(features, weights, kernel_map)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None]:
        features, weights = ctx.saved_tensors
        gradient = gradient.contiguous()
        feature_gradient = None
        if ctx.needs_input_grad[0]:
            feature_gradient = _compute_output(gradient, weights.mT, ctx.kernel_map.transposed)
        return feature_gradient, _compute_weight_gradient(features, gradient, ctx.kernel_map), None


def _compute_output(features: Tensor, weights: Tensor, kernel_map: KernelMap) -> Tensor:
    neighbor_table = _get_neighbor_table(kernel_map, features.device)
    row_count = neighbor_table.shape[1]
    offset_count, in_channels, out_channels = weights.shape
    block_in = _select_block_size(in_channels, _MAX_REDUCTION_BLOCK_CHANNELS)
    block_out = _select_block_size(out_channels, _MAX_BLOCK_CHANNELS)
    output = features.new_empty(row_count, out_channels)
    _fill_output[triton.cdiv(row_count, _BLOCK_ROWS), triton.cdiv(out_channels, block_out)](
        output,
        features,
        weights.contiguous(),
        neighbor_table,
        row_count,
        offset_count,
        in_channels,
        out_channels,
        _BLOCK_ROWS,
        block_in,
        block_out,
    )
    return output


def _compute_weight_gradient(features: Tensor, gradient: Tensor, kernel_map: KernelMap) -> Tensor:
    offset_count = len(kernel_map.offsets)
    in_channels = features.shape[1]
    row_count, out_channels = gradient.shape
    block_in = _select_block_size(in_channels, _MAX_BLOCK_CHANNELS)
    block_out = _select_block_size(out_channels, _MAX_BLOCK_CHANNELS)
    in_block_count = offset_count * triton.cdiv(in_channels, block_in)
    out_block_count = triton.cdiv(out_channels, block_out)
    total_row_count = row_count * in_block_count * out_block_count
    blocks_per_program = triton.cdiv(total_row_count, _BLOCK_ROWS * _GRADIENT_PROGRAM_COUNT)
    rows_per_program = _BLOCK_ROWS * max(blocks_per_program, _MIN_BLOCKS_PER_PROGRAM)
    output = features.new_zeros(offset_count, in_channels, out_channels, dtype=torch.float32)
    _add_weight_gradient[in_block_count, out_block_count, triton.cdiv(row_count, rows_per_program)](
        output,
        features,
        gradient,
        _get_neighbor_table(kernel_map, features.device),
        row_count,
        rows_per_program,
        in_channels,
        out_channels,
        _BLOCK_ROWS,
        block_in,
        block_out,
    )
    return output


def _select_block_size(channel_count: int, max_size: int) -> int:
    return min(max(triton.next_power_of_2(channel_count), _MIN_BLOCK_CHANNELS), max_size)


def _get_neighbor_table(kernel_map: KernelMap, device: torch.device) -> Tensor:
    """Returns the (K, M) input row for each offset and output row, or -1. It is cached in `kernel_map`."""
    cache_key = __name__, device
    if cache_key not in kernel_map.cache:
        source_keys, target_keys, offsets = (
            torch.as_tensor(keys).to(device, non_blocking=True)
            for keys in (kernel_map.source_keys, kernel_map.target_keys, kernel_map.offsets)
        )
        source_count = len(source_keys)
        row_count = len(target_keys)
        table = torch.empty(len(offsets), row_count, dtype=torch.int32, device=device)
        _fill_neighbor_table[triton.cdiv(row_count, _SEARCH_BLOCK_ROWS), len(offsets)](
            table,
            source_keys,
            target_keys,
            offsets,
            source_count,
            row_count,
            source_count.bit_length(),
            _SEARCH_BLOCK_ROWS,
        )
        kernel_map.cache[cache_key] = table
    return kernel_map.cache[cache_key]


@triton.jit(do_not_specialize=["source_count", "row_count", "bit_count"])
def _fill_neighbor_table(
    table: tl.tensor,
    source_keys: tl.tensor,
    target_keys: tl.tensor,
    offsets: tl.tensor,
    source_count: int,
    row_count: int,
    bit_count: int,
    BLOCK_ROWS: tl.constexpr,
) -> None:
    """A branchless binary search of the sorted `source_keys`, which decides one bit of the index in each step."""
    rows = tl.program_id(0) * BLOCK_ROWS + tl.arange(0, BLOCK_ROWS)
    offset_index = tl.program_id(1)
    query_keys = tl.load(target_keys + rows, rows < row_count, 0) + tl.load(offsets + offset_index)
    indices = tl.zeros([BLOCK_ROWS], tl.int32)
    for bit in range(bit_count):
        next_indices = indices + (1 << (bit_count - 1 - bit))
        keys = tl.load(source_keys + next_indices - 1, next_indices <= source_count, query_keys)
        indices = tl.where(keys < query_keys, next_indices, indices)
    is_found = tl.load(source_keys + indices, indices < source_count, query_keys + 1) == query_keys
    tl.store(table + offset_index * row_count + rows, tl.where(is_found, indices, -1), rows < row_count)


@triton.jit
def _get_block_pointers(
    matrix: tl.tensor, rows: tl.tensor, columns: tl.tensor, column_count: int
) -> tuple[tl.tensor, tl.tensor]:
    """Returns pointers into `matrix`, and a mask that excludes rows of -1 and columns out of range."""
    pointers = matrix + rows[:, None].to(tl.int64) * column_count + columns
    return pointers, (rows[:, None] >= 0) & (columns < column_count)


@triton.jit
def _load_block(matrix: tl.tensor, rows: tl.tensor, columns: tl.tensor, column_count: int) -> tl.tensor:
    pointers, mask = _get_block_pointers(matrix, rows, columns, column_count)
    return tl.load(pointers, mask, 0)


@triton.jit(do_not_specialize=["row_count", "offset_count"])
def _fill_output(
    output: tl.tensor,
    features: tl.tensor,
    weights: tl.tensor,
    neighbor_table: tl.tensor,
    row_count: int,
    offset_count: int,
    in_channels: int,
    out_channels: int,
    BLOCK_ROWS: tl.constexpr,
    BLOCK_IN: tl.constexpr,
    BLOCK_OUT: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * BLOCK_ROWS + tl.arange(0, BLOCK_ROWS)
    columns = tl.program_id(1) * BLOCK_OUT + tl.arange(0, BLOCK_OUT)
    accumulator = tl.zeros([BLOCK_ROWS, BLOCK_OUT], tl.float32)
    blocks_per_offset = tl.cdiv(in_channels, BLOCK_IN)
    for step in range(offset_count * blocks_per_offset):
        offset_index = step // blocks_per_offset
        channels = step % blocks_per_offset * BLOCK_IN + tl.arange(0, BLOCK_IN)
        sources = tl.load(neighbor_table + offset_index * row_count + rows, rows < row_count, -1)
        feature_block = _load_block(features, sources, channels, in_channels)
        weight_rows = tl.where(channels < in_channels, offset_index * in_channels + channels, -1)
        weight_block = _load_block(weights, weight_rows, columns, out_channels)
        accumulator = tl.dot(feature_block, weight_block, accumulator, input_precision="ieee")
    pointers, mask = _get_block_pointers(output, tl.where(rows < row_count, rows, -1), columns, out_channels)
    tl.store(pointers, accumulator, mask)


@triton.jit(do_not_specialize=["row_count"])
def _add_weight_gradient(
    output: tl.tensor,
    features: tl.tensor,
    gradient: tl.tensor,
    neighbor_table: tl.tensor,
    row_count: int,
    rows_per_program: int,
    in_channels: int,
    out_channels: int,
    BLOCK_ROWS: tl.constexpr,
    BLOCK_IN: tl.constexpr,
    BLOCK_OUT: tl.constexpr,
) -> None:
    """Each program reduces `rows_per_program` rows into one block of one offset's weight gradient."""
    blocks_per_offset = tl.cdiv(in_channels, BLOCK_IN)
    start_row = tl.program_id(2) * rows_per_program
    offset_index = tl.program_id(0) // blocks_per_offset
    channels = tl.program_id(0) % blocks_per_offset * BLOCK_IN + tl.arange(0, BLOCK_IN)
    columns = tl.program_id(1) * BLOCK_OUT + tl.arange(0, BLOCK_OUT)
    accumulator = tl.zeros([BLOCK_IN, BLOCK_OUT], tl.float32)
    for block_start in range(start_row, tl.minimum(start_row + rows_per_program, row_count), BLOCK_ROWS):
        rows = block_start + tl.arange(0, BLOCK_ROWS)
        sources = tl.load(neighbor_table + offset_index * row_count + rows, rows < row_count, -1)
        gradient_block = _load_block(gradient, tl.where(sources >= 0, rows, -1), columns, out_channels)
        feature_block = _load_block(features, sources, channels, in_channels)
        accumulator = tl.dot(tl.trans(feature_block), gradient_block, accumulator, input_precision="ieee")
    weight_rows = tl.where(channels < in_channels, offset_index * in_channels + channels, -1)
    pointers, mask = _get_block_pointers(output, weight_rows, columns, out_channels)
    tl.atomic_add(pointers, accumulator, mask, sem="relaxed")
