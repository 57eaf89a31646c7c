"""The service `~/ground`."""

import time

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from vg3d_ros.errors import InputError
from vg3d_ros.mapping.transform_buffer import convert_to_seconds
from vg3d_ros.ros.condition_waiter import ConditionWaiter
from vg3d_ros.ros.publishers import ResultPublishers
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.request_processor import RequestProcessor
from vg3d_ros.srv import Ground

MAX_WAITING_REQUEST_COUNT = 100


class GroundService:
    def __init__(
        self, node: Node, processor: RequestProcessor, publishers: ResultPublishers, waiter: ConditionWaiter
    ) -> None:
        self._processor = processor
        self._publishers = publishers
        self._waiter = waiter
        self._waiting_request_count = 0
        node.create_service(
            Ground,
            "~/ground",
            self._on_request,
            qos_profile=create_qos_profile(MAX_WAITING_REQUEST_COUNT),
            callback_group=ReentrantCallbackGroup(),  # a suspended callback would block an exclusive group
        )

    async def _on_request(self, request: Ground.Request, _: Ground.Response) -> Ground.Response:
        try:
            await self._wait_for_map(request)
        except InputError as error:
            result = self._processor.create_error_result(request, error)
        else:
            result = self._processor.process_request(request)
        self._publishers.publish_markers(result)
        return result.response

    async def _wait_for_map(self, request: Ground.Request) -> None:
        """Returns once a map satisfies `request.min_map_stamp`, or the timeout has expired."""
        processor = self._processor
        if not convert_to_seconds(request.min_map_stamp) or request.cloud.fields or processor.find_recent_map(request):
            return
        processor.validate_request(request)
        if self._waiting_request_count >= MAX_WAITING_REQUEST_COUNT:
            raise InputError(f"{MAX_WAITING_REQUEST_COUNT} requests are already waiting for their min_map_stamp")
        deadline = time.monotonic() + (request.timeout or processor.parameters.settings.map_timeout)
        self._waiting_request_count += 1
        await self._waiter.wait_until(lambda: processor.find_recent_map(request), deadline)
        self._waiting_request_count -= 1
