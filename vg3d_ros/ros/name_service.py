"""The service `~/name_object`."""

from collections.abc import Callable

from rclpy.node import Node

from vg3d_ros.errors import InputError
from vg3d_ros.ros.request_processor import RequestProcessor
from vg3d_ros.srv import NameObject


class NameService:
    """Calls `on_change` after each change of the names."""

    def __init__(self, node: Node, processor: RequestProcessor, on_change: Callable[[], None]) -> None:
        self._processor = processor
        self._on_change = on_change
        node.create_service(NameObject, "~/name_object", self._on_request)

    def _on_request(self, request: NameObject.Request, _: NameObject.Response) -> NameObject.Response:
        try:
            self._apply_request(request)
            self._on_change()
        except Exception as error:  # every request must get a response
            return NameObject.Response(success=False, message=self._processor.error_reporter.report_error(error))
        return NameObject.Response(success=True)

    def _apply_request(self, request: NameObject.Request) -> None:
        if sum(map(bool, (request.object_id, request.region_radius, request.remove))) != 1:
            raise InputError("set exactly one of object_id, region_radius and remove")
        grounder = self._processor.grounder
        if request.remove:
            grounder.remove_name(request.name)
            return
        frames = self._processor.create_scene_frames(self._processor.get_current_map())
        region = frames.resolve_region(request.region_center, request.region_radius)
        grounder.name_object(frames.map.scene, request.name, request.object_id or None, region)
