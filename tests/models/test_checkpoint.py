import json
import os
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch

from vg3d_ros import Grounder, Region
from vg3d_ros.cloud.files import SAMPLE_MAP
from vg3d_ros.migration import migrate_tensor_name
from vg3d_ros.models import checkpoint, convert_checkpoint
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS

# Small random weights of each family, and their answers, as written and computed by version 0.1.0.
FORMAT_1 = Path(__file__).with_name("format_1")
FORMAT_1_ANSWERS = json.loads((FORMAT_1 / "expected.json").read_text())


def assert_format_1_answers(directory, family, room):
    grounder = Grounder(list(FORMAT_1_ANSWERS[family]), directory, directory, device="cpu")
    is_in_corner = (room.xyz[:, :2] < 1.5).all(1)
    scene = grounder.encode(room.xyz[is_in_corner], room.rgb[is_in_corner], prepare=False)
    for mode, expected in FORMAT_1_ANSWERS[family].items():
        assert grounder.config(mode).family == family
        best = grounder.ground(scene, "the big chair", mode).candidates[0]
        assert best.score == pytest.approx(expected["score"], rel=1e-3)
        np.testing.assert_allclose(best.bounds, expected["bounds"], atol=1e-3)


@pytest.mark.parametrize("family", FORMAT_1_ANSWERS)
def test_format_1_weights_give_their_answers_before_and_after_saving_as_format_2(family, room, tmp_path):
    assert_format_1_answers(FORMAT_1 / family, family, room)
    model = checkpoint.load_model(FORMAT_1 / family, torch.device("cpu"))
    checkpoint.write_weights(model, tmp_path)
    assert "format_version: 2" in (tmp_path / "config.yaml").read_text()
    assert all(migrate_tensor_name(name) == name for name in model.network.state_dict())
    assert_format_1_answers(tmp_path, family, room)


def test_packaged_files_stay_small():
    sizes = [path.stat().st_size for path in BUNDLED_WEIGHTS.glob("*.safetensors")]
    assert max(sizes) < 15e6
    assert sum(sizes) < 25e6
    assert SAMPLE_MAP.stat().st_size < 2e6


def test_weights_of_a_later_format_are_refused(tmp_path):
    path = shutil.copytree(BUNDLED_WEIGHTS, tmp_path / "later") / "config.yaml"
    path.write_text(path.read_text().replace("format_version: 2", "format_version: 3"))
    with pytest.raises(ValueError, match="format_version"):
        Grounder(mask_weights=path.parent)


@pytest.mark.parametrize("defect", ["missing", "truncated", "transposed"])
def test_invalid_tensor_is_named(ess3d_checkpoint, tmp_path, defect):
    content = torch.load(ess3d_checkpoint, weights_only=False)
    key = "module.head.fuse.conv.kernel"
    tensor = content["model"].pop(key)
    if defect != "missing":
        content["model"][key] = tensor[1:] if defect == "truncated" else tensor.T
    torch.save(content, tmp_path / "invalid.pth")
    with pytest.raises(ValueError, match=r"head\.fuse\.conv\.kernel"):
        Grounder(["box"], box_weights=tmp_path / "invalid.pth")


def test_pickled_code_is_not_run(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    torch.save({"model": DirectoryCreator()}, tmp_path / "code.pth")
    with pytest.raises(ValueError, match="not a checkpoint"):
        Grounder(["box"], box_weights=tmp_path / "code.pth")
    assert not (tmp_path / "created").exists()


def test_checkpoint_without_the_requested_mode_is_refused(ess3d_checkpoint):
    with pytest.raises(ValueError, match="no mask model"):
        Grounder(["mask"], mask_weights=ess3d_checkpoint)


def test_paper_models_answer_on_a_prepared_map_but_never_find(ess3d_checkpoint, concretenet_checkpoint, room):
    xyz = room.xyz[::8].astype(float) + 500
    grounder = Grounder(box_weights=ess3d_checkpoint, mask_weights=concretenet_checkpoint)
    scene = grounder.encode(xyz, room.rgb[::8])
    for mode in ("box", "mask"):
        result = grounder.ground(scene, "the chair", mode)
        assert result.status != "found"
        assert (abs(result.candidates[0].bounds.mean(0) - xyz.mean(0)) < 6).all()
    result = grounder.ground(scene, "the chair", "mask", region=Region(result.candidates[0].bounds.mean(0), 0.05))
    assert result.status == "uncertain"
    assert "absent" in result.reason


def test_checkpoint_alias_resolves_and_logs_license(ess3d_checkpoint, tmp_path, monkeypatch, caplog):
    repository = tmp_path / "models--gwx22--TSP3D"
    for directory in ("refs", "snapshots/0"):
        (repository / directory).mkdir(parents=True)
    (repository / "refs/main").write_text("0")
    (repository / "snapshots/0/ckpt_nr3d.pth").symlink_to(ess3d_checkpoint)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    config, _ = convert_checkpoint.read_checkpoint(checkpoint.resolve_weights_path("tsp3d-nr3d"))
    assert config.text_normalization == "nr3d"
    assert "non-commercial" in caplog.text
