import numpy as np
from numpy.testing import assert_allclose

from vg3d_ros.training.concretenet.augmentation import sample_augmentation


def test_augmentation_matches_the_authors(golden):
    expected = golden("concretenet_operators")
    case = golden("concretenet_small")
    centered_xyz = case["in_xyz"] - case["in_xyz"].mean(0)
    augmentation = sample_augmentation(centered_xyz, case["in_rgb"] / 127.5 - 1, 0.02, np.random.RandomState(0))
    assert_allclose((centered_xyz @ augmentation.matrix)[::16], expected["aug_xyz"], atol=1e-5)
    assert_allclose(augmentation.colors[::16], expected["aug_colour"], atol=1e-5)
    assert_allclose(augmentation.grid_positions[::16], expected["aug_grid"], atol=1e-3)
