"""Predictions in the format that ScanRefer's benchmark/eval.py reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from vg3d_ros.datasets.scannet import OTHER_CLASS, get_object_class
from vg3d_ros.evaluation.protocols import EvaluationRecord
from vg3d_ros.geometry.boxes import compute_corners

SCANREFER_CORNER_ORDER = [7, 5, 1, 3, 6, 4, 0, 2]


def build_benchmark_predictions(
    records: Sequence[EvaluationRecord], class_by_label: Mapping[str, str]
) -> list[dict[str, Any]]:
    """As in ScanRefer, an object is unique if no other described object of its scan has its class."""
    class_by_target = {
        (description.scan_name, description.target_id): get_object_class(class_by_label.get(description.target_label))
        for description in (record.description for record in records)
    }
    object_counts = Counter((scan_name, class_name) for (scan_name, _), class_name in class_by_target.items())
    predictions = []
    for record in records:
        description = record.description
        class_name = class_by_target[description.scan_name, description.target_id]
        predictions.append(
            {
                "scene_id": description.scan_name,
                "object_id": str(description.target_id),
                "ann_id": description.annotation_id,
                "bbox": compute_corners(record.bounds)[SCANREFER_CORNER_ORDER].tolist(),
                "unique_multiple": int(object_counts[description.scan_name, class_name] != 1),
                "others": int(class_name == OTHER_CLASS),
            }
        )
    return predictions
