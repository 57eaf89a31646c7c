"""A run never resumes checkpoints or scans that were made from something else."""

import shutil

import pytest
from dataset_files import write_site
from small_recipes import TINY_RECIPE, override_section

from vg3d_ros import simulation
from vg3d_ros.datasets.config import DatasetConfig
from vg3d_ros.errors import InputError
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS
from vg3d_ros.training.manifest import hash_dataset
from vg3d_ros.training.run import TrainingRun

RECIPE = override_section(TINY_RECIPE.model_copy(update={"scan_count": 1}), "perception", steps=2)


def train_perception(recipe, output_directory, start=BUNDLED_WEIGHTS):
    return recipe.train(TrainingRun(output_directory, start, stages=["perception"]))


@pytest.fixture(scope="module")
def original_directory(tmp_path_factory):
    return train_perception(RECIPE, tmp_path_factory.mktemp("run")).parent


@pytest.fixture
def output_directory(original_directory, tmp_path):
    return shutil.copytree(original_directory, tmp_path / "run")


def test_other_start_weights_are_refused(output_directory, original_directory):
    with pytest.raises(InputError, match=r"--start.*another --out"):
        train_perception(RECIPE, output_directory, original_directory / "weights")


@pytest.mark.parametrize("start", [None, BUNDLED_WEIGHTS])
def test_a_format_1_run_is_refused_with_the_remedy(output_directory, start):
    for path in list(output_directory.rglob("manifest.yaml")):  # Format 1 runs have no manifests.
        path.unlink()
    with pytest.raises(InputError, match=f"cannot be resumed.*--start {output_directory}/weights"):
        train_perception(RECIPE, output_directory, start)
    assert (output_directory / "perception/step-2").exists()


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (
            override_section(RECIPE, "perception", learning_rate=0.5),
            "learning_rate was 0.003 and is now 0.5",
        ),
        (override_section(RECIPE, "perception", steps=1), "holds 2 steps"),
        (RECIPE.model_copy(update={"scan_count": 2}), "scan_count was 1"),
    ],
)
def test_a_changed_recipe_is_refused(output_directory, recipe, message):
    with pytest.raises(InputError, match=message):
        train_perception(recipe, output_directory)


def test_more_steps_and_changes_to_an_unstarted_stage_are_accepted(output_directory):
    recipe = override_section(override_section(RECIPE, "perception", steps=3), "grounding", learning_rate=0.5)
    train_perception(recipe, output_directory, start=None)
    assert (output_directory / "perception/step-3").exists()


def test_other_site_data_is_refused(output_directory, tmp_path, room):
    site = write_site(tmp_path / "site", room, "- {instance: 4, label: couch}")
    with pytest.raises(InputError, match="training data differs"):
        train_perception(RECIPE.model_copy(update={"custom_data_directory": site}), output_directory)
    digest = hash_dataset(DatasetConfig(name="site", root=site).load_split("train"))
    write_site(site, room, "- {instance: 4, label: bed}")
    assert hash_dataset(DatasetConfig(name="site", root=site).load_split("train")) != digest


def test_scans_from_another_simulator_are_refused(output_directory, tmp_path, monkeypatch):
    sources = shutil.copytree(simulation.__path__[0], tmp_path / "simulation")
    with (sources / "layout.yaml").open("a") as file:
        file.write("garage: {}\n")
    monkeypatch.setattr(simulation, "__file__", str(sources / "__init__.py"))
    with pytest.raises(InputError, match="stale"):
        train_perception(RECIPE, output_directory)


def test_scans_with_other_assets_are_refused(output_directory, tmp_path):
    with pytest.raises(InputError, match="stale"):
        train_perception(RECIPE.model_copy(update={"asset_directory": tmp_path}), output_directory)
