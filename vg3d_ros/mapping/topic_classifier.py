"""Decides whether a topic carries whole maps or increments."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.mapping.registration import (
    MAX_CORRESPONDENCE_DISTANCE_METRES,
    MAX_SURFACE_GAP_METRES,
    MIN_NEARBY_FRACTION,
    Surface,
    sample_points,
)

MIN_COVERAGE = 0.75  # the remainder allows for objects that the mapper has removed
MAX_REPEAT_DISTANCE_RATIO = 0.3  # of the nearest to the second nearest point; 9% of unrelated points are below it
MIN_REPEATED_FRACTION = 0.4
MIN_GROWTH_FACTOR = 1.3
MAX_SHRINK_FACTOR = 0.95
YAW_HYPOTHESIS_COUNT = 12
MIN_RELOCATED_OVERLAP = 0.92


def is_whole_map_topic(earlier_clouds: Sequence[np.ndarray], last_cloud: np.ndarray, is_latched: bool) -> bool:
    """Whether `last_cloud` supersedes `earlier_clouds`. Each is an (N, 3) array of finite points in one frame.

    It must contain each of them, in place or displaced by a loop closure. Repeated scans of one room do that too, and
    are denser when fused. So the topic must also be latched, grow steadily, repeat its points or be displaced.
    """
    surface = Surface(last_cloud)
    samples = [sample_points(cloud) for cloud in earlier_clouds]
    is_displaced = False
    for sample in samples:
        is_covered = surface.measure_coverage(sample, MAX_SURFACE_GAP_METRES) >= MIN_COVERAGE
        if surface.is_displaced_copy(sample) or (not is_covered and _is_relocated_copy(surface, sample)):
            is_displaced = True
        elif not is_covered:
            return False
    counts = np.array([len(cloud) for cloud in (*earlier_clouds, last_cloud)])
    is_growing = counts[-1] >= MIN_GROWTH_FACTOR * counts[0] and (counts[1:] >= MAX_SHRINK_FACTOR * counts[:-1]).all()
    return bool(is_latched or is_displaced or is_growing or _has_repeated_points(samples, last_cloud))


def _is_relocated_copy(surface: Surface, sample: np.ndarray) -> bool:
    """Searches the yaws that ICP cannot reach. A copy that is far away is another, similar room."""
    if surface.measure_coverage(sample, MAX_CORRESPONDENCE_DISTANCE_METRES) < MIN_NEARBY_FRACTION:
        return False
    yaws = np.linspace(0, 2 * np.pi, YAW_HYPOTHESIS_COUNT, endpoint=False)
    hypotheses = (RigidTransform.from_yaw(yaw).apply(sample - sample.mean(0)) + surface.sample.mean(0) for yaw in yaws)
    return any(surface.measure_overlap(surface.align_points(xyz)) >= MIN_RELOCATED_OVERLAP for xyz in hypotheses)


def _has_repeated_points(samples: Sequence[np.ndarray], last_cloud: np.ndarray) -> bool:
    tree = KDTree(last_cloud, balanced_tree=False, compact_nodes=False)
    distances = [tree.query(sample, 2)[0] for sample in samples]
    fractions = [np.mean(pair[:, 0] <= MAX_REPEAT_DISTANCE_RATIO * pair[:, 1]) for pair in distances]
    return bool(np.median(fractions) >= MIN_REPEATED_FRACTION)
