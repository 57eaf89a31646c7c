"""The Python API with the bundled weights."""

from itertools import cycle

from rich.table import Table

from vg3d_ros.benchmarks.timing import SENTENCES, BenchmarkSetup, measure_median_ms
from vg3d_ros.grounder import Grounder
from vg3d_ros.options import MODES, Mode


def run_benchmark(setup: BenchmarkSetup) -> Table:
    table = Table("mode", "encode, ms", "ground, ms", title="Python API")
    for mode in MODES:
        encode_ms, ground_ms = _measure_mode(setup, mode)
        table.add_row(mode, f"{encode_ms:.1f}", f"{ground_ms:.1f}")
    return table


def _measure_mode(setup: BenchmarkSetup, mode: Mode) -> tuple[float, float]:
    points = setup.points
    sentences = cycle(SENTENCES)
    grounder = Grounder([mode], device=str(setup.device))
    scene = grounder.encode(points.xyz, points.rgb)
    encode_ms = measure_median_ms(lambda: grounder.encode(points.xyz, points.rgb), 7)
    ground_ms = measure_median_ms(lambda: grounder.ground(scene, next(sentences)), 30)
    return encode_ms, ground_ms
