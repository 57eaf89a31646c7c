import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from vg3d_ros.errors import InputError
from vg3d_ros.geometry import grid
from vg3d_ros.geometry.boxes import compute_group_bounds
from vg3d_ros.models.bundled.voxelization import voxelize_surface_features
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.simulation.scan_generation import simulate_scan
from vg3d_ros.training.bundled import replay
from vg3d_ros.training.bundled.perception_dataset import BOX_PADDING, PerceptionDataset, concatenate_batches
from vg3d_ros.training.bundled.replay import augment_cached_batch, mix_replay_batches

VOXEL_SIZE = 0.05


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("scans") / "0.npz"
    simulate_scan(0, {}).save(path)
    return PerceptionDataset([path], VOXEL_SIZE, 6000)


@pytest.mark.parametrize("seed", range(12))
def test_augmented_batch_equals_the_voxelization_of_its_points(dataset, seed):
    batch = augment_cached_batch(dataset[seed], RandomGenerator(seed), VOXEL_SIZE).sort_by_key()
    is_first_crop = batch.keys >> grid.BATCH_SHIFT == 0
    expected = voxelize_surface_features(batch.xyz[is_first_crop].numpy(), None, VOXEL_SIZE)
    assert_array_equal(batch.keys[is_first_crop], expected.voxels.keys)
    assert_allclose(batch.features[is_first_crop, 4:], expected.features[:, 4:], atol=2e-3)


def test_concatenated_batches_have_distinct_keys_and_instance_ids(dataset):
    batch = concatenate_batches([dataset[0], augment_cached_batch(dataset[0], RandomGenerator(1), VOXEL_SIZE)])
    xyz = batch.xyz.numpy()
    instance_ids = batch.instance_ids.numpy()
    instance_count = len(batch.bounds)
    assert len(batch.keys.unique()) == 2 * len(dataset[0].keys)
    assert_allclose(batch.bounds, compute_group_bounds(xyz, instance_ids, instance_count) + BOX_PADDING, atol=1e-5)
    assert_allclose(batch.centroids, grid.compute_group_means(xyz, instance_ids + 1, instance_count + 1)[1:], atol=1e-5)


def test_batch_index_overflow_is_refused(dataset):
    with pytest.raises(InputError, match="512 crops"):
        concatenate_batches([dataset[0]] * 200)


@pytest.mark.parametrize("buffer_size", [2, 400])
def test_resuming_reproduces_the_replayed_batches(dataset, buffer_size, monkeypatch):
    def load_batches(indices):
        return (dataset[index] for index in indices)

    def get_last_batch(first_index):
        return list(mix_replay_batches(range(first_index, 12, 2), load_batches, 2, VOXEL_SIZE, torch.device("cpu")))[-1]

    monkeypatch.setattr(replay, "REPLAY_BUFFER_SIZE", buffer_size)
    resumed_batch = get_last_batch(11)
    assert_close(resumed_batch, get_last_batch(1), atol=0, rtol=0)
    assert len(resumed_batch.keys) > 2 * len(dataset[11].keys)
