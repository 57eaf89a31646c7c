"""Lets callbacks wait without blocking the node's executor."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rclpy.node import Node
from rclpy.task import Future

from vg3d_ros.ros.execution import create_wall_timer

POLL_PERIOD_SECONDS = 0.1  # the resolution of deadlines


@dataclass(frozen=True)
class _Wait:
    condition: Callable[[], object]
    deadline: float


class ConditionWaiter:
    """For coroutines on the node's executor, which also evaluates their conditions."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._waits: dict[Future, _Wait] = {}
        self._guard_condition = node.create_guard_condition(self._resume_coroutines)
        self._timer = create_wall_timer(node, POLL_PERIOD_SECONDS, self._resume_coroutines)

    async def wait_until(self, condition: Callable[[], object], deadline: float) -> None:
        """Returns once `condition` is true, or `time.monotonic()` has reached `deadline`."""
        if condition():
            return
        if not self._waits:
            self._timer.reset()
        future = Future(executor=self._node.executor)
        self._waits[future] = _Wait(condition, deadline)
        await future

    def notify_change(self) -> None:
        """Has the conditions evaluated before the next poll. Thread-safe."""
        self._guard_condition.trigger()

    def _resume_coroutines(self) -> None:
        for future, wait in list(self._waits.items()):
            if wait.condition() or time.monotonic() >= wait.deadline:
                del self._waits[future]
                future.set_result(None)
        if not self._waits:
            self._timer.cancel()
