"""The training recipes, at sizes that train in seconds."""

from pathlib import Path

import yaml
from safetensors.torch import load_file

from vg3d_ros.training.bundled.recipe import GroundingStage, PerceptionStage
from vg3d_ros.training.recipes import read_recipe

RECIPE_DIRECTORY = Path(__file__).parents[2] / "config/train"
SMALL_OVERRIDES = {
    "ess3d": """
        prompts_per_scan: 1
        model:
          voxel_size: 0.02
          backbone: {channels: [8, 16, 16, 16], blocks: [1, 1, 1, 1]}
          box: {hidden_dim: 16, heads: 1, layers: 1, max_attention_voxels: [40, 200], completion_candidates: 200}
        grounding: {epochs: 1, batch_size: 2, checkpoint_interval: 1}""",
    "concretenet": """
        model:
          voxel_size: 0.1
          backbone: {channels: [8, 16], blocks: 1}
          mask:
            segmenter: {max_candidates: 30, min_instance_points: 5}
            fusion: {hidden_dim: 16, feedforward_dim: 16}
        perception: {epochs: 2, batch_size: 1, candidate_loss_start_epoch: 1, mask_loss_start_epoch: 1}
        grounding: {epochs: 1, batch_size: 1}""",
}
BUNDLED_RECIPE = read_recipe(RECIPE_DIRECTORY / "bundled.yaml")
TINY_RECIPE = BUNDLED_RECIPE.model_copy(
    update={
        "scan_count": 3,
        "asset_directory": None,
        "perception": PerceptionStage(steps=4, voxels_per_batch=6000, checkpoint_interval=2),
        "grounding": GroundingStage(steps=4, scenes_per_batch=2, queries_per_scene=8, checkpoint_interval=2),
    }
)


def write_small_recipe(name, directory, **grounding_overrides):
    """Writes a recipe that extends a paper's recipe `name`, such as "ess3d/scanrefer". Returns its path."""
    content = yaml.safe_load(SMALL_OVERRIDES[name.partition("/")[0]])
    content["format_version"] = 2
    content["extends"] = str(RECIPE_DIRECTORY / f"{name}.yaml")
    if "bert" not in name:  # The text encoder ablations keep their own encoder.
        content["model"]["text"] = BUNDLED_RECIPE.model.text.model_dump(mode="json")
    content["grounding"] |= grounding_overrides
    directory.mkdir(exist_ok=True)
    path = directory / "small.yaml"
    path.write_text(yaml.safe_dump(content))
    return path


def override_section(config, section, **values):
    return config.model_copy(update={section: getattr(config, section).model_copy(update=values)})


def read_parameters(weights_directory):
    """Returns the saved tensors in float32, without the batch norm statistics."""
    state = {}
    for stage in ("perception", "grounding"):
        state |= load_file(weights_directory / f"{stage}.safetensors")
    return {name: tensor.float() for name, tensor in state.items() if "running" not in name and "tracked" not in name}
