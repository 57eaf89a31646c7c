"""What all recipes share: the output directory, the processes, and the initial weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import PartialState

from vg3d_ros.datasets.labelled_dataset import LabelledDataset
from vg3d_ros.errors import InputError
from vg3d_ros.models.base import GroundingModel, GroundingNetwork
from vg3d_ros.models.checkpoint import STAGES, Stage, read_model_config, read_stage, write_stage
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.text import TextEncoder
from vg3d_ros.schema import StrictModel
from vg3d_ros.training.manifest import MANIFEST_NAME, build_run_manifest, check_run_manifest, hash_dataset
from vg3d_ros.training.rng_state import preserve_rng_state

Model = TypeVar("Model", bound=GroundingModel[Any, Any])


class TimeLimitReached(Exception):
    """The run saved its progress and stopped at its deadline."""


@dataclass(frozen=True)
class TrainingRun:
    output_directory: Path
    start_directory: Path | None = None  # of the initial weights
    stages: Sequence[Stage] = STAGES
    worker_count: int = 0  # of the data loader
    deadline: float = math.inf  # on the clock of time.monotonic()

    @property
    def weights_directory(self) -> Path:
        return self.output_directory / "weights"

    @cached_property
    def process_state(self) -> PartialState:
        return PartialState(cpu=not torch.cuda.is_available())  # Without `cpu`, CPU processes form no group.

    def record_recipe(self, recipe: StrictModel, dataset: LabelledDataset | None) -> None:
        """Refuses an output directory whose run has other initial weights, recipe or data, and records this run's."""
        if self.start_directory and self.start_directory.resolve() == self.weights_directory.resolve():
            raise InputError("training would overwrite the --start weights; choose another --out")
        manifest = build_run_manifest(recipe, self.start_directory, hash_dataset(dataset) if dataset else None)
        self.write_manifest(check_run_manifest(self.output_directory, manifest), self.output_directory)

    def write_manifest(self, manifest: StrictModel, directory: Path) -> None:
        self.process_state.wait_for_everyone()  # Every process must have read the previous manifest.
        if self.process_state.is_main_process:
            directory.mkdir(parents=True, exist_ok=True)
            manifest.write_yaml(directory / MANIFEST_NAME)
        self.process_state.wait_for_everyone()

    @preserve_rng_state()
    def build_model(
        self, model_class: type[Model], config: ModelConfig, initialize: Callable[[Model], None] | None = None
    ) -> Model:
        """Takes each stage's weights from this run, or else from `start_directory`, or else initialises them."""
        torch.manual_seed(0)
        model = model_class(config, TextEncoder(config.text))
        model.text_encoder.to(self.process_state.device)
        model.network.to(self.process_state.device)
        if initialize:
            initialize(model)
        saved_stages = [stage for stage in STAGES if (self.weights_directory / f"{stage}.safetensors").exists()]
        if saved_stages and read_model_config(self.weights_directory) != config:
            raise InputError(
                f"the model config in {self.weights_directory} differs from the recipe's; choose another --out"
            )
        for stage in STAGES:
            if source_directory := self.weights_directory if stage in saved_stages else self.start_directory:
                _load_stage(model.network, source_directory, stage)
        self.process_state.wait_for_everyone()
        if self.start_directory and self.process_state.is_main_process:
            for stage in STAGES:
                if stage not in saved_stages:
                    write_stage(model, self.weights_directory, stage)
        return model


def _load_stage(network: GroundingNetwork, directory: Path, stage: Stage) -> None:
    """The network may have more layers than the weights, but not fewer."""
    try:
        network.load_state_dict(network.state_dict() | read_stage(directory, stage))
    except RuntimeError as error:
        raise InputError(
            f"the weights in {directory} do not fit this recipe's model; see their config.yaml. {error}"
        ) from error
