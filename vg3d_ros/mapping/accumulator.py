"""A voxel hash table that fuses a cloud in time proportional to that cloud's size."""

from __future__ import annotations

import numpy as np

from vg3d_ros.cloud import records
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.jit import compile_kernel
from vg3d_ros.mapping.block_index import BlockIndex
from vg3d_ros.mapping.free_space import BLOCKED, SEEN_THROUGH, RangeImage

MAX_AVERAGED_CLOUD_COUNT = 32  # beyond this the mean is exponential, so that a voxel follows a change of colour
OUTLIER_BLOCK_SIZE_METRES = 0.05
MIN_CONFIRMED_CLOUD_COUNT = 4
MIN_DENSE_MISS_COUNT = 1  # consecutive clouds that must see through a voxel to clear it
MIN_SPARSE_MISS_COUNT = 2
MAX_CLEARED_FRACTION = 0.25  # of the voxels; above it they are compacted
MAX_VOXEL_COORDINATE = 2**31 - 1
VOXEL_DTYPE = np.dtype(
    [
        ("position", "f8", 3),
        ("time", "f8"),  # of the last observation
        ("color", "f4", 3),
        ("coordinates", "i4", 3),
        ("cloud_count", "i2"),  # saturates at MAX_AVERAGED_CLOUD_COUNT; 0 for a cleared voxel
        ("miss_count", "i2"),  # consecutive clouds that saw through it
        ("group", "i4"),  # scratch: 1 + the voxel's index among those of the cloud being fused, or 0
    ]
)


