"""A soak test of the node under growing maps, queries, goals, a named object that moves, and injected faults."""

from rich.table import Table

from vg3d_ros.benchmarks.timing import BenchmarkSetup
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.soak import SoakTest

MAX_ROOM_COUNT = 6


def run_benchmark(setup: BenchmarkSetup) -> Table:
    maps = [setup.create_building(room_count) for room_count in range(1, MAX_ROOM_COUNT + 1)]
    with run_isolated_node([*setup.node_arguments, "-p", "use_sim_time:=true"], "fatal") as client:
        soak = SoakTest(client, maps)
        soak.run_for(60 * setup.soak_minutes)
        soak.restart_and_fetch()
    table = Table("", "", title=f"A soak test of {setup.soak_minutes:g} minutes", show_header=False)
    for name, value in soak.create_report().items():
        table.add_row(name, value)
    return table
