"""ConcreteNet's recipe: pre-trains the segmenter without sentences, then trains the whole network with them."""

from functools import partial
from pathlib import Path
from typing import Literal

from vg3d_ros.datasets.config import DatasetConfig
from vg3d_ros.models.checkpoint import write_weights
from vg3d_ros.models.concretenet.config import ConcreteNetConfig
from vg3d_ros.models.concretenet.model import ConcreteNetModel
from vg3d_ros.schema import StrictModel
from vg3d_ros.training.concretenet.dataset import ConcreteNetDataset
from vg3d_ros.training.concretenet.loss import ConcreteNetLoss, ConcreteNetStage
from vg3d_ros.training.loop import train_stage
from vg3d_ros.training.run import TrainingRun


class ConcreteNetTrainingConfig(StrictModel):
    recipe: Literal["concretenet"]
    data: DatasetConfig
    model: ConcreteNetConfig
    perception: ConcreteNetStage
    grounding: ConcreteNetStage
    augment: bool = True

    def train(self, run: TrainingRun) -> Path:
        """Resumes from the run's checkpoints, if there are any. Returns the weights directory."""
        dataset = self.data.load_split("train", with_viewpoints=self.model.mask.fusion.camera != "none")
        run.record_recipe(self, dataset)
        model = run.build_model(ConcreteNetModel, self.model)
        export_weights = partial(write_weights, model, run.weights_directory)
        for stage in run.stages:
            stage_config = self.grounding if stage == "grounding" else self.perception
            mask_token = model.text_encoder.mask_token if stage == "grounding" else None
            batches = ConcreteNetDataset(dataset, self.model, stage_config.batch_size, self.augment, mask_token)
            train_stage(ConcreteNetLoss(model, stage_config), batches, stage_config, run, stage, export_weights)
        return run.weights_directory
