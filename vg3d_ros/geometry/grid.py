"""Voxel hashing: integer voxel coordinates as sortable 64-bit keys.

A key packs (batch index, x, y, z). Keys add like their coordinates, so a sorted set of keys stays sorted when it is
shifted by one offset, and a neighbour search is a merge of two sorted lists.
"""

import itertools

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vg3d_ros.jit import compile_kernel

AXIS_BITS = 18
MAX_COORDINATE = 1 << (AXIS_BITS - 1)  # coordinates lie in [-MAX_COORDINATE, MAX_COORDINATE)
BATCH_SHIFT = 3 * AXIS_BITS
AXIS_STRIDES = np.array([1 << 2 * AXIS_BITS, 1 << AXIS_BITS, 1])
ORIGIN_KEY = int(MAX_COORDINATE * AXIS_STRIDES.sum())
FIBONACCI_MULTIPLIER = -7046029254386353131  # 2^64 divided by the golden ratio, as int64


def compute_key_offsets(offsets: np.ndarray) -> np.ndarray:
    """Returns what to add to a key to shift its voxel by each of the (K, 3) offsets."""
    return offsets.astype(np.int64) @ AXIS_STRIDES


def list_cube_offsets(steps: tuple[int, ...]) -> np.ndarray:
    """Returns all (x, y, z) offsets made of `steps`, with z varying fastest."""
    return np.array(list(itertools.product(steps, repeat=3)))


def pack_keys(coordinates: np.ndarray) -> np.ndarray:
    return compute_key_offsets(coordinates) + ORIGIN_KEY


def unpack_keys(keys: np.ndarray) -> np.ndarray:
    return (keys[:, None] >> np.array([2 * AXIS_BITS, AXIS_BITS, 0]) & (2 * MAX_COORDINATE - 1)) - MAX_COORDINATE


def coarsen_keys(keys: np.ndarray, stride: int) -> np.ndarray:
    """Rounds each coordinate down to a multiple of `stride`, which is a power of two."""
    return keys & ~((stride - 1) * int(AXIS_STRIDES.sum()))


@compile_kernel()
def compute_voxel_keys(xyz: np.ndarray, voxel_size: float) -> np.ndarray:
    """Returns each point's voxel key. Points beyond the grid fall into its outermost voxels."""
    keys = np.zeros(len(xyz), np.int64)
    for index in range(len(xyz)):
        for axis in range(3):
            coordinate = min(max(np.floor(xyz[index, axis] / voxel_size), 2.0 - MAX_COORDINATE), MAX_COORDINATE - 2.0)
            keys[index] = keys[index] << AXIS_BITS | (int(coordinate) + MAX_COORDINATE)
    return keys


def find_unique_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with `return_inverse`, which hashes the keys so that only the unique ones are sorted."""
    unique_keys, inverse = _deduplicate_keys(keys)
    order = np.argsort(unique_keys)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return unique_keys[order], ranks[inverse]


@compile_kernel()
def _deduplicate_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Open addressing with linear probing. A slot holds a unique key's index plus one."""
    table_bits = int(np.log2(len(keys) + 1)) + 2
    slots = np.zeros(1 << table_bits, np.int32)
    unique_keys = np.empty_like(keys)
    inverse = np.empty(len(keys), np.int32)
    count = 0
    for index, key in enumerate(keys):
        slot = (key * FIBONACCI_MULTIPLIER >> (64 - table_bits)) & (len(slots) - 1)
        while slots[slot] and unique_keys[slots[slot] - 1] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            unique_keys[count] = key
            count += 1
            slots[slot] = count
        inverse[index] = slots[slot] - 1
    return unique_keys[:count], inverse


@compile_kernel()
def compute_group_means(values: np.ndarray, group_indices: np.ndarray, group_count: int) -> np.ndarray:
    """Returns the float32 mean of the (N, C) values in each group, and zero for an empty group."""
    sums = np.zeros((group_count, values.shape[1]))
    sizes = np.zeros((group_count, 1))
    for index, group in enumerate(group_indices):
        sizes[group, 0] += 1
        for channel in range(values.shape[1]):
            sums[group, channel] += values[index, channel]
    return (sums / np.maximum(sizes, 1)).astype(np.float32)


def compute_group_minima(values: np.ndarray, group_indices: np.ndarray, group_count: int) -> np.ndarray:
    """Returns the minimum of the (N,) values in each group, and infinity for an empty group."""
    minima = np.full(group_count, np.inf)
    np.minimum.at(minima, group_indices, values)
    return minima


@compile_kernel()
def find_key_pairs(
    source_keys: np.ndarray, target_keys: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Finds all indices (s, t) with source_keys[s] == target_keys[t] + offsets[k], for sorted unique keys.

    Returns the s, the t, and where each k starts in them. Within one k, both ascend.
    """
    capacity = min(len(source_keys), len(target_keys)) * len(offsets) + 1
    source_indices = np.empty(capacity, np.int32)
    target_indices = np.empty(capacity, np.int32)
    starts = np.zeros(len(offsets) + 1, np.int64)
    count = 0
    for offset_index, offset in enumerate(offsets):
        source = target = 0
        while source < len(source_keys) and target < len(target_keys):  # branchless: the comparisons are unpredictable
            difference = source_keys[np.uint64(source)] - target_keys[np.uint64(target)] - offset
            source_indices[np.uint64(count)] = source
            target_indices[np.uint64(count)] = target
            count += difference == 0
            source += difference <= 0
            target += difference >= 0
        starts[offset_index + 1] = count
    return source_indices[:count], target_indices[:count], starts


def find_neighbor_pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the index pairs of voxels that touch or are the same."""
    return find_key_pairs(keys, keys, compute_key_offsets(list_cube_offsets((-1, 0, 1))))[:2]


def label_components(edges: np.ndarray | tuple[np.ndarray, np.ndarray], node_count: int) -> np.ndarray:
    """Labels the connected components of a graph with (2, E) `edges`, in the order of their first nodes."""
    graph = coo_array((np.ones(len(edges[0]), bool), tuple(edges)), (node_count, node_count))
    return connected_components(graph, directed=False)[1]
