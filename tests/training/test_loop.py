import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from any_device import DEVICE, cpu_only
from small_recipes import read_parameters, write_small_recipe
from torch import nn

from vg3d_ros.sparse import backends
from vg3d_ros.training.loop import train_stage
from vg3d_ros.training.recipes import read_recipe
from vg3d_ros.training.run import TimeLimitReached, TrainingRun
from vg3d_ros.training.schedules import StepSchedule


class LinearLoss(nn.Module):
    """Muon updates the weight and AdamW the bias."""

    def __init__(self, scale):
        super().__init__()
        self.layer = nn.Linear(16, 16)
        self.scale = scale

    def forward(self, inputs):
        outputs = self.layer(inputs.to(DEVICE))
        self.output_dtype = outputs.dtype
        return {"mean": self.scale * outputs.float().mean()}


@pytest.mark.parametrize(
    ("precision", "dtype"), [("no", torch.float32), ("bf16", torch.bfloat16), ("fp16", torch.float16)]
)
def test_precision_sets_the_dtype_and_small_gradients_survive(tmp_path, precision, dtype):
    loss = LinearLoss(scale=1e-7)  # The gradient underflows float16 unless the loss is scaled.
    initial_bias = loss.layer.bias.detach().clone()
    schedule = StepSchedule(steps=1, warmup_steps=1, learning_rate=0.1, precision=precision)
    train_stage(loss, [torch.ones(1, 16)], schedule, TrainingRun(tmp_path), "perception", lambda: None)
    assert loss.output_dtype == dtype
    gradient = 1e-7 / 16
    adam_update = 0.1 * gradient / (gradient + 1e-8)
    assert (initial_bias - loss.layer.bias.cpu()).tolist() == pytest.approx([adam_update] * 16, rel=0.01)


@pytest.mark.parametrize("name", ["ess3d/scanrefer", "concretenet/scanrefer"])
def test_mixed_precision_changes_the_first_loss_only_slightly(name, scannet, tmp_path, logged_losses):
    first_losses = {}
    for precision in ("no", "bf16", "fp16"):
        logged_losses.clear()
        recipe = read_recipe(write_small_recipe(name, tmp_path, precision=precision), scannet)
        with backends.use_backend("reference"):  # The Numba backend may compute in float32 under autocast.
            weights = recipe.train(TrainingRun(tmp_path / precision, stages=["grounding"]))
        assert all(parameter.isfinite().all() for parameter in read_parameters(weights).values())
        first_losses[precision] = next(iter(logged_losses[0].values()))
    for precision in ("bf16", "fp16"):
        assert first_losses[precision] != first_losses["no"]
        assert first_losses[precision] == pytest.approx(first_losses["no"], rel=0.1)


def test_training_and_resuming_preserve_the_callers_rng_state(scannet, tmp_path):
    def seed_generators():
        random.seed(1)
        np.random.seed(1)
        torch.manual_seed(1)

    def sample_generators():
        return random.random(), np.random.rand(), torch.rand(1).item()

    recipe = read_recipe(write_small_recipe("ess3d/scanrefer", tmp_path), scannet)
    with pytest.raises(TimeLimitReached):
        recipe.train(TrainingRun(tmp_path, deadline=0))
    seed_generators()
    expected = sample_generators()
    seed_generators()
    recipe.train(TrainingRun(tmp_path))
    assert sample_generators() == expected


def test_two_processes_match_gradient_accumulation(scannet, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # The thread count changes how sums round.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def train_with_launcher(directory, launcher, accumulation_steps):
        recipe_path = write_small_recipe(
            "ess3d/scanrefer", directory, gradient_accumulation_steps=accumulation_steps, batch_size=1
        )
        arguments = ["-m", "vg3d_ros", "train", recipe_path, "--data", scannet, "--out", directory]
        subprocess.run([sys.executable, *launcher, *arguments], check=True)
        return read_parameters(directory / "weights")

    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    expected = train_with_launcher(tmp_path / "single", [], accumulation_steps=2)
    actual = train_with_launcher(tmp_path / "distributed", torchrun, accumulation_steps=1)
    differences = torch.cat([(actual[name] - expected[name]).abs().flatten() for name in expected])
    assert (differences < 1e-4).float().mean() > 0.99  # A step moves a weight by about 5e-4.
    assert list(tmp_path.glob("distributed/grounding/curves/events*"))


@cpu_only
def test_interruption_while_saving_resumes_to_identical_weights(scannet, tmp_path, monkeypatch):
    recipe = read_recipe(write_small_recipe("ess3d/scanrefer", tmp_path), scannet)
    original_save = torch.save

    def interrupt_second_checkpoint(content, path, **options):
        if list(tmp_path.glob("interrupted/grounding/step-*")):
            Path(path).write_bytes(b"truncated checkpoint")
            raise KeyboardInterrupt
        original_save(content, path, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", interrupt_second_checkpoint)
        recipe.train(TrainingRun(tmp_path / "interrupted"))
    actual = read_parameters(recipe.train(TrainingRun(tmp_path / "interrupted")))
    expected = read_parameters(recipe.train(TrainingRun(tmp_path / "uninterrupted")))
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)