class Accumulator:
    """Holds one point for each voxel: the mean position and colour, and the newest point's other fields.

    Points stay in the order of their voxels' first observation, so a region that no cloud touches keeps its bytes.
    A cleared voxel stays in the table, and in `len`, `times` and `positions`, until `compact_voxels` is called.
    """

    def __init__(self, dtype: np.dtype, voxel_size: float) -> None:
        self.dtype = dtype
        self.voxel_size = voxel_size
        self._color_offsets = _find_color_offsets(dtype)
        self._count = 0
        self._voxels = np.zeros(0, VOXEL_DTYPE)
        self._bytes = np.zeros((0, dtype.itemsize), np.uint8)
        self._slots = np.zeros(1, np.int32)
        self._blocks = BlockIndex(0)
        self._cleared_count = 0  # an upper bound, since a voxel may be observed again

    def __len__(self) -> int:
        return self._count

    @property
    def times(self) -> np.ndarray:
        return self._voxels["time"][: self._count]

    @property
    def positions(self) -> np.ndarray:
        return self._voxels["position"][: self._count]

    def add_cloud(self, cloud: np.ndarray, time: float) -> None:
        """Fuses the finite points of `cloud`, which has at least the fields of `dtype`."""
        if cloud.dtype != self.dtype:
            converted = np.zeros(len(cloud), self.dtype)
            for name in self.dtype.names or ():
                is_packed = name in records.PACKED_COLOR_FIELDS
                converted[name] = cloud[name].view(self.dtype[name]) if is_packed else cloud[name]
            cloud = converted
        self._fuse_cloud(cloud, np.full(len(cloud), time, float))

    def carve_free_space(self, image: RangeImage) -> int:
        """Clears the voxels that the sensor keeps seeing through. Returns how many voxels it tested."""
        indices = self._blocks.find_points_along_rays(image.pose.translation, image.sample_ray_endpoints())
        states = image.classify_points(self.positions[indices])
        miss_counts = self._voxels["miss_count"]
        cloud_counts = self._voxels["cloud_count"]
        miss_counts[indices[states == BLOCKED]] = 0
        missed = indices[states == SEEN_THROUGH]
        missed = missed[cloud_counts[missed] > 0]
        miss_counts[missed] += 1
        cleared = missed[miss_counts[missed] >= (MIN_DENSE_MISS_COUNT if image.is_dense else MIN_SPARSE_MISS_COUNT)]
        cloud_counts[cleared] = 0
        self._cleared_count += len(cleared)
        if self._cleared_count > MAX_CLEARED_FRACTION * self._count:
            self.compact_voxels()
        return len(indices)

    def compact_voxels(self) -> None:
        """Removes the cleared voxels, in time proportional to the map's size if there are any."""
        if self._cleared_count:
            self._cleared_count = 0
            self.retain_points(self._voxels["cloud_count"][: self._count] > 0)

    def export_cloud(self, mask: np.ndarray | None = None) -> np.ndarray:
        """Returns a copy of the points, or of those in the boolean `mask`."""
        indices = np.arange(self._count) if mask is None else np.flatnonzero(mask)
        point_bytes = self._bytes.take(indices, 0)
        if len(self._color_offsets):
            point_bytes[:, self._color_offsets] = self._voxels["color"][indices].round()
        cloud = point_bytes.reshape(-1).view(self.dtype)
        for axis, name in enumerate("xyz"):
            cloud[name] = self.positions[indices, axis]
        return cloud

    def find_outliers(self) -> np.ndarray:
        """Returns the mask of the voxels observed once in a block with a confirmed voxel: depth noise around it."""
        voxels = self._voxels[: self._count]
        block_coordinates = voxels["coordinates"] // max(round(OUTLIER_BLOCK_SIZE_METRES / self.voxel_size), 1)
        keys, block_indices = grid.find_unique_keys(grid.compute_key_offsets(block_coordinates))
        is_block_confirmed = np.zeros(len(keys), bool)
        is_block_confirmed[block_indices[voxels["cloud_count"] >= MIN_CONFIRMED_CLOUD_COUNT]] = True
        return (voxels["cloud_count"] == 1) & is_block_confirmed[block_indices]

    def retain_points(self, mask: np.ndarray) -> None:
        """Removes the points outside the boolean `mask`."""
        if mask.all():
            return
        indices = np.flatnonzero(mask)
        self._count = len(indices)
        self._voxels[: self._count] = self._voxels.take(indices)
        self._bytes[: self._count] = self._bytes.take(indices, 0)
        self._rebuild_table()

    def remove_oldest(self, max_count: int) -> int:
        """Keeps the `max_count` most recently observed points. Returns the number removed."""
        self.compact_voxels()
        excess_count = max(self._count - max_count, 0)
        if excess_count:
            mask = np.ones(self._count, bool)
            mask[np.argsort(self.times, kind="stable")[:excess_count]] = False
            self.retain_points(mask)
        return excess_count

    def resample_grid(self, voxel_size: float, transform: RigidTransform | None = None) -> Accumulator:
        """Returns the points on another grid, and optionally in another frame."""
        self.compact_voxels()
        cloud = self.export_cloud()
        if transform is not None:
            cloud = records.transform_cloud(cloud, transform)
        resampled = Accumulator(cloud.dtype, voxel_size)
        resampled._fuse_cloud(cloud, np.ascontiguousarray(self.times))
        return resampled

    def _fuse_cloud(self, cloud: np.ndarray, times: np.ndarray) -> None:
        self._reserve_capacity(self._count + len(cloud))
        point_bytes = np.ascontiguousarray(cloud).view(np.uint8).reshape(-1, self.dtype.itemsize).copy()
        previous_count = self._count
        self._count = _fuse_points(
            records.extract_positions(cloud).astype(float),
            point_bytes,
            times,
            self._color_offsets,
            self.voxel_size,
            self._slots,
            self._voxels,
            self._bytes,
            self._count,
        )
        self._blocks.append_points(self.positions[previous_count:])

    def _reserve_capacity(self, capacity: int) -> None:
        """Grows geometrically, so the amortised cost for each point is constant."""
        if capacity <= len(self._voxels):
            return
        capacity = capacity * 3 // 2
        voxels = np.zeros(capacity, VOXEL_DTYPE)
        voxels[: self._count] = self._voxels[: self._count]
        point_bytes = np.zeros((capacity, self.dtype.itemsize), np.uint8)
        point_bytes[: self._count] = self._bytes[: self._count]
        self._voxels = voxels
        self._bytes = point_bytes
        self._rebuild_table()

    def _rebuild_table(self) -> None:
        self._slots = np.zeros(1 << (len(self._voxels) * 3 // 2).bit_length(), np.int32)
        _fill_table(self._slots, self._voxels, self._count)
        self._blocks = BlockIndex(len(self._voxels))
        self._blocks.append_points(self.positions)


def _find_color_offsets(dtype: np.dtype) -> np.ndarray:
    """Returns the offsets in a point of its three colour bytes. Colours in another encoding are not averaged."""
    fields = dict(dtype.fields or {})
    for name in records.PACKED_COLOR_FIELDS:
        if name in fields and dtype[name].itemsize == 4:
            return fields[name][1] + np.arange(3) + (dtype[name].str[0] == ">")
    for names in (("r", "g", "b"), records.RGB_FIELDS):
        if all(name in fields and dtype[name] == np.uint8 for name in names):
            return np.array([fields[name][1] for name in names])
    return np.zeros(0, np.int64)


@compile_kernel(inline="always")
def _find_slot(slots: np.ndarray, voxels: np.ndarray, x: int, y: int, z: int) -> int:
    """Linear probing. A slot holds 1 + a voxel's index, or 0 if it is empty."""
    slot = (((x * 73856093 + y) * 19349663 + z) * -7046029254386353131 >> 32) & (len(slots) - 1)
    while slots[slot]:
        coordinates = voxels[slots[slot] - 1]["coordinates"]
        if coordinates[0] == x and coordinates[1] == y and coordinates[2] == z:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@compile_kernel()
def _fill_table(slots: np.ndarray, voxels: np.ndarray, count: int) -> None:
    for index in range(count):
        coordinates = voxels[index]["coordinates"]
        x = np.int64(coordinates[0])
        y = np.int64(coordinates[1])
        z = np.int64(coordinates[2])
        slots[_find_slot(slots, voxels, x, y, z)] = index + 1  # type: ignore[arg-type]


@compile_kernel()
def _fuse_points(
    xyz: np.ndarray,
    point_bytes: np.ndarray,
    times: np.ndarray,
    color_offsets: np.ndarray,
    voxel_size: float,
    slots: np.ndarray,
    voxels: np.ndarray,
    voxel_bytes: np.ndarray,
    count: int,
) -> int:
    """Returns the new voxel count. Each cloud has the same weight in a voxel, whatever its number of points there."""
    sums = np.zeros((len(xyz), 7))  # for each group: position, colour and point count
    voxel_indices = np.empty(len(xyz), np.int64)
    group_count = 0
    for point_index in range(len(xyz)):
        l1_norm = abs(xyz[point_index, 0]) + abs(xyz[point_index, 1]) + abs(xyz[point_index, 2])
        if not l1_norm < MAX_VOXEL_COORDINATE * voxel_size:  # also NaN
            continue
        x = int(np.floor(xyz[point_index, 0] / voxel_size))
        y = int(np.floor(xyz[point_index, 1] / voxel_size))
        z = int(np.floor(xyz[point_index, 2] / voxel_size))
        slot = _find_slot(slots, voxels, x, y, z)
        if not slots[slot]:
            voxel = voxels[count]
            voxel["coordinates"][0] = x
            voxel["coordinates"][1] = y
            voxel["coordinates"][2] = z
            voxel["position"][:] = 0
            voxel["color"][:] = 0
            voxel["cloud_count"] = 0
            count += 1
            slots[slot] = count
        index = slots[slot] - 1
        voxel = voxels[index]
        if not voxel["group"]:
            voxel_indices[group_count] = index
            group_count += 1
            voxel["group"] = group_count
            voxel["time"] = times[point_index]
        voxel["time"] = max(voxel["time"], times[point_index])
        group = voxel["group"] - 1
        for axis in range(3):
            sums[group, axis] += xyz[point_index, axis]
        for channel in range(len(color_offsets)):
            sums[group, 3 + channel] += point_bytes[point_index, color_offsets[channel]]
        sums[group, 6] += 1
        for offset in range(point_bytes.shape[1]):
            voxel_bytes[index, offset] = point_bytes[point_index, offset]
    for group in range(group_count):
        voxel = voxels[voxel_indices[group]]
        voxel["group"] = 0
        voxel["miss_count"] = 0
        voxel["cloud_count"] = min(voxel["cloud_count"] + 1, MAX_AVERAGED_CLOUD_COUNT)
        weight = 1 / voxel["cloud_count"]
        for axis in range(3):
            voxel["position"][axis] += weight * (sums[group, axis] / sums[group, 6] - voxel["position"][axis])
            voxel["color"][axis] += weight * (sums[group, 3 + axis] / sums[group, 6] - voxel["color"][axis])
    return count
