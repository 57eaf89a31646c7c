"""Query round trips to the node in its own process, and PointCloud2 conversion."""

import time
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
from rich.table import Table

from vg3d_ros.benchmarks.timing import SENTENCES, BenchmarkSetup, measure_median_ms, measure_medians_ms, measure_once_ms
from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.client import NodeClient
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message
from vg3d_ros.srv import Ground

QUERY_COUNT = 30
STREAMING_QUERY_COUNT = 300
MAP_RATE_HZ = 5


def run_benchmark(setup: BenchmarkSetup) -> Table:
    cloud = records.from_arrays(setup.points.xyz, setup.points.rgb)
    start_time = time.perf_counter()
    with run_isolated_node([*setup.node_arguments, "-p", "mode:=auto"]) as client:
        times_ms = {"node startup": 1e3 * (time.perf_counter() - start_time)}
        client.send_map(cloud)
        times_ms |= _measure_queries(client)
        times_ms |= _measure_queries_during_map_updates(client, cloud)
        large_message = create_cloud_message(np.resize(cloud, 1_000_000), client.create_header("map"))
    times_ms |= _measure_conversion(large_message)
    table = Table("", "ms", title="ROS 2")
    for name, time_ms in times_ms.items():
        table.add_row(name, f"{time_ms:.1f}")
    return table


def _measure_queries(client: NodeClient) -> dict[str, float]:
    sentences = cycle(SENTENCES)

    def query_topic() -> None:
        client.send_query(next(sentences))

    def query_service() -> None:
        client.call_service(Ground.Request(query=next(sentences)))

    times_ms = {"topic, box": measure_median_ms(query_topic, QUERY_COUNT)}
    client.subscribe_to_targets()  # With mode:=auto, this selects the mask model.
    times_ms["topic, mask"] = measure_median_ms(query_topic, QUERY_COUNT)
    times_ms["service, mask"] = measure_median_ms(query_service, QUERY_COUNT)
    return times_ms


def _measure_queries_during_map_updates(client: NodeClient, cloud: np.ndarray) -> dict[str, float]:
    times_ms = []
    next_map_time = 0.0
    for index, sentence in enumerate(islice(cycle(SENTENCES), STREAMING_QUERY_COUNT)):
        if time.perf_counter() > next_map_time:
            rotated_cloud = records.transform_cloud(cloud, RigidTransform.from_yaw(index))
            next_map_time = time.perf_counter() + 1 / MAP_RATE_HZ
            client.map_publisher.publish(create_cloud_message(rotated_cloud, client.create_header("map")))
        times_ms.append(measure_once_ms(partial(client.send_query, sentence)))
    label = f"topic, mask, with {MAP_RATE_HZ} new maps a second"
    return {f"{label}: {rank}th percentile": float(np.percentile(times_ms, rank)) for rank in (50, 99)}


def _measure_conversion(message: Any) -> dict[str, float]:
    def convert_both_ways() -> None:
        create_cloud_message(point_cloud2.decode_message(message), message.header)

    jobs = {
        "a PointCloud2 of a million points, to an array and back": convert_both_ways,
        "copying its bytes": lambda: bytes(message.data),
    }
    return measure_medians_ms(jobs, 15)
