import numpy as np

from vg3d_ros.geometry.components import compute_main_component_mask


def test_fragment_below_a_table_top_is_kept_and_other_outliers_are_removed():
    table_top = np.mgrid[0:1:0.05, 0:1:0.05, 0.75:0.76].reshape(3, -1).T
    leg_fragment = (0.9, 0.9, 0.1)
    outlier_beside = (1.5, 0.5, 0.1)
    outlier_above = (0.5, 0.5, 1.4)
    xyz = np.float32([*table_top, leg_fragment, outlier_beside, outlier_above])
    mask = compute_main_component_mask(xyz, np.zeros(len(xyz), int), 0.1)
    assert mask.tolist() == [True] * len(table_top) + [True, False, False]
