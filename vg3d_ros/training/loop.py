"""The training loop of one stage, which resumes exactly from its last checkpoint."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from vg3d_ros.errors import InputError
from vg3d_ros.models.checkpoint import Stage
from vg3d_ros.training.manifest import find_checkpoints
from vg3d_ros.training.precision import create_autocast
from vg3d_ros.training.rng_state import preserve_rng_state
from vg3d_ros.training.run import TimeLimitReached, TrainingRun
from vg3d_ros.training.schedules import Schedule

BatchLoader = Callable[[range], Iterable[Any]]  # yields the batches with the given indices
logger = logging.getLogger(__name__)


@preserve_rng_state()
def train_stage(
    loss: nn.Module,
    dataset: Dataset[Any],
    schedule: Schedule,
    run: TrainingRun,
    stage: Stage,
    export_weights: Callable[[], None],
    use_workers: bool = True,
    iterate_batches: Callable[[range, BatchLoader], Iterable[Any]] | None = None,
) -> None:
    """Minimises the sum of the terms that `loss(batch)` returns, and calls `export_weights` at each checkpoint.

    The items of `dataset` are batches. `iterate_batches` wraps the data loader, to extend them on the device.
    """
    trainer = _Trainer(loss, schedule, run.output_directory / stage)
    accelerator = trainer.accelerator
    batches_per_step = accelerator.num_processes * schedule.gradient_accumulation_steps
    learning_rates = schedule.compute_learning_rates(dataset, batches_per_step)
    step_count = len(learning_rates)
    first_step = trainer.load_checkpoint(step_count)

    def load_batches(indices: range) -> Iterable[Any]:
        return DataLoader(
            dataset,
            batch_size=None,
            sampler=indices,
            num_workers=run.worker_count if use_workers else 0,
            collate_fn=_skip_collation,
            pin_memory=accelerator.device.type == "cuda",
        )

    first_batch_index = first_step * batches_per_step + accelerator.process_index
    batch_indices = range(first_batch_index, step_count * batches_per_step, accelerator.num_processes)
    batches = iterate_batches(batch_indices, load_batches) if iterate_batches else load_batches(batch_indices)
    indexed_batches = zip(batch_indices, batches, strict=True)
    steps = range(first_step, step_count)
    is_quiet = not accelerator.is_main_process
    try:
        for step in tqdm(steps, stage, step_count, initial=first_step, mininterval=2, disable=is_quiet):
            terms = trainer.accumulate_gradients(indexed_batches)
            trainer.update_parameters(float(learning_rates[step]))
            accelerator.log({name: term.item() for name, term in terms.items()}, step)
            if time.monotonic() > run.deadline:
                accelerator.set_trigger()  # All processes must stop at the same step.
            is_past_deadline = accelerator.check_trigger()
            completed_steps = step + 1
            if is_past_deadline or completed_steps % schedule.checkpoint_interval == 0 or completed_steps == step_count:
                trainer.save_checkpoint(completed_steps, export_weights)
            if is_past_deadline:
                raise TimeLimitReached
    finally:
        for tracker in accelerator.trackers:  # `end_training` would destroy the process group of the next stage.
            tracker.finish()


class _Trainer:
    """Holds the state that a checkpoint saves.

    It applies mixed precision itself, because Accelerate fixes one precision per process, and stages differ.
    """

    def __init__(self, loss: nn.Module, schedule: Schedule, directory: Path) -> None:
        self.schedule = schedule
        self.directory = directory
        self.accelerator = Accelerator(
            cpu=not torch.cuda.is_available(),
            mixed_precision="no",
            log_with="tensorboard",
            project_dir=directory,
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.accelerator.init_trackers("curves")
        loss.to(self.accelerator.device).train()
        self.parameters = [parameter for parameter in loss.parameters() if parameter.requires_grad]
        self.loss, *self.optimizers = self.accelerator.prepare(loss, *schedule.build_optimizers(self.parameters))
        self.scaler = torch.amp.GradScaler(self.accelerator.device.type, enabled=schedule.precision == "fp16")
        self.accelerator.register_for_checkpointing(self.scaler)

    def accumulate_gradients(self, indexed_batches: Iterator[tuple[int, Any]]) -> dict[str, Tensor]:
        """Consumes one step's batches, and returns the loss terms of the last."""
        batch_count = self.schedule.gradient_accumulation_steps
        for remaining_count in reversed(range(batch_count)):
            batch_index, batch = next(indexed_batches)
            torch.manual_seed(batch_index)  # Dropout must not depend on resuming or on the process count.
            with self.accelerator.no_sync(self.loss) if remaining_count else nullcontext():
                with create_autocast(self.accelerator.device, self.schedule.precision):
                    terms = self.loss(batch)
                self.accelerator.backward(self.scaler.scale(cast(Tensor, sum(terms.values())) / batch_count))
        return terms

    def update_parameters(self, learning_rate: float) -> None:
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        if self.schedule.max_grad_norm:
            self.accelerator.clip_grad_norm_(self.parameters, self.schedule.max_grad_norm)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()

    def load_checkpoint(self, step_count: int) -> int:
        """Returns the number of completed steps, which is 0 without a checkpoint."""
        checkpoints = find_checkpoints(self.directory)
        if not checkpoints:
            return 0
        completed_steps = max(checkpoints)
        if completed_steps > step_count:
            raise InputError(
                f"{self.directory} holds {completed_steps:,} steps, and the recipe has only {step_count:,}; "
                "choose another --out"
            )
        if completed_steps == step_count and self.accelerator.is_main_process:
            logger.warning("%s already holds all %d steps; raise them to train further", self.directory, step_count)
        self.accelerator.load_state(str(checkpoints[completed_steps]))
        return completed_steps

    def save_checkpoint(self, completed_steps: int, export_weights: Callable[[], None]) -> None:
        """Deletes the previous checkpoint only after the new one is complete."""
        partial_directory = self.directory / "saving"
        self.accelerator.save_state(str(partial_directory), safe_serialization=False)
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            previous_checkpoints = find_checkpoints(self.directory)
            export_weights()
            partial_directory.rename(self.directory / f"step-{completed_steps}")
            for path in previous_checkpoints.values():
                shutil.rmtree(path)
        self.accelerator.wait_for_everyone()


def _skip_collation(batch: Any) -> Any:
    return batch
