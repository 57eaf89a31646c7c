"""Aggregates evaluation records into the papers' accuracies, and throughput."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vg3d_ros.evaluation.protocols import EvaluationRecord, TargetMatch
from vg3d_ros.options import Mode

IOU_THRESHOLDS = (0.25, 0.5)
CORRECT_IOU_THRESHOLD = IOU_THRESHOLDS[0]


def summarize_records(records: Sequence[EvaluationRecord], mode: Mode) -> dict[str, Any]:
    """Returns what `vg3d eval --json` prints. Accuracies are percentages, and cover the labelled records."""
    matches = [record.match for record in records if record.match]
    is_found = np.array([record.is_found for record in records if record.match], bool)
    is_unique = np.array([match.is_unique for match in matches], bool)
    hits = _compute_hits(matches, mode) | {"said found": is_found}
    subset_masks = {"unique": is_unique, "multiple": ~is_unique, "overall": np.ones_like(is_unique)}

    accuracy = {}
    for subset, subset_mask in subset_masks.items():
        if subset_mask.any():
            subset_hits = {metric: is_hit[subset_mask] for metric, is_hit in hits.items()}
            subset_hits["right when found"] = hits[f"box@{CORRECT_IOU_THRESHOLD}"][subset_mask & is_found]
            percentages = {metric: 100 * float(is_hit.mean()) for metric, is_hit in subset_hits.items() if len(is_hit)}
            accuracy[subset] = {"sentences": int(subset_mask.sum())} | percentages

    encode_seconds = float(np.mean([record.encode_seconds for record in records]))
    query_seconds = float(np.mean([record.query_seconds for record in records]))
    throughput = {"with encoding": 1 / (encode_seconds + query_seconds), "on an encoded map": 1 / query_seconds}
    return {"accuracy": accuracy, "queries a second": throughput}


def _compute_hits(matches: Sequence[TargetMatch], mode: Mode) -> dict[str, np.ndarray]:
    """Returns a boolean per match for each metric. ESS3D's thresholds are exclusive, and ConcreteNet's inclusive."""
    box_ious = np.array([match.box_iou for match in matches])
    if mode == "box":
        return {f"box@{threshold}": box_ious > threshold for threshold in IOU_THRESHOLDS}
    mask_ious = np.array([match.mask_iou for match in matches])
    return {
        **{f"box@{threshold}": box_ious >= threshold for threshold in IOU_THRESHOLDS},
        **{f"mask@{threshold}": mask_ious >= threshold for threshold in IOU_THRESHOLDS},
        "class": np.array([match.has_correct_class for match in matches], bool),
    }
