"""Reads the recipes, and trains each paper's variants at a small size on one room."""

import pytest
from small_recipes import RECIPE_DIRECTORY, read_parameters, write_small_recipe

from vg3d_ros import Grounder, Viewpoint
from vg3d_ros.cli import main
from vg3d_ros.models.concretenet import config as concretenet_config
from vg3d_ros.models.ess3d import config as ess3d_config
from vg3d_ros.training.recipes import read_recipe
from vg3d_ros.training.run import TrainingRun

PAPER_RECIPE_NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in RECIPE_DIRECTORY.glob("*/*.yaml"))


def test_published_recipes_match_the_released_configs():
    assert read_recipe(RECIPE_DIRECTORY / "ess3d/scanrefer.yaml").model == ess3d_config.PAPER_CONFIG
    assert read_recipe(RECIPE_DIRECTORY / "concretenet/scanrefer.yaml").model == concretenet_config.PAPER_CONFIG


def test_ess3d_learning_rate_decays_at_the_milestones():
    schedule = read_recipe(RECIPE_DIRECTORY / "ess3d/scanrefer.yaml").grounding
    learning_rates = schedule.compute_learning_rates(range(8), batches_per_step=4)
    assert learning_rates[[0, 101, 102, 152, 799]] == pytest.approx([5e-4, 5e-4, 5e-5, 5e-6, 5e-6])


def test_concretenet_learning_rate_follows_a_cosine():
    schedule = read_recipe(RECIPE_DIRECTORY / "concretenet/scanrefer.yaml").grounding
    assert schedule.compute_learning_rates(range(1), batches_per_step=1)[[200, 300]] == pytest.approx([3e-4, 1.505e-4])


@pytest.mark.parametrize("name", PAPER_RECIPE_NAMES)
def test_variant_trains_and_only_camera_input_uses_the_viewpoint(name, scannet, room, tmp_path):
    weights = read_recipe(write_small_recipe(name, tmp_path), scannet).train(TrainingRun(tmp_path))
    assert all(parameter.isfinite().all() for parameter in read_parameters(weights).values())
    grounder = Grounder(["box" if name.startswith("ess3d") else "mask"], weights, weights)
    scene = grounder.encode(room.xyz[::4], room.rgb[::4], prepare=False)
    scores = [grounder.ground(scene, "the sofa", viewpoint=Viewpoint((x, 1, 1))).candidates[0].score for x in (0, 5)]
    assert (scores[0] != scores[1]) == (name == "concretenet/camera_input")


@pytest.mark.parametrize(
    ("content", "message"), [("extends: a.yaml", "extends itself"), ("extends: b.yaml", "b.yaml is missing")]
)
def test_invalid_recipe_is_refused(tmp_path, capsys, content, message):
    (tmp_path / "a.yaml").write_text(content)
    assert main(["train", str(tmp_path / "a.yaml")]) == 2
    assert message in capsys.readouterr().err
