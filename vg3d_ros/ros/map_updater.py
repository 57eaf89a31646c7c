"""Keeps the map up to date: one thread transforms and fuses incoming clouds, and another encodes."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from rclpy.clock import JumpThreshold, TimeJump
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from vg3d_ros.errors import InputError
from vg3d_ros.mapping.frame_policy import PosedCloud, has_sensor_name
from vg3d_ros.mapping.mapper import Mapper, MovingSensorError
from vg3d_ros.ros.cloud_queue import ClockJump, CloudQueue, ReceivedCloud
from vg3d_ros.ros.map_encoder import TF_TIMEOUT_SECONDS, MapEncoder, MapSnapshot
from vg3d_ros.ros.map_health import MapHealth

INCREMENT_TF_TIMEOUT_SECONDS = 5.0  # longer than Fast DDS's 3 s heartbeat, after which a lost pose is sent again
MIN_CLOCK_JUMP_SECONDS = 1.0
WARNING_THROTTLE_SECONDS = 5.0
JOIN_TIMEOUT_SECONDS = 4.0
MAX_POINTS_OVERSHOOT = 1.25  # between encodings; removing points in batches keeps fusion linear


@dataclass(frozen=True)
class _Update:
    """The newest accepted cloud."""

    cloud: PosedCloud
    monotonic_time: float
    is_accumulated: bool


@dataclass
class _State:
    """Everything that `MapUpdater.reset_map` discards."""

    mapper: Mapper
    queue: CloudQueue
    health: MapHealth
    update: _Update | None = None  # not encoded yet
    newest_map: MapSnapshot | None = None
    generation: int = 0  # incremented when the accumulated points are discarded


class MapUpdater:
    """Holds the newest encoded map.

    Args:
        on_error: Gets the exception of each rejected cloud.
        on_change: Runs after `newest_map` was replaced or discarded, on the thread that did so.
    """

    def __init__(
        self, node: Node, encoder: MapEncoder, on_error: Callable[[Exception], object], on_change: Callable[[], None]
    ) -> None:
        self.lag_seconds = 0.0  # from the newest map's arrival to the end of its encoding
        self._encoder = encoder
        self._policy = encoder.policy
        self._parameters = encoder.parameters
        self._accumulate = encoder.parameters.settings.accumulate
        self._on_error = on_error
        self._on_change = on_change
        self._clock = node.get_clock()
        self._logger = node.get_logger()
        self._mapper_lock = threading.Lock()  # acquired before `_condition`
        self._condition = threading.Condition()
        self._state = self._create_state()
        self._active_thread_count = 0
        self._is_closed = False
        threshold = JumpThreshold(
            min_forward=None, min_backward=Duration(seconds=-MIN_CLOCK_JUMP_SECONDS), on_clock_change=False
        )
        self._jump_handle = self._clock.create_jump_callback(threshold, post_callback=self._on_clock_jump)
        self._threads = [
            threading.Thread(target=self._run_fusion_loop, name="fusion", daemon=True),
            threading.Thread(target=self._run_encoding_loop, name="encoder", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    @property
    def newest_map(self) -> MapSnapshot | None:
        return self._state.newest_map

    @property
    def health(self) -> MapHealth:
        return self._state.health

    def receive_cloud(self, message: PointCloud2) -> None:
        with self._condition:
            cloud = ReceivedCloud(message, time.monotonic(), self._clock.now().nanoseconds / 1e9)
            if dropped_count := self._state.queue.put_cloud(cloud):
                self.health.dropped_cloud_count += dropped_count
                self._logger.warning(
                    self.health.describe_dropped_clouds(), throttle_duration_sec=WARNING_THROTTLE_SECONDS
                )
            self._condition.notify_all()

    def get_current_map(self, timeout_seconds: float) -> MapSnapshot | None:
        """Waits only while the first map is being encoded. Raises InputError if every newer cloud is rejected."""

        def is_wait_over() -> bool:
            state = self._state
            is_busy = self._active_thread_count or state.queue or state.update
            return bool(state.newest_map or state.health.rejection or not is_busy)

        with self._condition:
            self._condition.wait_for(is_wait_over, timeout_seconds)
            if self.newest_map and self.health.is_stale:
                raise InputError(
                    f"the map is out of date, because the newer clouds were rejected: {self.health.rejection}"
                )
            return self.newest_map

    def reset_map(self) -> None:
        with self._condition:
            self._state = self._create_state()
        self._notify_change()

    def close(self) -> None:
        self._jump_handle.unregister()
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        for thread in self._threads:
            thread.join(JOIN_TIMEOUT_SECONDS)

    def _create_state(self) -> _State:
        def on_restart(cause: str) -> None:
            self._logger.warning(f"the accumulated map was reset: {cause}")
            self._discard_map(state)

        is_accumulating = bool(self._accumulate)
        mapper = Mapper(self._policy, self._parameters.settings.accumulate_cell, on_restart)
        state = _State(mapper, CloudQueue(is_accumulating), MapHealth(is_accumulating))
        return state

    def _discard_map(self, state: _State) -> None:
        with self._condition:
            state.generation += 1
            state.newest_map = None
            state.update = None
        self._notify_change()

    def _notify_change(self) -> None:
        try:
            if not self._is_closed:
                self._on_change()
        except Exception as error:  # the calling thread must survive
            self._on_error(error)

    def _on_clock_jump(self, jump: TimeJump) -> None:
        new_time = self._clock.now().nanoseconds / 1e9
        self._policy.transforms.discard_after(new_time)
        if self._accumulate:
            with self._condition:
                self._state.queue.put_clock_jump(ClockJump(new_time - jump.delta.nanoseconds / 1e9, new_time))
                self._condition.notify_all()

    def _run_loop(self, has_work: Callable[[_State], object], process: Callable[[_State], None]) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._is_closed or has_work(self._state))
                if self._is_closed:
                    return
                state = self._state
                self._active_thread_count += 1
            process(state)
            with self._condition:
                self._active_thread_count -= 1
                self._condition.notify_all()

    def _run_fusion_loop(self) -> None:
        self._run_loop(lambda state: state.queue, self._process_queue)

    def _run_encoding_loop(self) -> None:
        self._run_loop(lambda state: state.update, self._encode_update)

    def _process_queue(self, state: _State) -> None:
        """Accepts the oldest increment, or the newest valid one of the clouds that replace each other."""
        with self._condition:
            items = state.queue.pop_batch()
        errors = []
        for item in reversed(items):
            try:
                if isinstance(item, ClockJump):
                    with self._mapper_lock:
                        state.mapper.handle_clock_jump(item.old_time, item.new_time)
                else:
                    self._accept_cloud(state, item)
                break
            except Exception as error:  # the thread must survive any cloud
                errors.append(error)
        for failure in reversed(errors):
            with self._condition:
                state.health.record_input_failure(failure)
            self._on_error(failure)

    def _accept_cloud(self, state: _State, received_cloud: ReceivedCloud) -> None:
        timeout = INCREMENT_TF_TIMEOUT_SECONDS if self._accumulate else TF_TIMEOUT_SECONDS
        deadline = received_cloud.monotonic_time + timeout
        frame = received_cloud.message.header.frame_id
        if self._accumulate is True and has_sensor_name(frame):  # a cloud may precede its frame's first transform
            self._policy.transforms.wait_until(
                lambda: self._policy.find_fixed_frame(frame),
                received_cloud.monotonic_time + TF_TIMEOUT_SECONDS - time.monotonic(),
            )
        cloud = self._policy.transform_message(received_cloud.message, deadline - time.monotonic())
        is_accumulated = cloud.is_from_moving_sensor if self._accumulate == "auto" else bool(self._accumulate)
        if not (is_accumulated or len(cloud.records)):
            raise InputError("the cloud is empty")
        with self._mapper_lock:
            if is_accumulated:
                self._fuse_cloud(state, cloud, received_cloud.clock_time)
            with self._condition:
                state.update = _Update(cloud, received_cloud.monotonic_time, is_accumulated)
                state.health.record_input_success()

    def _fuse_cloud(self, state: _State, cloud: PosedCloud, clock_time: float) -> None:
        settings = self._parameters.settings
        state.mapper.set_voxel_size(settings.accumulate_cell)
        try:
            state.mapper.add_cloud(cloud, clock_time)
        except MovingSensorError:
            if not len(state.mapper):  # the mapper discarded the smeared points
                self._discard_map(state)
            raise
        if len(state.mapper) > MAX_POINTS_OVERSHOOT * settings.max_points:
            self._apply_limits(state)

    def _apply_limits(self, state: _State) -> None:
        settings = self._parameters.settings
        state.mapper.remove_expired(settings.point_lifetime)
        if dropped_count := state.mapper.remove_oldest(settings.max_points):
            state.health.dropped_point_count += dropped_count
            self._logger.warning(state.health.describe_dropped_points(), throttle_duration_sec=WARNING_THROTTLE_SECONDS)

    def _encode_update(self, state: _State) -> None:
        try:
            with self._mapper_lock:
                update = state.update
                state.update = None
                generation = state.generation
                if update is None:
                    return
                fused_records = None
                if update.is_accumulated:
                    self._apply_limits(state)
                    fused_records = state.mapper.export_cloud(self._parameters.settings.point_lifetime)
            snapshot = self._encoder.encode_cloud(update.cloud, fused_records, state.newest_map)
        except Exception as error:  # the thread must survive any cloud
            with self._condition:
                state.health.record_encoding_failure(error)
            self._on_error(error)
            return
        with self._condition:
            if generation == state.generation:
                state.newest_map = snapshot
                state.health.record_encoding_success()
                self.lag_seconds = time.monotonic() - update.monotonic_time
                self._condition.notify_all()
        self._notify_change()
