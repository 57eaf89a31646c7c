"""The action `~/find_object`."""

import math
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from vg3d_ros.action import FindObject
from vg3d_ros.errors import InputError
from vg3d_ros.msg import Grounding
from vg3d_ros.ros.condition_waiter import ConditionWaiter
from vg3d_ros.ros.map_encoder import MapSnapshot
from vg3d_ros.ros.messages import truncate_query
from vg3d_ros.ros.publishers import ResultPublishers
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.query_handler import QueryResult, create_empty_result
from vg3d_ros.ros.request_processor import RequestProcessor
from vg3d_ros.srv import Ground

MAX_ACTIVE_GOAL_COUNT = 100
RESULT_LIFETIME_SECONDS = 30  # a result holds two clouds, which rclpy would keep for 15 minutes


@dataclass
class _Search:
    """The state of one goal."""

    goal_handle: ServerGoalHandle
    request: Ground.Request
    deadline: float  # monotonic clock
    result: QueryResult | None = None  # of the last attempt
    attempt_count: int = 0
    searched_map: weakref.ref[MapSnapshot] | None = None  # weak, so that a reset frees the map

    @property
    def is_interrupted(self) -> bool:
        return self.goal_handle.is_cancel_requested or time.monotonic() >= self.deadline

    @property
    def is_conclusive(self) -> bool:
        return bool(self.result and self.result.response.grounding.status in (Grounding.FOUND, Grounding.NO_REQUEST))


class FindObjectAction:
    """Each goal is a coroutine on the node's executor. One worker thread runs their inference, so no query waits."""

    def __init__(
        self, node: Node, processor: RequestProcessor, publishers: ResultPublishers, waiter: ConditionWaiter
    ) -> None:
        self._processor = processor
        self._publishers = publishers
        self._waiter = waiter
        self._worker = ThreadPoolExecutor(1, "find_object")
        self._active_goal_count = 0
        qos_profile = create_qos_profile(MAX_ACTIVE_GOAL_COUNT)
        self._server = ActionServer(
            node,
            FindObject,
            "~/find_object",
            self._execute_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            goal_service_qos_profile=qos_profile,
            result_service_qos_profile=qos_profile,
            cancel_service_qos_profile=qos_profile,
            feedback_pub_qos_profile=qos_profile,
            result_timeout=RESULT_LIFETIME_SECONDS,
        )

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        self._server.destroy()

    async def _execute_goal(self, goal_handle: ServerGoalHandle) -> FindObject.Result:
        goal = goal_handle.request
        request = Ground.Request(**{name: getattr(goal, name) for name in goal.get_fields_and_field_types()})
        self._active_goal_count += 1
        try:
            result = await self._run_search(
                _Search(goal_handle, request, time.monotonic() + (goal.timeout or math.inf))
            )
        except InputError as error:
            result = self._processor.create_error_result(request, error)
        finally:
            self._active_goal_count -= 1

        response = result.response
        if response.grounding.status == Grounding.FOUND:
            self._publishers.publish_markers(result)
            goal_handle.succeed()
        elif goal_handle.is_cancel_requested:
            goal_handle.canceled()
        else:
            goal_handle.abort()
        return FindObject.Result(
            grounding=response.grounding, target_cloud=response.target_cloud, obstacle_cloud=response.obstacle_cloud
        )

    async def _run_search(self, search: _Search) -> QueryResult:
        self._processor.validate_request(search.request)
        if self._active_goal_count > MAX_ACTIVE_GOAL_COUNT:
            raise InputError(f"{MAX_ACTIVE_GOAL_COUNT} goals are already active; cancel one, or give each a timeout")
        if not self._has_new_map(search) and not self._processor.grounder.is_request(search.request.query):
            raise InputError("the query asks for no object")  # becomes NO_REQUEST, for which no map is needed
        while True:
            await self._waiter.wait_until(lambda: search.is_interrupted or self._has_new_map(search), search.deadline)
            if search.is_interrupted:
                return self._create_interrupted_result(search)
            await self._run_attempt(search)
            if search.result and search.is_conclusive:
                return search.result

    def _has_new_map(self, search: _Search) -> bool:
        recent_map = self._processor.find_recent_map(search.request)
        return recent_map is not None and not (search.searched_map and search.searched_map() is recent_map)

    async def _run_attempt(self, search: _Search) -> None:
        future = self._worker.submit(self._search_newest_map, search)
        future.add_done_callback(lambda _: self._waiter.notify_change())
        await self._waiter.wait_until(lambda: future.done() or search.is_interrupted, search.deadline)
        if not future.done():
            future.cancel()
            return
        result = future.result()
        if result is None or self._processor.map_updater.newest_map is None:  # the map was reset meanwhile
            return
        search.result = result
        search.attempt_count += 1
        if not search.is_conclusive:
            feedback = FindObject.Feedback(grounding=result.response.grounding, attempt_count=search.attempt_count)
            search.goal_handle.publish_feedback(feedback)

    def _search_newest_map(self, search: _Search) -> QueryResult | None:
        """Runs on the worker thread, so maps that were replaced while the attempt was queued are skipped."""
        recent_map = self._processor.find_recent_map(search.request)
        if recent_map is None:
            return None
        search.searched_map = weakref.ref(recent_map)
        return self._processor.process_request(search.request)

    def _create_interrupted_result(self, search: _Search) -> QueryResult:
        """Returns the last answer, or FAILED if there was none, with the cause of the interruption."""
        if search.result:
            grounding = search.result.response.grounding
        else:
            grounding = Grounding(
                header=self._processor.create_header(),
                query=truncate_query(search.request.query),
                status=Grounding.FAILED,
                reason=f"no map from {self._processor.cloud_topic} was searched",
            )
        if search.goal_handle.is_cancel_requested:
            grounding.reason += "; the goal was cancelled"
        else:
            grounding.reason += f"; the timeout of {search.request.timeout:g} s expired"
        return create_empty_result(grounding)
