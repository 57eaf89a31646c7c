import json
from types import SimpleNamespace

import numpy as np
from PIL import Image
from results import create_plural_result

from vg3d_ros.cli.ground_output import format_result
from vg3d_ros.geometry.boxes import compute_bounds, fit_upright_box
from vg3d_ros.result import Candidate, Result, Status
from vg3d_ros.visualization.figures import draw_results
from vg3d_ros.visualization.selection import collect_point_indices


def test_json_has_answer_count_intent_destination_and_constraints():
    output = json.loads(format_result("the chairs", create_plural_result(), as_json=True))
    assert (output["answer_count"], output["intent"], output["destination"]) == (2, "find", "to me")
    assert output["constraints"] == [
        {"text": "chairs", "state": "satisfied"},
        {"text": r"$\x$", "state": "unverifiable"},
    ]


def test_text_has_ranks_failed_constraints_and_destination():
    lines = format_result("the chairs", create_plural_result(), as_json=False).splitlines()
    assert lines[2].split()[:4] == ["#2", "chair", "score", "0.80"]
    assert [line.endswith("(not selected)") for line in lines[1:4]] == [False, False, True]
    assert lines[4:] == [r"  unverifiable: $\x$", "  destination: to me"]


def test_plural_target_has_each_point_of_each_answer_once():
    assert collect_point_indices(create_plural_result().answers).tolist() == [0, 1, 2]


def test_picture_accepts_a_constraint_with_invalid_mathtext(tmp_path):
    scene = SimpleNamespace(xyz=np.random.default_rng(0).uniform(0, 3, (500, 3)), up_rotation=np.eye(3))
    draw_results(tmp_path / "chairs.png", scene, None, [("the chairs", create_plural_result())])
    pixels = np.asarray(Image.open(tmp_path / "chairs.png"))[..., :3]
    assert (pixels == (230, 0, 126)).all(2).any()


def test_picture_has_a_close_view_of_a_small_answer(tmp_path):
    rng = np.random.default_rng(0)
    xyz = np.concatenate([rng.uniform(-0.04, 0.04, (300, 3)) + (2, 2, 0.04), rng.uniform(0, (8, 8, 0), (20_000, 3))])
    mug = Candidate(0.9, compute_bounds(xyz[:300]), fit_upright_box(xyz[:300], np.eye(3)), np.arange(300), "mug")
    scene = SimpleNamespace(xyz=xyz, up_rotation=np.eye(3))
    draw_results(tmp_path / "mug.png", scene, None, [("the mug", Result(Status.FOUND, "", [mug]))])
    pixels = np.asarray(Image.open(tmp_path / "mug.png")).astype(int)
    is_tinted = (pixels[..., 0] - pixels[..., 1] > 60) & (pixels[..., 0] - pixels[..., 1] < 130)
    assert is_tinted[:, -pixels.shape[1] // 3 :].sum() > 80**2
