"""A regression test of the bundled weights, on simulated rooms whose seeds no training uses."""

from collections import Counter

import numpy as np
import pytest

from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_iou
from vg3d_ros.simulation.scan_generation import simulate_scan
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES

SEEDS = (-2, -3, -4, -5, -6, -7)
MIN_POINT_COUNT = 300
ABSENT_CLASSES = ("bathtub", "piano", "refrigerator", "bed", "toilet")


@pytest.fixture(scope="module")
def encoded_scans(grounder):
    scans = [simulate_scan(seed, {}) for seed in SEEDS]
    return [(scan, grounder.encode(scan.xyz, scan.rgb)) for scan in scans]


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_unique_objects_are_found_by_name(grounder, encoded_scans, mode):
    is_correct = []
    is_found = []
    for scan, scene in encoded_scans:
        class_counts = Counter(instance.category for instance in scan.objects)
        for instance_id, instance in enumerate(scan.objects):
            xyz = scan.xyz[scan.instance_ids == instance_id]
            if (
                class_counts[instance.category] == 1
                and len(xyz) >= MIN_POINT_COUNT
                and instance.category not in BACKGROUND_CLASSES
            ):
                result = grounder.ground(scene, f"the {instance.category}", mode)
                is_correct.append(compute_iou(result.candidates[0].bounds, compute_bounds(xyz)) > 0.25)
                is_found.append(result.status == "found")
    assert len(is_correct) >= 20
    assert np.mean(is_correct) > 0.75
    assert np.mean(is_found) > 0.6
    assert np.mean(np.array(is_correct)[is_found]) > 0.85


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_absent_objects_are_not_found(grounder, encoded_scans, mode):
    statuses = [
        grounder.ground(scene, f"the {name}", mode).status
        for scan, scene in encoded_scans
        for name in ABSENT_CLASSES
        if all(instance.category != name for instance in scan.objects)
    ]
    assert statuses.count("not_found") > 0.9 * len(statuses)
