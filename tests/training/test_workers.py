"""Data loader workers start by forkserver from Python 3.14, so every dataset must be picklable."""

import multiprocessing

import pytest
from dataset_files import write_site
from safetensors.torch import load_file
from small_recipes import TINY_RECIPE, write_small_recipe

from vg3d_ros.datasets.config import DatasetConfig
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS
from vg3d_ros.training.recipes import read_recipe
from vg3d_ros.training.run import TrainingRun

SITE_LABELS = "- {instance: 4, label: couch, sentences: [the couch, the green sofa]}"


@pytest.fixture(autouse=True)
def forkserver():
    previous_method = multiprocessing.get_start_method()
    multiprocessing.set_start_method("forkserver", force=True)
    yield
    multiprocessing.set_start_method(previous_method, force=True)


def assert_finite_weights(directory):
    assert all(tensor.isfinite().all() for tensor in load_file(directory / "perception.safetensors").values())


@pytest.mark.parametrize("data_name", ["scanrefer", "site", "simulated"])
@pytest.mark.parametrize("paper", ["ess3d", "concretenet"])
def test_paper_recipe_trains_with_a_worker(paper, data_name, scannet, room, tmp_path):
    root = write_site(tmp_path / "site", room, SITE_LABELS) if data_name == "site" else scannet
    recipe = read_recipe(write_small_recipe(f"{paper}/scanrefer", tmp_path))
    recipe = recipe.model_copy(update={"data": DatasetConfig(name=data_name, root=root, scan_count=1)})
    stages = ["perception"] if paper == "concretenet" else ["grounding"]
    assert_finite_weights(recipe.train(TrainingRun(tmp_path, stages=stages, worker_count=1)))


def test_bundled_recipe_trains_on_a_site_with_a_worker(room, tmp_path):
    recipe = TINY_RECIPE.model_copy(update={"custom_data_directory": write_site(tmp_path / "site", room, SITE_LABELS)})
    assert_finite_weights(recipe.train(TrainingRun(tmp_path, BUNDLED_WEIGHTS, worker_count=1)))
