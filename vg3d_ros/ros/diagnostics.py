"""Publishes the node's state on /diagnostics."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from vg3d_ros.mapping.transform_buffer import convert_to_seconds
from vg3d_ros.ros.execution import create_wall_timer
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.query_queue import QueryQueue
from vg3d_ros.ros.request_processor import RequestProcessor

PUBLISH_PERIOD_SECONDS = 1.0


class DiagnosticsPublisher:
    def __init__(self, node: Node, processor: RequestProcessor, query_queue: QueryQueue) -> None:
        self._node = node
        self._processor = processor
        self._query_queue = query_queue
        self._reported_overflow_count = 0
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", create_qos_profile(1))
        create_wall_timer(node, PUBLISH_PERIOD_SECONDS, self._publish_diagnostics)

    def _publish_diagnostics(self) -> None:
        now = self._node.get_clock().now()
        processor = self._processor
        map_updater = processor.map_updater
        newest_map = map_updater.newest_map
        overflow_count = self._query_queue.overflow_count
        values = {
            "device": processor.grounder.device,
            "latency (s)": f"{processor.last_latency:.3f}",
            "last fault": processor.error_reporter.last_error,
            "pending queries": len(self._query_queue),
            "dropped queries": overflow_count,
            **map_updater.health.get_counters(),
        }
        warnings = map_updater.health.get_warnings()
        if newest_map:
            map_age = now.nanoseconds / 1e9 - convert_to_seconds(newest_map.stamp)
            values |= {
                "map age (s)": f"{map_age:.1f}",
                "map points": len(newest_map.records),
                "encoding lag (s)": f"{map_updater.lag_seconds:.3f}",
            }
            if 0 < newest_map.get_max_age(processor.parameters.settings) < map_age:
                warnings.append("the map is older than max_cloud_age")
        elif not warnings:
            warnings.append(f"no map yet on {processor.cloud_topic}")
        if overflow_count > self._reported_overflow_count:
            warnings.append("queries were dropped: more than max_pending_queries were pending")
            self._reported_overflow_count = overflow_count
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(warnings) or "ready",
            hardware_id=str(processor.grounder.device),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._publisher.publish(DiagnosticArray(header=Header(stamp=now.to_msg()), status=[status]))
