"""Subscriptions that receive each message once, whatever QoS its publisher offers.

The executor of Humble does not pass a message's source timestamp to callbacks, so this module takes messages from
rclpy's wait set directly, as `rclpy.wait_for_message` does.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from vg3d_ros.ros.execution import JOIN_TIMEOUT_SECONDS, spin_until_stopped
from vg3d_ros.ros.qos import create_qos_profile

GRAPH_POLL_PERIOD_SECONDS = 0.1
OVERLAP_SECONDS = 2.0  # how long an obsolete subscription stays, so that discovery of its replacement completes
MAX_TRACKED_MESSAGES = 20_000  # for duplicate detection


@dataclass(frozen=True)
class _Policy:
    latched: bool
    reliable: bool


_DEFAULT_POLICY = _Policy(latched=False, reliable=True)
_LATCHED_POLICY = _Policy(latched=True, reliable=True)


@dataclass
class _Reader:
    subscription: Subscription
    creation_time_ns: int  # system clock, like source timestamps
    last_required_time: float  # monotonic clock


class _UnscheduledCallbackGroup(ReentrantCallbackGroup):
    """Hides its subscriptions from the node's executor."""

    def can_execute(self, entity: object) -> bool:
        return False


class MatchingSubscription:
    """Keeps one subscription for each QoS that the topic's publishers offer, and discards duplicates among them.

    No single profile works: best effort loses large clouds, volatile misses a latched map, and their opposites do not
    connect to every publisher.

    Args:
        callback: Runs on the `SubscriptionThread`, so it must be thread-safe and must not block.
        depth: The history depth. With 1, only the newest message matters.
        receive_latched: Whether to receive messages that were published before the subscription existed.
    """

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        callback: Callable[[Any], None],
        depth: int,
        receive_latched: bool,
    ) -> None:
        self._node = node
        self._message_type = message_type
        self._unresolved_topic = topic
        self._callback = callback
        self._depth = depth
        self._receive_latched = receive_latched
        self._policy_by_timestamp: OrderedDict[int, _Policy] = OrderedDict()
        self._readers = {_DEFAULT_POLICY: self._create_reader(_DEFAULT_POLICY)}
        self.topic: str = self._readers[_DEFAULT_POLICY].subscription.topic_name

    def get_handles(self) -> list[Any]:
        return [reader.subscription.handle for reader in self._readers.values()]

    def take_messages(self) -> None:
        # A reliable reader has no gaps, so taking from it first preserves the order of its publishers' messages.
        for policy in sorted(self._readers, key=lambda policy: not policy.reliable):
            self._drain_reader(policy)

    def match_publishers(self) -> None:
        now = time.monotonic()
        for policy in self._select_policies():
            if policy not in self._readers:
                self._readers[policy] = self._create_reader(policy)
            self._readers[policy].last_required_time = now
        for policy, reader in list(self._readers.items()):
            if now - reader.last_required_time > OVERLAP_SECONDS:
                self._drain_reader(policy)
                self._node.destroy_subscription(self._readers.pop(policy).subscription)

    def _select_policies(self) -> set[_Policy]:
        offered_policies = {
            _Policy(
                latched=self._receive_latched and info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
                reliable=info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
            )
            for info in self._node.get_publishers_info_by_topic(self.topic)
        }
        if offered_policies == {_LATCHED_POLICY}:
            return offered_policies  # the default policy also matches it, and would transfer every map twice
        return offered_policies | {_DEFAULT_POLICY}

    def _create_reader(self, policy: _Policy) -> _Reader:
        subscription = self._node.create_subscription(
            self._message_type,
            self._unresolved_topic,
            self._callback,
            create_qos_profile(self._depth, policy.latched, policy.reliable),
            callback_group=_UnscheduledCallbackGroup(),
            # Nothing takes this group's events, and a pending incompatible-QoS event would wake every wait at once.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        return _Reader(subscription, time.time_ns(), time.monotonic())

    def _drain_reader(self, policy: _Policy) -> None:
        handle = self._readers[policy].subscription.handle
        for _ in range(self._depth):
            message_with_info = handle.take_message(self._message_type, False)
            if message_with_info is None:
                return
            message, info = message_with_info
            timestamp_ns = info["source_timestamp"]
            if self._is_superseded(timestamp_ns, policy):
                continue
            if self._policy_by_timestamp.setdefault(timestamp_ns, policy) == policy:
                self._callback(message)
            if len(self._policy_by_timestamp) > MAX_TRACKED_MESSAGES:
                self._policy_by_timestamp.popitem(last=False)

    def _is_superseded(self, timestamp_ns: int, policy: _Policy) -> bool:
        """True for a message from a publisher's history if depth is 1 and a newer one was already delivered."""
        is_history = policy.latched and timestamp_ns < self._readers[policy].creation_time_ns
        return self._depth == 1 and is_history and timestamp_ns < next(reversed(self._policy_by_timestamp), 0)


class SubscriptionThread:
    """Serves `subscriptions` in the given order, so that the middleware's queues stay short during a slow query.

    `stop_event` ends the thread, and is also set if the thread ends with an exception.
    """

    def __init__(self, node: Node, subscriptions: Sequence[MatchingSubscription], stop_event: threading.Event) -> None:
        self._context = node.context
        self._subscriptions = subscriptions
        self._stop_event = stop_event
        self._next_poll_time = 0.0
        self._thread = threading.Thread(target=self._run_loop, name="subscriptions", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop_event.set()
        self._thread.join(JOIN_TIMEOUT_SECONDS)

    def _run_loop(self) -> None:
        try:
            spin_until_stopped(self._spin_once, self._stop_event, self._context)
        except Exception:
            self._stop_event.set()
            raise

    def _spin_once(self, timeout_seconds: float) -> None:
        if time.monotonic() >= self._next_poll_time:
            self._next_poll_time = time.monotonic() + GRAPH_POLL_PERIOD_SECONDS
            for subscription in self._subscriptions:
                subscription.match_publishers()
        self._wait_for_message(min(timeout_seconds, GRAPH_POLL_PERIOD_SECONDS))
        for subscription in self._subscriptions:
            subscription.take_messages()

    def _wait_for_message(self, timeout_seconds: float) -> None:
        handles = [handle for subscription in self._subscriptions for handle in subscription.get_handles()]
        wait_set = rclpy_implementation.WaitSet(len(handles), 0, 0, 0, 0, 0, self._context.handle)
        wait_set.clear_entities()
        for handle in handles:
            wait_set.add_subscription(handle)
        wait_set.wait(int(timeout_seconds * 1e9))
