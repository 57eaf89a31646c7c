import pytest
import torch
from any_device import cpu_only
from dataset_files import write_site
from rooms import SOFA
from safetensors.torch import load_file
from small_recipes import BUNDLED_RECIPE, TINY_RECIPE, override_section

from vg3d_ros import Grounder
from vg3d_ros.errors import InputError
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.training.bundled.recipe import GroundingStage, PerceptionStage, add_simulator_vocabulary
from vg3d_ros.training.run import TimeLimitReached, TrainingRun

WEIGHT_FILES = ("perception.safetensors", "grounding.safetensors")


@pytest.fixture(scope="module")
def trained_weights(tmp_path_factory):
    return TINY_RECIPE.train(TrainingRun(tmp_path_factory.mktemp("run"), BUNDLED_WEIGHTS))


@pytest.fixture
def output_directory(tmp_path, trained_weights):
    """A new run directory that reuses the simulated scans."""
    (tmp_path / "scans").symlink_to(trained_weights.parent / "scans")
    return tmp_path


def finds_sofa(weights, room, sentence):
    grounder = Grounder(["mask"], mask_weights=weights)
    result = grounder.ground(grounder.encode(room.xyz, room.rgb), sentence)
    return result.status == "found" and room.compute_mask_iou(result.candidates[0].indices, SOFA) > 0.7


def override_blocks(*blocks):
    return TINY_RECIPE.model_copy(update={"model": override_section(TINY_RECIPE.model, "backbone", blocks=blocks)})


def test_recipe_matches_the_bundled_config():
    assert add_simulator_vocabulary(BUNDLED_RECIPE.model) == read_model_config(BUNDLED_WEIGHTS)


def test_fine_tuning_changes_both_stages_and_the_weights_load(trained_weights, room):
    for name in WEIGHT_FILES:
        assert (trained_weights / name).read_bytes() != (BUNDLED_WEIGHTS / name).read_bytes()
    assert finds_sofa(trained_weights, room, "the sofa")


@cpu_only
def test_resuming_after_every_step_gives_identical_weights(trained_weights, output_directory):
    for _ in range(6):
        with pytest.raises(TimeLimitReached):
            TINY_RECIPE.train(TrainingRun(output_directory, BUNDLED_WEIGHTS, deadline=0))
    resumed_weights = TINY_RECIPE.train(TrainingRun(output_directory, BUNDLED_WEIGHTS))
    for name in WEIGHT_FILES:
        torch.testing.assert_close(load_file(resumed_weights / name), load_file(trained_weights / name), atol=0, rtol=0)


def test_semantic_loss_falls_when_training_from_scratch(output_directory, logged_losses):
    stage = PerceptionStage(steps=24, voxels_per_batch=4000, warmup_steps=1, learning_rate=0.01)
    TINY_RECIPE.model_copy(update={"perception": stage}).train(TrainingRun(output_directory, stages=["perception"]))
    losses = [terms["semantic"] for terms in logged_losses]
    assert sum(losses[-4:]) < sum(losses[:4]) - 2


def test_site_fine_tuning_learns_a_custom_name(output_directory, room):
    site = write_site(output_directory / "site", room, "- {instance: 4, label: Couch, sentences: [the gizmo]}")
    stage = GroundingStage(steps=20, scenes_per_batch=2, queries_per_scene=4, warmup_steps=1, learning_rate=0.001)
    recipe = TINY_RECIPE.model_copy(update={"custom_data_directory": site, "grounding": stage})
    weights = recipe.train(TrainingRun(output_directory, BUNDLED_WEIGHTS))
    assert not finds_sofa(BUNDLED_WEIGHTS, room, "the gizmo")
    assert finds_sofa(weights, room, "the gizmo")


def test_added_blocks_preserve_the_initial_output(output_directory, room, scene):
    weights = override_blocks(2, 2, 3, 1, 2).train(TrainingRun(output_directory, BUNDLED_WEIGHTS, stages=[]))
    deeper_scene = Grounder(["mask"], mask_weights=weights).encode(room.xyz, room.rgb)
    expected = [instance.indices.tolist() for instance in scene.objects]
    assert [instance.indices.tolist() for instance in deeper_scene.objects] == expected


def test_fewer_blocks_than_the_start_weights_are_refused(tmp_path):
    with pytest.raises(InputError, match="do not fit"):
        override_blocks(1, 1, 1, 1, 1).train(TrainingRun(tmp_path, BUNDLED_WEIGHTS))


def test_overwriting_the_start_weights_is_refused(trained_weights):
    with pytest.raises(InputError, match="would overwrite"):
        TINY_RECIPE.train(TrainingRun(trained_weights.parent, trained_weights))
