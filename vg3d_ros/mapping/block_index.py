"""A spatial hash that finds the points along a sensor's rays without visiting the rest of the map."""

import numpy as np

from vg3d_ros.geometry.grid import FIBONACCI_MULTIPLIER
from vg3d_ros.jit import compile_kernel

BLOCK_SIZE_METRES = 0.2
RAY_STEP_METRES = BLOCK_SIZE_METRES / 2
BUCKET_COUNT = 1 << 19  # a power of two; 2,000 square metres of rooms occupy about 200,000 blocks


class BlockIndex:
    """Each bucket is a linked list of point indices. Blocks may share a bucket, which only adds search results."""

    def __init__(self, capacity: int) -> None:
        self._heads = np.full(BUCKET_COUNT, -1, np.int32)
        self._next_indices = np.empty(capacity, np.int32)
        self._count = 0

    def append_points(self, xyz: np.ndarray) -> None:
        """The (N, 3) points get the next N indices."""
        _link_points(np.ascontiguousarray(xyz), self._count, self._heads, self._next_indices)
        self._count += len(xyz)

    def find_points_along_rays(self, origin: np.ndarray, endpoints: np.ndarray) -> np.ndarray:
        """Returns the indices of the points in the blocks between `origin` and each of the (N, 3) `endpoints`."""
        return _collect_points(origin, endpoints, self._heads, self._next_indices)


@compile_kernel(inline="always")
def _compute_bucket(x: float, y: float, z: float) -> int:
    block_x = int(np.floor(x * (1 / BLOCK_SIZE_METRES)))
    block_y = int(np.floor(y * (1 / BLOCK_SIZE_METRES)))
    block_z = int(np.floor(z * (1 / BLOCK_SIZE_METRES)))
    return (((block_x * 73856093 + block_y) * 19349663 + block_z) * FIBONACCI_MULTIPLIER >> 32) & (BUCKET_COUNT - 1)


@compile_kernel()
def _link_points(xyz: np.ndarray, first_index: int, heads: np.ndarray, next_indices: np.ndarray) -> None:
    for offset in range(len(xyz)):
        bucket = _compute_bucket(xyz[offset, 0], xyz[offset, 1], xyz[offset, 2])
        next_indices[first_index + offset] = heads[bucket]
        heads[bucket] = first_index + offset


@compile_kernel()
def _collect_points(
    origin: np.ndarray, endpoints: np.ndarray, heads: np.ndarray, next_indices: np.ndarray
) -> np.ndarray:
    is_visited = np.zeros(BUCKET_COUNT, np.bool_)
    indices = np.empty(len(next_indices), np.int32)  # only the pages that are written are committed
    count = 0
    for ray_index in range(len(endpoints)):
        dx = endpoints[ray_index, 0] - origin[0]
        dy = endpoints[ray_index, 1] - origin[1]
        dz = endpoints[ray_index, 2] - origin[2]
        step_count = int(np.sqrt(dx * dx + dy * dy + dz * dz) / RAY_STEP_METRES) + 1
        for step in range(1, step_count + 1):
            fraction = step / step_count
            bucket = _compute_bucket(origin[0] + fraction * dx, origin[1] + fraction * dy, origin[2] + fraction * dz)
            if is_visited[bucket]:
                continue
            is_visited[bucket] = True
            index = heads[bucket]
            while index >= 0:
                indices[count] = index
                count += 1
                index = next_indices[index]
    return indices[:count].copy()
