"""A training stage's length, learning rate schedule and optimizers."""

from abc import abstractmethod
from collections.abc import Sized
from typing import Any, Literal

import numpy as np
import torch
from pydantic import PositiveInt
from torch import nn

from vg3d_ros.schema import StrictModel

Precision = Literal["no", "fp16", "bf16"]
MIN_MUON_DIMENSION = 16  # of a weight matrix; AdamW updates narrower ones
MILESTONE_DECAY_FACTOR = 0.1
COSINE_FINAL_LEARNING_RATE = 1e-6


class Schedule(StrictModel):
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    max_grad_norm: float | None = 5.0
    gradient_accumulation_steps: PositiveInt = 1  # batches per step on each process
    precision: Precision = "no"  # mixed precision, for the backbone
    checkpoint_interval: PositiveInt = 200  # steps

    @abstractmethod
    def compute_learning_rates(self, dataset: Any, batches_per_step: int) -> np.ndarray:
        """Returns the learning rate of every step. The items of `dataset` are batches."""

    @abstractmethod
    def build_optimizers(self, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]: ...


class StepSchedule(Schedule):
    """Muon for matrices and AdamW for the rest, with linear warmup, a constant rate, and linear decay to zero."""

    steps: int
    warmup_steps: PositiveInt = 100
    decay_fraction: float = 0.4  # of `steps`

    def compute_learning_rates(self, dataset: Any, batches_per_step: int) -> np.ndarray:
        steps = np.arange(self.steps)
        warmup_factors = (steps + 1) / self.warmup_steps
        decay_factors = (1 - steps / self.steps) / self.decay_fraction
        return self.learning_rate * np.minimum(warmup_factors, decay_factors).clip(max=1)

    def build_optimizers(self, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
        def uses_muon(parameter: nn.Parameter) -> bool:
            return parameter.ndim == 2 and min(parameter.shape) >= MIN_MUON_DIMENSION

        matrices = [parameter for parameter in parameters if uses_muon(parameter)]
        other_parameters = [parameter for parameter in parameters if not uses_muon(parameter)]
        return [
            torch.optim.Muon(matrices, weight_decay=self.weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(other_parameters, betas=(0.9, 0.98), weight_decay=0),
        ]


class EpochSchedule(Schedule):
    """The papers' schedule: AdamW, with a learning rate that is constant within an epoch."""

    epochs: int
    batch_size: PositiveInt  # samples on each process
    lr_milestones: tuple[int, ...] = ()  # the epochs at which MILESTONE_DECAY_FACTOR is applied
    cosine_start_epoch: int | None = None  # of cosine annealing to COSINE_FINAL_LEARNING_RATE

    def compute_learning_rates(self, dataset: Sized, batches_per_step: int) -> np.ndarray:
        step_count = self.epochs * len(dataset) // batches_per_step
        epochs = np.arange(step_count) * batches_per_step // len(dataset)
        rates = self.learning_rate * MILESTONE_DECAY_FACTOR ** np.searchsorted(self.lr_milestones, epochs, "right")
        if self.cosine_start_epoch is None:
            return rates
        progress = (epochs - self.cosine_start_epoch).clip(0) / max(self.epochs - self.cosine_start_epoch, 1)
        return COSINE_FINAL_LEARNING_RATE + (rates - COSINE_FINAL_LEARNING_RATE) * (1 + np.cos(np.pi * progress)) / 2

    def build_optimizers(self, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
        return [torch.optim.AdamW(parameters, weight_decay=self.weight_decay, fused=True)]
