import math
import sys
import time
from pathlib import Path
from typing import Literal

import tyro

TIME_LIMIT_EXIT_STATUS = 3


def train(
    config: tyro.conf.Positional[Path],
    data: Path | None = None,
    out: Path | None = None,
    start: Path | None = None,
    stages: tuple[Literal["perception", "grounding"], ...] = ("perception", "grounding"),
    workers: int = 0,
    minutes: float | None = None,
) -> int:
    """Train from a recipe: the bundled weights' or a paper's. Run it again to resume.

    Example: vg3d train config/train/site.yaml --data my_scans --start vg3d_ros/weights --out runs/site

    Args:
        config: The YAML recipe.
        data: The dataset's root directory; for the bundled recipe, your own labelled clouds.
        out: The output directory for checkpoints, loss curves and weights; under runs/ by default.
        start: A weights directory to start from, instead of a random initialisation.
        stages: Which stages to run.
        workers: The number of data loader processes; raise it when training on a GPU.
        minutes: A time limit, after which the run saves a checkpoint and exits with status 3.
    """
    deadline = time.monotonic() + 60 * (math.inf if minutes is None else minutes)

    import torch

    from vg3d_ros.training.recipes import read_recipe
    from vg3d_ros.training.run import TimeLimitReached, TrainingRun

    torch.set_flush_denormal(True)  # Denormal gradients slow a CPU down. The setting is process-wide.
    recipe = read_recipe(config, data)
    run_name = "bundled" if recipe.recipe == "bundled" else f"{recipe.recipe}-{config.stem}"
    try:
        print(recipe.train(TrainingRun(out or Path("runs", run_name), start, stages, workers, deadline)))
    except TimeLimitReached:
        print("The --minutes limit was reached. Run the same command again to resume.", file=sys.stderr)
        return TIME_LIMIT_EXIT_STATUS
    return 0
