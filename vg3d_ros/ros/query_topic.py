"""Answers the sentences of `~/query`, each in the context of the last answer."""

import time
from dataclasses import dataclass

from rclpy.node import Node

from vg3d_ros.msg import Grounding
from vg3d_ros.result import Intent
from vg3d_ros.ros.messages import STATUS_NAMES, truncate_query
from vg3d_ros.ros.publishers import ResultPublishers
from vg3d_ros.ros.query_queue import QueryQueue
from vg3d_ros.ros.request_processor import RequestProcessor
from vg3d_ros.srv import Ground


@dataclass(frozen=True)
class _Context:
    grounding: Grounding
    monotonic_time: float


class QueryTopic:
    def __init__(self, node: Node, processor: RequestProcessor, publishers: ResultPublishers) -> None:
        self._processor = processor
        self._parameters = processor.parameters
        self._publishers = publishers
        self._logger = node.get_logger()
        self._context: _Context | None = None
        self.queue = QueryQueue(node, self._parameters, self._on_query, self._on_overflow)

    def clear_context(self) -> None:
        """Thread-safe."""
        self._context = None

    def _on_query(self, query: str) -> None:
        request = Ground.Request(query=query, mode=self._select_mode())
        context = self._context
        if context and time.monotonic() - context.monotonic_time < self._parameters.settings.context_timeout:
            request.previous = context.grounding
        result = self._processor.process_request(request)
        grounding = result.response.grounding
        if grounding.intent != Intent.NONE:  # after a failed search or a prohibition, "it" is not the earlier answer
            self._context = _Context(grounding, time.monotonic())
        self._publishers.publish_result(result)
        self._logger.info(f"{grounding.query[:100]!r}: {STATUS_NAMES[grounding.status]}; {grounding.reason}")

    def _on_overflow(self, query: str) -> None:
        """Publishes only a Grounding: the newer queries that displaced this one update the other topics."""
        queue_size = self._parameters.settings.max_pending_queries
        reason = f"query dropped: more than max_pending_queries ({queue_size}) were pending"
        self._processor.error_reporter.log_error(reason)
        header = self._processor.create_header()
        grounding = Grounding(header=header, query=truncate_query(query), status=Grounding.FAILED, reason=reason)
        self._publishers.publish_grounding(grounding)

    def _select_mode(self) -> str:
        mode = self._parameters.settings.mode
        if mode == "auto":
            return "mask" if self._publishers.has_cloud_subscribers else "box"
        return mode
