"""The bounded queue between the thread that receives queries and the executor that answers them."""

import threading
from collections import deque
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from vg3d_ros.ros.parameters import Parameters


class QueryQueue:
    """Passes each query to exactly one callback.

    Args:
        on_query: Runs on the node's executor, in order of arrival.
        on_overflow: Runs on the caller of `put_query`, for the oldest query beyond `max_pending_queries`.
    """

    def __init__(
        self, node: Node, parameters: Parameters, on_query: Callable[[str], None], on_overflow: Callable[[str], None]
    ) -> None:
        self._parameters = parameters
        self._on_query = on_query
        self._on_overflow = on_overflow
        self._lock = threading.Lock()
        self._queries: deque[str] = deque()
        self._guard_condition = node.create_guard_condition(self._dispatch_query)
        self.overflow_count = 0

    def __len__(self) -> int:
        return len(self._queries)

    def put_query(self, message: String) -> None:
        with self._lock:
            self._queries.append(message.data)
            if len(self._queries) > self._parameters.settings.max_pending_queries:
                self.overflow_count += 1
                self._on_overflow(self._queries.popleft())
        self._guard_condition.trigger()

    def _dispatch_query(self) -> None:
        """Handles one query for each call, so that services and timers run during a burst."""
        with self._lock:
            if not self._queries:
                return
            query = self._queries.popleft()
            if self._queries:
                self._guard_condition.trigger()
        self._on_query(query)
