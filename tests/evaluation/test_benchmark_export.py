import numpy as np

from vg3d_ros.datasets.labelled_dataset import Description
from vg3d_ros.evaluation.benchmark_export import build_benchmark_predictions
from vg3d_ros.evaluation.protocols import EvaluationRecord


def test_exported_subsets_count_the_described_objects_of_each_scan():
    targets = [("a", 0, "chair"), ("a", 1, "office chair"), ("a", 2, "couch"), ("a", 2, "couch"), ("a", 3, "wall")]
    targets += [("a", 4, "book"), ("b", 0, "chair"), ("b", 1, "book")]
    records = [EvaluationRecord(Description(*target, "text"), np.zeros((2, 3)), 1, True, 0, 0) for target in targets]
    class_by_label = {"chair": "chair", "office chair": "chair", "couch": "sofa", "wall": "wall"}
    predictions = build_benchmark_predictions(records, class_by_label)
    assert [entry["unique_multiple"] for entry in predictions] == [1, 1, 0, 0, 1, 1, 0, 0]
    assert [entry["others"] for entry in predictions] == [0, 0, 0, 0, 1, 1, 0, 1]
