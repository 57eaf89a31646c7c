import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from vg3d_ros.cloud import records
from vg3d_ros.mapping import accumulator as accumulator_module
from vg3d_ros.mapping.accumulator import Accumulator


def create_line_cloud(xs, rgb=None):
    return records.from_arrays(np.outer(xs, [1.0, 0, 0]), rgb and np.array(rgb, np.uint8))


@given(st.integers(0, 10**6))
def test_points_are_voxel_means_in_order_of_first_observation(seed):
    rng = np.random.default_rng(seed)
    origin = rng.choice([0, 5e6])
    clouds = [rng.uniform(-0.4, 0.4, (rng.integers(300), 3)) + origin for _ in range(5)]
    accumulator = Accumulator(create_line_cloud([]).dtype, 0.125)
    expected = {}
    for time, xyz in enumerate(clouds):
        accumulator.add_cloud(records.from_arrays(xyz, None), time)
        cells = np.floor(xyz / 0.125)
        for cell in dict.fromkeys(map(tuple, cells)):
            expected.setdefault(cell, []).append(xyz[(cells == cell).all(1)].mean(0))
    means = [np.mean(points, axis=0) for points in expected.values()]
    assert_allclose(records.extract_positions(accumulator.export_cloud()), means, rtol=0, atol=1e-7)


def test_colors_are_averaged_and_invalid_points_ignored():
    first = create_line_cloud([0.01, np.nan, 1e30], [(200, 0, 10)] * 3)
    accumulator = Accumulator(first.dtype, 0.1)
    accumulator.add_cloud(first, 1)
    accumulator.add_cloud(create_line_cloud([0.03], [(100, 50, 10)]), 2)
    assert records.extract_colors(accumulator.export_cloud()).tolist() == [[150, 25, 10]]


def test_untouched_or_repeated_points_keep_their_bytes(room):
    cloud = records.from_arrays(room.xyz, room.rgb)
    accumulator = Accumulator(cloud.dtype, 0.04)
    accumulator.add_cloud(cloud, 1)
    expected = accumulator.export_cloud().tobytes()
    accumulator.add_cloud(cloud, 2)
    accumulator.add_cloud(records.from_arrays(room.xyz + np.float32(20), room.rgb), 3)
    assert accumulator.export_cloud().tobytes().startswith(expected)


def test_least_recently_observed_points_are_removed_and_counted():
    accumulator = Accumulator(create_line_cloud([]).dtype, 0.1)
    for time, xs in enumerate([[0, 1], [2, 3], [0]]):
        accumulator.add_cloud(create_line_cloud(xs), time)
    assert accumulator.remove_oldest(3) == 1
    accumulator.add_cloud(create_line_cloud([3, 4]), 3)
    assert accumulator.export_cloud()["x"].tolist() == [0, 2, 3, 4]


def test_voxel_observed_once_is_an_outlier_only_beside_a_confirmed_one():
    accumulator = Accumulator(create_line_cloud([]).dtype, 0.01)
    for time, xs in enumerate([[0.005, 0.025, 1], [0.005], [0.005], [0.005]]):
        accumulator.add_cloud(create_line_cloud(xs), time)
    assert accumulator.find_outliers().tolist() == [False, True, False]


def test_rehashing_is_linear_in_the_points_added(monkeypatch):
    rehashed_counts = []
    fill_table = accumulator_module._fill_table

    def count_rehashed_points(slots, voxels, count):
        rehashed_counts.append(count)
        fill_table(slots, voxels, count)

    monkeypatch.setattr(accumulator_module, "_fill_table", count_rehashed_points)
    accumulator = Accumulator(create_line_cloud([]).dtype, 0.1)
    for index in range(1000):
        accumulator.add_cloud(create_line_cloud(np.arange(100) + 100 * index), index)
    assert sum(rehashed_counts) < 3 * len(accumulator) == 300_000
