"""Loads and saves weights: a directory with config.yaml and a safetensors file for each stage of training."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from vg3d_ros import migration
from vg3d_ros.errors import InputError
from vg3d_ros.models import convert_checkpoint
from vg3d_ros.models.base import GroundingModel
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.families import build_model, parse_model_config
from vg3d_ros.schema import read_yaml

Weights = str | PathLike[str] | None
Stage = Literal["perception", "grounding"]
STAGES: tuple[Stage, ...] = ("perception", "grounding")
BUNDLED_WEIGHTS = Path(__file__).parents[1] / "weights"
CONFIG_NAME = "config.yaml"
PERCEPTION_PREFIXES = ("backbone.", "mask.segmenter.", "box.detection_head.")


def resolve_weights_path(weights: Weights) -> Path:
    if not weights:
        return BUNDLED_WEIGHTS
    if weights in convert_checkpoint.CHECKPOINT_ALIASES:
        return convert_checkpoint.download_checkpoint(str(weights))
    return Path(weights).expanduser()


def load_model(path: Path, device: torch.device) -> GroundingModel[Any, Any]:
    """Returns a frozen model from a weights directory, or from a .pth file in the authors' layout."""
    if path.is_dir():
        model = build_model(read_model_config(path))
        state = {name: tensor for stage in STAGES for name, tensor in read_stage(path, stage).items()}
    elif path.is_file():
        config, original_state = convert_checkpoint.read_checkpoint(path)
        model = build_model(config)
        state = convert_checkpoint.convert_state(original_state, model)
    else:
        aliases = ", ".join(convert_checkpoint.CHECKPOINT_ALIASES)
        raise InputError(
            f"there are no weights at {path}; give a directory from `vg3d train`, a .pth file, or one of {aliases}"
        )
    try:
        model.network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{path} does not fit its config: {error}") from error
    model.network.to(device).eval().requires_grad_(False)
    model.text_encoder.to(device)
    return model


def read_model_config(directory: Path) -> ModelConfig:
    """Migrates a config of format 1."""
    path = directory / CONFIG_NAME
    content = read_yaml(path)
    try:
        if isinstance(content, dict) and content.get("format_version", 1) == 1:
            content = migration.migrate_model_config(content)
        return parse_model_config(content)
    except ValueError as error:
        raise InputError(f"cannot read {path}: {error}") from error


def get_stage(tensor_name: str) -> Stage:
    return "perception" if tensor_name.startswith(PERCEPTION_PREFIXES) else "grounding"


def read_stage(directory: Path, stage: Stage) -> dict[str, Tensor]:
    """Migrates tensor names of format 1. A directory can hold one stage of each format, if it was trained further."""
    try:
        state = load_file(directory / f"{stage}.safetensors")
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot read the {stage} weights in {directory}: {error}") from error
    return {migration.migrate_tensor_name(name): tensor for name, tensor in state.items()}


def write_stage(model: GroundingModel[Any, Any], directory: Path, stage: Stage) -> None:
    """Replaces the stage's file atomically. Matrices are stored in float16."""
    state = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu()
        for name, tensor in model.network.state_dict().items()
        if get_stage(name) == stage
    }
    directory.mkdir(parents=True, exist_ok=True)
    partial_path = directory / f"{stage}.partial"
    save_file(state, partial_path)
    partial_path.replace(directory / f"{stage}.safetensors")
    model.config.write_yaml(directory / CONFIG_NAME)


def write_weights(model: GroundingModel[Any, Any], directory: Path) -> None:
    for stage in STAGES:
        write_stage(model, directory, stage)
