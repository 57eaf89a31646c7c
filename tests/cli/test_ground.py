import json

import numpy as np
import pytest
from PIL import Image
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, WEST_CHAIR

from vg3d_ros import Grounder
from vg3d_ros.cli import main
from vg3d_ros.cloud.files import SAMPLE_MAP, read_cloud, write_cloud
from vg3d_ros.cloud.points import Points


@pytest.fixture
def run_ground(capsys):
    def run_command(*arguments):
        status = main(["ground", *map(str, arguments), "--json"])
        output = capsys.readouterr()
        return status, [json.loads(line) for line in output.out.splitlines()], output.err

    return run_command


@pytest.mark.parametrize("mode", ["mask", "box"])
def test_prints_a_line_for_each_sentence(run_ground, room, mode):
    status, lines, _ = run_ground(
        SAMPLE_MAP, "the red chair", "the chair on my left", "--mode", mode, "--viewpoint", 1.5, 0.2, 1.2, 0, 1, -0.2
    )
    assert status == 0
    assert [(line["query"], line["status"]) for line in lines] == [
        ("the red chair", "found"),
        ("the chair on my left", "found"),
    ]
    assert room.compute_box_iou(lines[0]["candidates"][0]["bounds"], RED_CHAIR) > 0.4
    assert room.compute_box_iou(lines[1]["candidates"][0]["bounds"], WEST_CHAIR) > 0.4


@pytest.mark.parametrize(
    ("sentence", "instance_ids"), [("the sofa", [SOFA]), ("both blue chairs", [WEST_CHAIR, EAST_CHAIR])]
)
def test_saves_the_points_of_every_answer(run_ground, room, tmp_path, sentence, instance_ids):
    run_ground(SAMPLE_MAP, sentence, "--save-target", tmp_path / "target.pcd")
    expected_count = np.isin(room.instance_ids, instance_ids).sum()
    assert len(read_cloud(tmp_path / "target.pcd").points.xyz) == pytest.approx(expected_count, rel=0.15)


def test_saves_a_picture_for_a_sentence_with_mathtext(run_ground, tmp_path):
    run_ground(SAMPLE_MAP, r"the sofa $\x$", "--picture", tmp_path / "sofa.png")
    assert np.asarray(Image.open(tmp_path / "sofa.png")).std() > 20


def test_draws_the_voxels_kept_by_each_stage(run_ground, tmp_path):
    assert run_ground(SAMPLE_MAP, "the sofa", "--mode", "box", "--stages", tmp_path / "stages.png")[0] == 0
    picture = np.asarray(Image.open(tmp_path / "stages.png"))[..., :3]
    assert all((panel == (230, 0, 126)).all(2).any() for panel in np.split(picture, 4, axis=1)[:2])


def test_an_absent_object_exits_with_1_and_saves_no_target(run_ground, tmp_path):
    assert run_ground(SAMPLE_MAP, "the toilet", "--save-target", tmp_path / "a.ply")[0] == 1
    assert not (tmp_path / "a.ply").exists()


def test_answers_are_in_the_files_frame_and_in_metres(run_ground, room, tmp_path):
    write_cloud(tmp_path / "y.ply", Points(room.xyz[:, [1, 2, 0]] * 1000, room.rgb))
    assert "--units" in run_ground(tmp_path / "y.ply", "the red chair")[2]
    for up in ("auto", "y"):
        _, lines, _ = run_ground(tmp_path / "y.ply", "the red chair", "--units", "mm", "--up", up)
        assert room.compute_box_iou(np.array(lines[0]["candidates"][0]["bounds"])[:, [2, 0, 1]], RED_CHAIR) > 0.7


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["absent.ply", "a chair"], "does not exist"),
        ([__file__, "a chair"], "not a .ply"),
        ([SAMPLE_MAP], "give a sentence"),
        ([SAMPLE_MAP, "a chair", "--save-target", SAMPLE_MAP], "overwrite"),
    ],
)
def test_bad_input_exits_with_2(run_ground, arguments, expected_message):
    status, lines, errors = run_ground(*arguments)
    assert (status, lines) == (2, [])
    assert expected_message in errors


def test_json_has_an_approach_pose_only_for_a_found_answer(run_ground):
    _, (found, not_found), _ = run_ground(SAMPLE_MAP, "the green couch", "the bed")
    offset = np.subtract(found["approach_pose"]["position"], found["candidates"][0]["box"]["center"])
    assert 0.5 < np.linalg.norm(offset[:2]) < 2
    assert len(found["approach_pose"]["orientation"]) == 4
    assert not_found["approach_pose"] is None


def test_sentence_can_use_a_name_from_the_names_file(run_ground, room, tmp_path):
    grounder = Grounder(names_file=tmp_path / "names.yaml")
    scene = grounder.encode(room.xyz, room.rgb)
    grounder.name_object(scene, "the throne", grounder.ground(scene, "the red chair").answers[0].id)
    status, (named, described), _ = run_ground(
        SAMPLE_MAP, "go to the throne", "the red chair", "--names", tmp_path / "names.yaml"
    )
    assert status == 0
    assert named["candidates"][0]["id"] == described["candidates"][0]["id"] > 0


def test_names_file_is_not_rewritten_from_a_shifted_scan(run_ground, room, tmp_path):
    path = tmp_path / "names.yaml"
    grounder = Grounder(names_file=path)
    scene = grounder.encode(room.xyz + np.array([0.3, 0, 0]), room.rgb)
    grounder.name_object(scene, "the throne", grounder.ground(scene, "the red chair").answers[0].id)
    expected = path.read_bytes()
    assert run_ground(SAMPLE_MAP, "go to the throne", "--names", path)[0] == 0
    assert path.read_bytes() == expected


def test_missing_names_file_is_refused(run_ground, tmp_path):
    status, _, error = run_ground(SAMPLE_MAP, "the chair", "--names", tmp_path / "names.yaml")
    assert status == 2
    assert "names.yaml is not a file" in error
