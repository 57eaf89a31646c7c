import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from vg3d_ros.geometry.overlap import compute_containment_nms_mask, compute_iou, compute_nms_mask


@given(st.integers(0, 1000))
def test_iou_of_arrays_and_tensors_equals_a_voxel_count(seed):
    bounds = np.sort(np.random.default_rng(seed).integers(0, 8, (2, 2, 3)), axis=1) + np.array([[0], [1]])
    occupancy = np.zeros((2, 9, 9, 9), bool)
    for volume, (low, high) in zip(occupancy, bounds, strict=True):
        volume[tuple(map(slice, low, high))] = True
    expected = occupancy.all(0).sum() / occupancy.any(0).sum()
    assert compute_iou(*bounds.astype(float)) == expected
    assert compute_iou(*torch.tensor(bounds).double()) == expected


def test_suppressed_entry_suppresses_no_other():
    is_duplicate = np.abs(np.subtract.outer(range(4), range(4))) == 1
    assert compute_nms_mask(is_duplicate).tolist() == [True, False, True, False]


def test_loose_box_around_an_instance_of_its_class_is_suppressed():
    labels, bounds = zip(
        ("mug", [(0, 0, 0.75), (0.13, 0.13, 0.86)]),
        ("mug", [(-0.12, -0.14, 0.73), (0.16, 0.17, 0.87)]),
        ("table", [(-0.5, -0.5, 0), (0.5, 0.5, 0.9)]),
        ("mug", [(0.14, 0, 0.75), (0.27, 0.13, 0.86)]),
        strict=True,
    )
    assert compute_containment_nms_mask(np.array(bounds), np.equal.outer(labels, labels)).tolist() == [
        True,
        False,
        True,
        True,
    ]
