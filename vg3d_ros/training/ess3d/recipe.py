"""ESS3D's recipe: one stage, on descriptions and detection prompts."""

from functools import partial
from pathlib import Path
from typing import Literal

from torch import nn

from vg3d_ros.datasets.config import DatasetConfig
from vg3d_ros.errors import InputError
from vg3d_ros.models.checkpoint import write_weights
from vg3d_ros.models.ess3d.config import Ess3dConfig
from vg3d_ros.models.ess3d.model import Ess3dModel
from vg3d_ros.schema import StrictModel
from vg3d_ros.training.ess3d.dataset import Ess3dDataset
from vg3d_ros.training.ess3d.loss import Ess3dLoss
from vg3d_ros.training.loop import train_stage
from vg3d_ros.training.run import TrainingRun
from vg3d_ros.training.schedules import EpochSchedule


class Ess3dTrainingConfig(StrictModel):
    recipe: Literal["ess3d"]
    data: DatasetConfig
    model: Ess3dConfig
    grounding: EpochSchedule
    prompts_per_scan: int = 10  # detection prompts in each epoch
    augment: bool = True

    def train(self, run: TrainingRun) -> Path:
        """Resumes from the run's checkpoint, if there is one. Returns the weights directory."""
        if "grounding" not in run.stages:
            raise InputError("ESS3D's recipe has only the stage grounding")
        dataset = self.data.load_split("train")
        run.record_recipe(self, dataset)
        batches = Ess3dDataset(dataset, self.model, self.grounding.batch_size, self.prompts_per_scan, self.augment)
        model = run.build_model(Ess3dModel, self.model)
        if run.process_state.num_processes > 1 and run.process_state.device.type == "cuda":
            nn.SyncBatchNorm.convert_sync_batchnorm(model.network)
        export_weights = partial(write_weights, model, run.weights_directory)
        train_stage(Ess3dLoss(model), batches, self.grounding, run, "grounding", export_weights)
        return run.weights_directory
