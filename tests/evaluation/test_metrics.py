import numpy as np

from vg3d_ros.datasets.labelled_dataset import Description
from vg3d_ros.evaluation.metrics import summarize_records
from vg3d_ros.evaluation.protocols import EvaluationRecord, TargetMatch


def build_record(match, is_found):
    description = Description("scan", 0, "chair", "the chair")
    return EvaluationRecord(description, np.zeros((2, 3)), 1, is_found, 0.75, 0.25, match)


def test_only_mask_mode_counts_an_iou_equal_to_the_threshold():
    records = [build_record(TargetMatch(True, box_iou=0.5, mask_iou=0.25), is_found=True)]
    assert summarize_records(records, "box")["accuracy"]["overall"]["box@0.5"] == 0
    metrics = summarize_records(records, "mask")["accuracy"]["overall"]
    assert [metrics[name] for name in ("box@0.5", "mask@0.25", "mask@0.5")] == [100, 100, 0]


def test_summary_splits_subsets_and_skips_unlabelled_records():
    records = [
        build_record(TargetMatch(is_unique=True, box_iou=0.3), is_found=False),
        build_record(TargetMatch(is_unique=False, box_iou=0.9), is_found=True),
        build_record(TargetMatch(is_unique=False, box_iou=0.1), is_found=True),
        build_record(None, is_found=True),
    ]
    summary = summarize_records(records, "box")
    accuracy = summary["accuracy"]
    assert accuracy["unique"] == {"sentences": 1, "box@0.25": 100, "box@0.5": 0, "said found": 0}
    assert accuracy["multiple"]["right when found"] == 50
    assert accuracy["overall"]["sentences"] == 3
    assert summary["queries a second"] == {"with encoding": 1, "on an encoded map": 4}
