"""The inputs and the timer that all benchmarks share."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from vg3d_ros.cloud.points import Points

SENTENCES = ("the chair by the window", "there is a green sofa against the wall, behind the coffee table", "the table")
ROOM_GAP_METRES = 0.37

Job = Callable[[], object]


@dataclass(frozen=True)
class BenchmarkSetup:
    points: Points
    device: torch.device
    soak_minutes: float

    @property
    def node_arguments(self) -> list[str]:
        return ["-p", f"device:={self.device}", "-p", f"threads:={torch.get_num_threads()}"]

    @property
    def finite_xyz(self) -> np.ndarray:
        return self.points.xyz[self.points.find_finite_indices()]

    def create_building(self, rooms_per_storey: int, storey_count: int = 1) -> Points:
        """Returns copies of the cloud on a square grid, repeated on each storey."""
        xyz = self.points.xyz
        rgb = self.points.rgb
        spacing = np.ptp(self.finite_xyz, axis=0) + ROOM_GAP_METRES
        column_count = int(np.ceil(rooms_per_storey**0.5))
        grid_positions = [
            (index % column_count, index // column_count, storey)
            for storey in range(storey_count)
            for index in range(rooms_per_storey)
        ]
        offsets = np.multiply(grid_positions, spacing, dtype=xyz.dtype)
        building_xyz = (xyz + offsets[:, None]).reshape(-1, 3)
        return Points(building_xyz, None if rgb is None else np.tile(rgb, (len(offsets), 1)))


def measure_once_ms(job: Job) -> float:
    start_time = time.perf_counter()
    job()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start_time)


def measure_medians_ms(jobs: Mapping[str, Job], repeat_count: int) -> dict[str, float]:
    """Returns each job's median time after one warm-up run. Jobs are interleaved, so system load affects all alike."""
    times_ms: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeat_count + 1):
        for name, job in jobs.items():
            times_ms[name].append(measure_once_ms(job))
    return {name: float(np.median(samples[1:])) for name, samples in times_ms.items()}


def measure_median_ms(job: Job, repeat_count: int) -> float:
    return measure_medians_ms({"job": job}, repeat_count)["job"]
