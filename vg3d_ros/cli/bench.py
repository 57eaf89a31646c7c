from pathlib import Path
from typing import Literal

import tyro

Suite = Literal["kernel", "training", "python", "stages", "ros", "start", "building", "soak"]


def run_bench(
    suites: tyro.conf.Positional[tuple[Suite, ...]] = ("kernel", "training", "python"),
    cloud: Path | None = None,
    device: str = "cpu",
    threads: int | None = None,
    minutes: float = 30,
) -> int:
    """Time the kernel, a training step, queries and a building, or soak-test the node. Use an idle machine.

    Example: vg3d bench kernel python ros --cloud room.ply

    Args:
        suites: The benchmarks to run, in order.
        cloud: A PLY or PCD file in metres with z up; the sample map by default.
        device: cpu or cuda.
        threads: CPU threads; every core by default.
        minutes: The duration of the soak test.
    """
    import importlib

    import rich
    import torch

    from vg3d_ros.benchmarks.timing import BenchmarkSetup
    from vg3d_ros.cloud.files import SAMPLE_MAP, read_cloud
    from vg3d_ros.device import select_device

    setup = BenchmarkSetup(read_cloud(cloud or SAMPLE_MAP).points, select_device(device), minutes)
    torch.set_num_threads(threads or torch.get_num_threads())
    print(f"{len(setup.points.xyz):,} points, {setup.device}, {torch.get_num_threads()} threads; medians")
    for suite in suites:
        rich.print(importlib.import_module(f"vg3d_ros.benchmarks.{suite}").run_benchmark(setup))
    return 0
