"""Encoding and queries on ten million points that cover 2,000 square metres on two storeys."""

import resource
import time
from functools import partial

import numpy as np
from rich.table import Table

from vg3d_ros.benchmarks.timing import SENTENCES, BenchmarkSetup, measure_medians_ms
from vg3d_ros.cloud.points import Points
from vg3d_ros.grounder import Grounder

POINT_COUNT = 10_000_000
STOREY_COUNT = 2
STOREY_AREA_SQUARE_METRES = 1000
NOISE_METRES = 0.003
ROOM_SHIFT_METRES = 0.01


def run_benchmark(setup: BenchmarkSetup) -> Table:
    room_area = np.ptp(setup.finite_xyz[:, :2], axis=0).prod()
    rooms_per_storey = int(np.ceil(STOREY_AREA_SQUARE_METRES / room_area))
    room_count = rooms_per_storey * STOREY_COUNT
    points = _resample_with_noise(setup.create_building(rooms_per_storey, STOREY_COUNT))
    grounder = Grounder(device=str(setup.device))
    grounder.warm_up()

    start_time = time.perf_counter()
    scene = grounder.encode(points.xyz, points.rgb)
    encode_seconds = time.perf_counter() - start_time

    start_time = time.perf_counter()
    points.xyz[-POINT_COUNT // room_count :] += ROOM_SHIFT_METRES
    scene = grounder.encode(points.xyz, points.rgb, scene)
    update_seconds = time.perf_counter() - start_time

    query_times_ms = measure_medians_ms(
        {mode: partial(grounder.ground, scene, SENTENCES[0], mode) for mode in grounder.modes}, 9
    )

    title = f"{POINT_COUNT:,} points over {room_count * room_area:,.0f} m² on two storeys"
    table = Table("", "", title=title, show_header=False)
    table.add_row("encode, both modes", f"{encode_seconds:.1f} s")
    table.add_row("encode again after one room has changed", f"{update_seconds:.1f} s")
    for mode, time_ms in query_times_ms.items():
        table.add_row(f"a sentence, {mode}", f"{time_ms:.0f} ms")
    table.add_row("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    return table


def _resample_with_noise(points: Points) -> Points:
    resampled = points.select_indices(np.linspace(0, len(points.xyz) - 1, POINT_COUNT).astype(np.int32))
    noise = NOISE_METRES * np.random.default_rng(0).standard_normal((POINT_COUNT, 3), np.float32)
    return Points(resampled.xyz + noise, resampled.rgb)
