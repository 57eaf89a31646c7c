"""Fuses range images in a truncated signed distance field (TSDF), as dense mappers do.

Fusion thickens thin structures, rounds edges, and merges objects with their supports. Voxels are stored in blocks,
which are allocated only near the measured points.
"""

import numpy as np

from vg3d_ros.jit import compile_kernel
from vg3d_ros.simulation.depth_camera import RangeImages

_BLOCK_SIZE = 4  # voxels along each side
_UNOBSERVED_DISTANCE_M = 1e3
_OFF_IMAGE_COORDINATE = -1e3
_MIN_DEPTH_M = 0.1
_MAX_BLOCK_IMAGE_OFFSET = 0.6  # from the image centre, as a fraction of the image size
_MAX_DISCONTINUITY_RANGE_RATIO = 0.93  # of the nearest to the farthest of four adjacent pixels
_MAX_CROSSING_STEP_IN_TRUNCATIONS = 1.7  # a larger step is an occlusion boundary, not a surface


def fuse_range_images(
    images: RangeImages, measured_xyz: np.ndarray, voxel_size: float, truncation: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the position, colour and instance id of each surface vertex. `measured_xyz` are the images' returns."""
    block_length = _BLOCK_SIZE * voxel_size
    origin = measured_xyz.min(0) - 2 * block_length
    grid_shape = (np.ptp(measured_xyz, axis=0) / block_length).astype(int) + 5
    is_allocated = np.zeros(grid_shape, bool)
    _mark_blocks_near_points(is_allocated, (measured_xyz - origin) / block_length)
    block_coordinates = np.argwhere(is_allocated)
    block_index_grid = np.full(grid_shape, -1, np.int32)
    block_index_grid[is_allocated] = np.arange(len(block_coordinates))

    local_images = images._replace(camera_positions=images.camera_positions - origin)
    tsdf, colour_sums, instance_ids = _integrate_images(local_images, block_coordinates, voxel_size, truncation)
    max_step = _MAX_CROSSING_STEP_IN_TRUNCATIONS * truncation
    vertices, voxel_indices = _find_zero_crossings(tsdf, block_index_grid, block_coordinates, max_step)
    xyz = (vertices * voxel_size + origin).astype(np.float32)
    rgb = colour_sums[voxel_indices, :3] / colour_sums[voxel_indices, 3:]
    return xyz, rgb, instance_ids[voxel_indices]


@compile_kernel()
def _mark_blocks_near_points(is_allocated: np.ndarray, points: np.ndarray) -> None:
    """Marks the blocks within half a block of every second point. `points` are in block units."""
    for x, y, z in points[::2]:
        is_allocated[int(x - 0.5) : int(x + 1.5), int(y - 0.5) : int(y + 1.5), int(z - 0.5) : int(z + 1.5)] = True


@compile_kernel(fastmath=True)
def _integrate_images(
    images: RangeImages, block_coordinates: np.ndarray, voxel_size: float, truncation: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns each voxel's mean signed distance, its (R, G, B, count) colour sum, and its instance id."""
    voxel_count = len(block_coordinates) * _BLOCK_SIZE**3
    height, width = images.ranges.shape[1:]
    distance_sums = np.zeros(voxel_count, np.float32)
    observation_counts = np.zeros(voxel_count, np.float32)
    min_surface_distances = np.full(voxel_count, truncation)
    colour_sums = np.zeros((voxel_count, 4), np.float32)
    instance_ids = np.zeros(voxel_count, np.int16)
    for frame_index in range(len(images.ranges)):
        camera_position = images.camera_positions[frame_index]
        projection = images.projections[frame_index]
        ranges = images.ranges[frame_index]
        for block_index, (x, y, z) in enumerate(block_coordinates * _BLOCK_SIZE):
            block_centre = ((x + 1.5) * voxel_size, (y + 1.5) * voxel_size, (z + 1.5) * voxel_size)
            u, v, _ = _project_point(projection, camera_position, block_centre)
            if abs(u / width - 0.5) > _MAX_BLOCK_IMAGE_OFFSET or abs(v / height - 0.5) > _MAX_BLOCK_IMAGE_OFFSET:
                continue
            for index_in_block, (i, j, k) in enumerate(np.ndindex(_BLOCK_SIZE, _BLOCK_SIZE, _BLOCK_SIZE)):
                voxel_position = ((x + i) * voxel_size, (y + j) * voxel_size, (z + k) * voxel_size)
                u, v, voxel_range = _project_point(projection, camera_position, voxel_position)
                if not (0 <= u < width - 1 and 0 <= v < height - 1):
                    continue
                measured_range = _interpolate_range(ranges, u, v)
                signed_distance = measured_range - voxel_range
                if measured_range == 0 or signed_distance < -truncation:
                    continue
                voxel_index = block_index * _BLOCK_SIZE**3 + index_in_block
                pixel = (frame_index, round(v), round(u))
                distance_sums[voxel_index] += min(signed_distance, truncation)
                observation_counts[voxel_index] += 1
                if signed_distance < truncation:
                    for channel in range(3):
                        colour_sums[voxel_index, channel] += images.colours[(*pixel, channel)]
                    colour_sums[voxel_index, 3] += 1
                if abs(signed_distance) < min_surface_distances[voxel_index]:
                    min_surface_distances[voxel_index] = abs(signed_distance)
                    instance_ids[voxel_index] = images.instance_ids[pixel]
    tsdf = np.where(observation_counts > 0, distance_sums / np.maximum(observation_counts, 1), _UNOBSERVED_DISTANCE_M)
    return tsdf, colour_sums, instance_ids


@compile_kernel(fastmath=True, inline="always")
def _project_point(
    projection: np.ndarray, camera_position: np.ndarray, point: tuple[float, float, float]
) -> tuple[float, float, float]:
    """Returns the point's column, row and range. A point behind the camera projects far outside the image."""
    x = point[0] - camera_position[0]
    y = point[1] - camera_position[1]
    z = point[2] - camera_position[2]
    depth = projection[2, 0] * x + projection[2, 1] * y + projection[2, 2] * z
    if depth < _MIN_DEPTH_M:
        return _OFF_IMAGE_COORDINATE, _OFF_IMAGE_COORDINATE, 0.0
    u = projection[0, 0] * x + projection[0, 1] * y + projection[0, 2] * z
    v = projection[1, 0] * x + projection[1, 1] * y + projection[1, 2] * z
    return u / depth, v / depth, np.sqrt(x * x + y * y + z * z)


@compile_kernel(fastmath=True, inline="always")
def _interpolate_range(ranges: np.ndarray, u: float, v: float) -> float:
    """Bilinear interpolation, or the nearest pixel at a depth discontinuity."""
    column = int(u)
    row = int(v)
    top_left = ranges[row, column]
    top_right = ranges[row, column + 1]
    bottom_left = ranges[row + 1, column]
    bottom_right = ranges[row + 1, column + 1]
    min_range = min(top_left, top_right, bottom_left, bottom_right)
    max_range = max(top_left, top_right, bottom_left, bottom_right)
    if min_range <= _MAX_DISCONTINUITY_RANGE_RATIO * max_range:
        return ranges[round(v), round(u)]
    top = top_left + (top_right - top_left) * (u - column)
    bottom = bottom_left + (bottom_right - bottom_left) * (u - column)
    return top + (bottom - top) * (v - row)


@compile_kernel()
def _find_zero_crossings(
    tsdf: np.ndarray, block_index_grid: np.ndarray, block_coordinates: np.ndarray, max_step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Finds where `tsdf` changes sign by less than `max_step` between adjacent voxels.

    Returns each crossing's position in voxel units, and the index of the voxel on its negative side.
    """
    vertices = np.empty((len(tsdf), 3), np.float32)
    voxel_indices = np.empty(len(tsdf), np.int64)
    vertex_count = 0
    for block_index, (x, y, z) in enumerate(block_coordinates * _BLOCK_SIZE):
        for index_in_block, (i, j, k) in enumerate(np.ndindex(_BLOCK_SIZE, _BLOCK_SIZE, _BLOCK_SIZE)):
            voxel_index = block_index * _BLOCK_SIZE**3 + index_in_block
            distance = tsdf[voxel_index]
            if distance >= 0:
                continue
            for dx, dy, dz in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
                neighbor = (x + i + dx, y + j + dy, z + k + dz)
                neighbor_index = _find_voxel_index(block_index_grid, neighbor)
                if neighbor_index < 0:
                    continue
                neighbor_distance = tsdf[neighbor_index]
                if 0 <= neighbor_distance < distance + max_step:
                    fraction = neighbor_distance / (neighbor_distance - distance)
                    vertices[vertex_count, 0] = neighbor[0] - dx * fraction
                    vertices[vertex_count, 1] = neighbor[1] - dy * fraction
                    vertices[vertex_count, 2] = neighbor[2] - dz * fraction
                    voxel_indices[vertex_count] = voxel_index
                    vertex_count += 1
    return vertices[:vertex_count], voxel_indices[:vertex_count]


@compile_kernel(inline="always")
def _find_voxel_index(block_index_grid: np.ndarray, voxel: tuple[int, int, int]) -> int:
    """The result is negative if the voxel's block is not allocated."""
    x, y, z = voxel
    block_index = block_index_grid[x // _BLOCK_SIZE, y // _BLOCK_SIZE, z // _BLOCK_SIZE]
    index_in_block = (x % _BLOCK_SIZE * _BLOCK_SIZE + y % _BLOCK_SIZE) * _BLOCK_SIZE + z % _BLOCK_SIZE
    return block_index * _BLOCK_SIZE**3 + index_in_block
