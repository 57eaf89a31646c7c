import json

import numpy as np
import pytest
from dataset_files import ALIGNMENT
from rooms import SOFA

from vg3d_ros.cli import main
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_iou

COMMON_METRICS = {"sentences", "box@0.25", "box@0.5", "said found", "right when found"}
MASK_METRICS = {"mask@0.25", "mask@0.5", "class"}


@pytest.mark.parametrize("mode", ["box", "mask"])
def test_scores_the_subsets_and_exports_aligned_boxes(scannet, room, tmp_path, capsys, mode):
    assert main(f"eval scanrefer --data {scannet} --mode {mode} --json --export {tmp_path}/out.json".split()) == 0
    accuracy = json.loads(capsys.readouterr().out)["accuracy"]
    assert [accuracy[subset]["sentences"] for subset in ("unique", "multiple", "overall")] == [1, 2, 3]
    assert set(accuracy["overall"]) == (COMMON_METRICS | MASK_METRICS if mode == "mask" else COMMON_METRICS)
    assert accuracy["unique"]["box@0.5"] == 100
    if mode == "mask":
        assert accuracy["unique"]["mask@0.5"] == 100
        assert accuracy["overall"]["class"] == 100
    sofa = json.loads((tmp_path / "out.json").read_text())[1]
    assert (sofa["unique_multiple"], sofa["others"]) == (0, 0)
    assert (sofa["scene_id"], sofa["object_id"], sofa["ann_id"]) == ("scene0001_00", str(SOFA), "0")
    assert room.compute_box_iou(compute_bounds(np.array(sofa["bbox"])), SOFA) > 0.6


def test_exports_the_unlabelled_test_split(scannet, room, tmp_path):
    assert main(f"eval scanrefer --data {scannet} --split test --export {tmp_path}/out.json".split()) == 0
    sofa = json.loads((tmp_path / "out.json").read_text())[1]
    expected_bounds = compute_bounds(ALIGNMENT.inverse.apply(room.xyz[room.find_point_indices(SOFA)]))
    assert compute_iou(compute_bounds(np.array(sofa["bbox"])), expected_bounds) > 0.6


def test_prints_a_table_for_simulated_rooms(capsys):
    assert main(["eval", "simulated", "--rooms", "1", "--posed"]) == 0
    assert "mask@0.25" in capsys.readouterr().out
