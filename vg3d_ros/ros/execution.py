"""Timers and the executor loop."""

import threading
from collections.abc import Callable

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.timer import Timer

SPIN_TIMEOUT_SECONDS = 0.5
JOIN_TIMEOUT_SECONDS = 2.0  # for a thread that runs `spin_until_stopped`


def create_wall_timer(node: Node, period_seconds: float, callback: Callable[[], None]) -> Timer:
    """Uses the steady clock, because simulated time can be paused."""
    return node.create_timer(period_seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin_until_stopped(
    spin_once: Callable[[float], None], stop_event: threading.Event, context: rclpy.Context | None = None
) -> None:
    """Calls `spin_once` with a timeout in seconds until `stop_event` is set or ROS shuts down."""
    try:
        while rclpy.ok(context=context) and not stop_event.is_set():
            spin_once(SPIN_TIMEOUT_SECONDS)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except Exception:
        if rclpy.ok(context=context):  # otherwise the shutdown invalidated a handle during a callback
            raise
