"""The bundled weights' recipe: simulate scans, train perception, then train grounding on the frozen backbone."""

from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeInt

from vg3d_ros.datasets.config import DatasetConfig
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.models.checkpoint import write_stage
from vg3d_ros.schema import StrictModel
from vg3d_ros.simulation.language.grammar import ATTRIBUTE_TEMPLATES, RELATION_TEMPLATES
from vg3d_ros.training.bundled.grounding_dataset import GroundingDataset
from vg3d_ros.training.bundled.grounding_loss import GroundingLoss
from vg3d_ros.training.bundled.initialization import initialize_parameters
from vg3d_ros.training.bundled.perception_dataset import PerceptionDataset
from vg3d_ros.training.bundled.perception_loss import PerceptionLoss
from vg3d_ros.training.bundled.replay import mix_replay_batches
from vg3d_ros.training.bundled.scan_cache import prepare_simulated_scans
from vg3d_ros.training.bundled.site_scans import prepare_site_scans
from vg3d_ros.training.loop import train_stage
from vg3d_ros.training.precision import has_fast_bfloat16
from vg3d_ros.training.run import TrainingRun
from vg3d_ros.training.schedules import StepSchedule
from vg3d_ros.vocabulary.categories import BACKGROUND_CLASSES, CLASS_NAMES


class PerceptionStage(StepSchedule):
    voxels_per_batch: int = 30_000  # without the replayed batches
    replay_count: NonNegativeInt = 0  # batches from the replay buffer that extend each new one


class GroundingStage(StepSchedule):
    scan_count: int = 1500  # the last of the simulated scans
    scenes_per_batch: int = 4
    queries_per_scene: int = 12
    precision: Literal["no"] = "no"  # The backbone is frozen.


class BundledTrainingConfig(StrictModel):
    recipe: Literal["bundled"] = "bundled"
    scan_count: int
    asset_directory: Path | None  # of Sweet Home 3D furniture libraries
    custom_data_directory: Path | None = None  # a user's labelled clouds, which then make up half of the scans
    model: BundledConfig  # The simulator supplies its classes, attributes and relations.
    perception: PerceptionStage
    grounding: GroundingStage

    def train(self, run: TrainingRun) -> Path:
        """Resumes from the run's checkpoints, if there are any. Returns the weights directory."""
        site_dataset = None
        if self.custom_data_directory:
            site_dataset = DatasetConfig(name="site", root=self.custom_data_directory).load_split("train")
        run.record_recipe(self, site_dataset)
        model = run.build_model(BundledModel, add_simulator_vocabulary(self.model), initialize_parameters)
        site_paths = prepare_site_scans(run, site_dataset) if site_dataset else []
        simulated_paths = prepare_simulated_scans(run, self.scan_count, self.asset_directory)
        if "perception" in run.stages:
            self._train_perception(run, model, _mix_scan_paths(simulated_paths, site_paths))
        if "grounding" in run.stages:
            grounding_paths = simulated_paths[-self.grounding.scan_count :]
            self._train_grounding(run, model, _mix_scan_paths(grounding_paths, site_paths))
        return run.weights_directory

    def _train_perception(self, run: TrainingRun, model: BundledModel, scan_paths: list[Path]) -> None:
        stage = self.perception
        voxel_size = self.model.voxel_size
        dataset = PerceptionDataset(scan_paths, voxel_size, stage.voxels_per_batch)
        add_replays = partial(
            mix_replay_batches, replay_count=stage.replay_count, voxel_size=voxel_size, device=model.network.device
        )
        export_weights = partial(write_stage, model, run.weights_directory, "perception")
        loss = PerceptionLoss(model.network)
        train_stage(loss, dataset, stage, run, "perception", export_weights, iterate_batches=add_replays)

    def _train_grounding(self, run: TrainingRun, model: BundledModel, scan_paths: list[Path]) -> None:
        stage = self.grounding
        dataset = GroundingDataset(scan_paths, model, stage.scenes_per_batch, stage.queries_per_scene)
        if has_fast_bfloat16(run.process_state.device):
            model.text_encoder.bfloat16()
        export_weights = partial(write_stage, model, run.weights_directory, "grounding")
        # The dataset runs the backbone, so it must stay in this process.
        train_stage(GroundingLoss(model), dataset, stage, run, "grounding", export_weights, use_workers=False)


def add_simulator_vocabulary(config: BundledConfig) -> BundledConfig:
    query_parser = config.query_parser.model_copy(
        update={"attributes": tuple(ATTRIBUTE_TEMPLATES), "relations": tuple(RELATION_TEMPLATES)}
    )
    return config.model_copy(
        update={
            "classes": tuple(CLASS_NAMES),
            "background_class_count": len(BACKGROUND_CLASSES),
            "query_parser": query_parser,
        }
    )


def _mix_scan_paths(simulated_paths: list[Path], site_paths: list[Path]) -> list[Path]:
    """Repeats `site_paths` until they are about half of the result."""
    repeat_count = max(len(simulated_paths) // max(len(site_paths), 1), 1)
    return simulated_paths + site_paths * repeat_count
