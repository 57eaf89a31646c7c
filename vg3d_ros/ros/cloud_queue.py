"""The bounded queue between the thread that receives clouds and the one that transforms and fuses them."""

from collections import deque
from dataclasses import dataclass

from sensor_msgs.msg import PointCloud2

MAX_QUEUE_BYTES = 512_000_000  # of increments that wait to be fused
REPLACEMENT_QUEUE_SIZE = 3  # older clouds are fallbacks for a newest one that is malformed


@dataclass(frozen=True)
class ReceivedCloud:
    message: PointCloud2
    monotonic_time: float
    clock_time: float


@dataclass(frozen=True)
class ClockJump:
    old_time: float
    new_time: float


class CloudQueue:
    """Not thread-safe. If `is_accumulating`, every cloud is needed; otherwise each one replaces those before it."""

    def __init__(self, is_accumulating: bool) -> None:
        self._is_accumulating = is_accumulating
        self._items: deque[ReceivedCloud | ClockJump] = deque()
        self._byte_count = 0

    def __len__(self) -> int:
        return len(self._items)

    def put_cloud(self, cloud: ReceivedCloud) -> int:
        """Returns the number of increments that were dropped to stay within MAX_QUEUE_BYTES."""
        self._items.append(cloud)
        self._byte_count += len(cloud.message.data)
        if not self._is_accumulating and len(self._items) > REPLACEMENT_QUEUE_SIZE:
            self._pop_oldest()
        dropped_count = 0
        while self._is_accumulating and self._byte_count > MAX_QUEUE_BYTES and len(self._items) > 1:
            dropped_count += isinstance(self._pop_oldest(), ReceivedCloud)
        return dropped_count

    def put_clock_jump(self, jump: ClockJump) -> None:
        self._items.append(jump)

    def pop_batch(self) -> list[ReceivedCloud | ClockJump]:
        """Returns the oldest item if accumulating, and otherwise every item, oldest first."""
        return [self._pop_oldest() for _ in range(1 if self._is_accumulating else len(self._items))]

    def _pop_oldest(self) -> ReceivedCloud | ClockJump:
        item = self._items.popleft()
        if isinstance(item, ReceivedCloud):
            self._byte_count -= len(item.message.data)
        return item
