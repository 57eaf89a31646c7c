"""Counts rejected and dropped input, and decides when the map is out of date."""

import math
import time

STALE_REJECTION_COUNT = 2  # consecutive rejected clouds after which queries fail
REJECTION_WARNING_SECONDS = 5.0


class MapHealth:
    """Not thread-safe."""

    def __init__(self, is_accumulating: bool) -> None:
        self.is_stale = False
        self.dropped_cloud_count = 0
        self.dropped_point_count = 0
        self._is_accumulating = is_accumulating
        self._last_rejection = ""
        self._last_rejection_time = -math.inf
        self._rejected_cloud_count = 0
        self._input_failure_count = 0  # consecutive
        self._encoding_failure_count = 0  # consecutive

    @property
    def rejection(self) -> str:
        """Why the last cloud was rejected, or "" if it was not."""
        is_failing = self._input_failure_count or self._encoding_failure_count or self.is_stale
        return self._last_rejection if is_failing else ""

    def record_input_success(self) -> None:
        self._input_failure_count = 0

    def record_input_failure(self, error: Exception) -> None:
        self._input_failure_count += 1
        self._record_rejection(error)

    def record_encoding_success(self) -> None:
        self._encoding_failure_count = 0
        self.is_stale = self._input_failure_count >= STALE_REJECTION_COUNT

    def record_encoding_failure(self, error: Exception) -> None:
        self._encoding_failure_count += 1
        self._record_rejection(error)

    def get_counters(self) -> dict[str, int]:
        return {
            "rejected clouds": self._rejected_cloud_count,
            "dropped clouds": self.dropped_cloud_count,
            "dropped points": self.dropped_point_count,
        }

    def get_warnings(self) -> list[str]:
        warnings = []
        is_rejection_recent = time.monotonic() - self._last_rejection_time < REJECTION_WARNING_SECONDS
        if self.rejection or (self._is_accumulating and is_rejection_recent):
            warnings.append(self._last_rejection)
        if self.dropped_cloud_count:
            warnings.append(self.describe_dropped_clouds())
        if self.dropped_point_count:
            warnings.append(self.describe_dropped_points())
        return warnings

    def describe_dropped_clouds(self) -> str:
        return f"{self.dropped_cloud_count:,} clouds were dropped, because fusion fell behind; lower their rate or size"

    def describe_dropped_points(self) -> str:
        return f"the {self.dropped_point_count:,} oldest points were dropped; raise max_points or accumulate_cell"

    def _record_rejection(self, error: Exception) -> None:
        self._last_rejection = str(error)
        self._last_rejection_time = time.monotonic()
        self._rejected_cloud_count += 1
        self.is_stale |= self._input_failure_count + self._encoding_failure_count >= STALE_REJECTION_COUNT
