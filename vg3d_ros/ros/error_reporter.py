"""Logs errors, and detects a device that no longer works."""

import threading

import torch
from rclpy.node import Node

from vg3d_ros.errors import InputError


class ErrorReporter:
    """Thread-safe. Sets `stop_event` if `device` no longer runs kernels."""

    def __init__(self, node: Node, device: torch.device, stop_event: threading.Event) -> None:
        self.last_error = ""
        self._logger = node.get_logger()
        self._device = device
        self._stop_event = stop_event

    def report_error(self, error: Exception) -> str:
        """Logs `error` and returns its description."""
        description = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        self.log_error(description)
        try:
            torch.ones(1, device=self._device).item()
        except torch.cuda.OutOfMemoryError:
            pass
        except RuntimeError:  # CUDA does not recover from such an error within the process
            self._stop_event.set()
        return description

    def log_error(self, description: str) -> None:
        self.last_error = description
        self._logger.error(description, throttle_duration_sec=1.0)
