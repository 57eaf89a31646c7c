"""Extends each perception batch from a replay buffer, augmented on the device, so that a GPU does not wait for data."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from vg3d_ros.geometry import grid
from vg3d_ros.models.bundled.voxelization import COLOR_CHANNELS, HAS_COLOR_CHANNEL, build_feature_transform
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.sparse.voxels import DeviceVoxels
from vg3d_ros.training.bundled.perception_dataset import PerceptionBatch, concatenate_batches
from vg3d_ros.training.loop import BatchLoader

REPLAY_BUFFER_SIZE = 400  # batches
MAX_VOXEL_SHIFT = 8  # A translation changes how the voxels fall into the coarser grids.
COLOR_KEEP_PROBABILITY = 0.88


def mix_replay_batches(
    batch_indices: range, load_batches: BatchLoader, replay_count: int, voxel_size: float, device: torch.device
) -> Iterator[PerceptionBatch]:
    """Yields each batch with `replay_count` recent ones. A resumed run first refills the replay buffer."""
    buffer_size = REPLAY_BUFFER_SIZE if replay_count else 0
    replay_buffer: deque[PerceptionBatch] = deque(maxlen=buffer_size)
    stride = batch_indices.step
    refill_count = min(buffer_size, batch_indices.start // stride)
    loaded_indices = range(batch_indices.start - refill_count * stride, batch_indices.stop, stride)
    for batch_index, loaded_batch in zip(loaded_indices, load_batches(loaded_indices), strict=True):
        batch = loaded_batch.to(device)
        replay_buffer.append(batch)
        if batch_index in batch_indices:
            rng = RandomGenerator(f"replay {batch_index}")
            replays = [augment_cached_batch(rng.choice(replay_buffer), rng, voxel_size) for _ in range(replay_count)]
            yield concatenate_batches([batch, *replays])


def augment_cached_batch(batch: PerceptionBatch, rng: RandomGenerator, voxel_size: float) -> PerceptionBatch:
    """Swaps and flips x and y, translates by whole voxels and jitters the colour, without voxelizing again."""

    def upload_array(array: np.ndarray, dtype: torch.dtype = batch.xyz.dtype) -> Tensor:
        return torch.from_numpy(array).to(dtype).to(batch.xyz.device, non_blocking=True)

    axis_order = rng.choice([[0, 1, 2], [1, 0, 2]])
    axis_signs = (rng.choice([-1, 1]), rng.choice([-1, 1]), 1)
    symmetry = np.eye(3)[axis_order] * axis_signs
    voxel_shift = np.array([*(rng.randrange(-MAX_VOXEL_SHIFT, MAX_VOXEL_SHIFT) for _ in "xy"), 0])

    origin_key = int(grid.pack_keys(voxel_shift + np.minimum(axis_signs, 0)))  # A flip maps voxel 0 to voxel -1.
    axis_key_offsets = upload_array(grid.compute_key_offsets(symmetry), batch.keys.dtype)
    spatial_keys = (DeviceVoxels(batch.keys).coordinates * axis_key_offsets).sum(1) + origin_key
    batch_bits = batch.keys >> grid.BATCH_SHIFT << grid.BATCH_SHIFT

    matrix = upload_array(symmetry)
    translation = upload_array(voxel_shift * voxel_size)
    corners = batch.bounds @ matrix + translation
    return batch._replace(
        keys=spatial_keys + batch_bits,
        features=batch.features @ upload_array(_sample_feature_transform(symmetry, rng)),
        xyz=batch.xyz @ matrix + translation,
        centroids=batch.centroids @ matrix + translation,
        bounds=torch.stack(corners.aminmax(dim=1), 1),
    )


def _sample_feature_transform(symmetry: np.ndarray, rng: RandomGenerator) -> np.ndarray:
    """Returns the matrix that applies `symmetry`, colour jitter and colour dropout to the voxel features."""
    transform = build_feature_transform(symmetry)
    color_rows = transform[: HAS_COLOR_CHANNEL + 1]  # a view, of the three colours and the flag
    color_rows[COLOR_CHANNELS, COLOR_CHANNELS] = np.eye(3) * rng.uniform(0.8, 1.2)
    color_rows[:, COLOR_CHANNELS] += rng.spawn_numpy_generator().normal(0, 0.04, (4, 3))
    color_rows[HAS_COLOR_CHANNEL, COLOR_CHANNELS] += rng.gauss(0, 0.2)  # brightness, since the flag is 1
    color_rows *= rng.bernoulli(COLOR_KEEP_PROBABILITY)
    return transform
