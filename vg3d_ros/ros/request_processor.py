"""Selects the map for a request, and turns every error into an answer."""

import contextlib
import time

from rclpy.node import Node
from std_msgs.msg import Header

from vg3d_ros.errors import InputError
from vg3d_ros.mapping.transform_buffer import convert_to_seconds
from vg3d_ros.msg import Grounding
from vg3d_ros.result import Intent, Result, Status
from vg3d_ros.ros.error_reporter import ErrorReporter
from vg3d_ros.ros.map_encoder import MapEncoder, MapSnapshot
from vg3d_ros.ros.map_updater import MapUpdater
from vg3d_ros.ros.messages import create_grounding_message, truncate_query
from vg3d_ros.ros.query_handler import QueryHandler, QueryResult, create_empty_result
from vg3d_ros.ros.scene_frames import SceneFrames
from vg3d_ros.sentence import normalize_sentence
from vg3d_ros.srv import Ground
from vg3d_ros.status import NO_REQUEST_REASONS

CLOUD_TOPIC = "cloud_map"
FIRST_MAP_TIMEOUT_SECONDS = 60.0


class RequestProcessor:
    """The query topic, the services and the action share it. Thread-safe."""

    def __init__(self, node: Node, encoder: MapEncoder, map_updater: MapUpdater, error_reporter: ErrorReporter) -> None:
        self.grounder = encoder.grounder
        self.parameters = encoder.parameters
        self.map_updater = map_updater
        self.error_reporter = error_reporter
        self.cloud_topic = node.resolve_topic_name(CLOUD_TOPIC)
        self.last_latency = 0.0
        self._encoder = encoder
        self._clock = node.get_clock()

    def process_request(self, request: Ground.Request) -> QueryResult:
        """Answers from the newest map. It does not wait for `request.min_map_stamp`."""
        start_time = time.perf_counter()
        request.mode = self._get_mode(request)
        try:
            self.validate_request(request)
            frames = self.create_scene_frames(self._select_map(request))
            result = QueryHandler(self.grounder, frames, self.parameters.settings).handle_request(request)
        except Exception as error:  # every request must get a Grounding
            result = self.create_error_result(request, error)
        self.last_latency = time.perf_counter() - start_time
        result.response.grounding.latency = self.last_latency
        return result

    def validate_request(self, request: Ground.Request) -> None:
        """Raises InputError if `request` would fail with any map."""
        self.parameters.check_mode(self._get_mode(request))
        normalize_sentence(request.query)
        if request.object_id and (request.query or request.region_radius or request.cloud.fields):
            raise InputError("object_id selects an object of the map, so query, region_radius and cloud must be unset")
        for name in ("timeout", "region_radius"):
            if not getattr(request, name) >= 0:
                raise InputError(f"{name} must be positive or 0, not {getattr(request, name):g}")

    def get_current_map(self, timeout_seconds: float = FIRST_MAP_TIMEOUT_SECONDS) -> MapSnapshot:
        """Waits only while the first map is being encoded. Raises InputError if there is no usable map."""
        current_map = self.map_updater.get_current_map(timeout_seconds)
        if current_map is None:
            rejection = self.map_updater.health.rejection
            cause = f"; the last cloud was rejected: {rejection}" if rejection else ""
            raise InputError(f"no map yet on {self.cloud_topic}{cause}")
        return current_map

    def find_recent_map(self, request: Ground.Request) -> MapSnapshot | None:
        """Returns the newest map, unless it is older than `request.min_map_stamp`."""
        newest_map = self.map_updater.newest_map
        return newest_map if newest_map and not newest_map.is_older_than(request.min_map_stamp) else None

    def create_scene_frames(self, current_map: MapSnapshot) -> SceneFrames:
        return SceneFrames(self._encoder.policy, current_map, self._clock.now())

    def create_header(self) -> Header:
        newest_map = self.map_updater.newest_map
        return Header(frame_id=newest_map.frame if newest_map else "", stamp=self._clock.now().to_msg())

    def create_error_result(self, request: Ground.Request, error: Exception) -> QueryResult:
        """Returns FAILED, unless the query is a non-request, which needs no map."""
        header = self.create_header()
        intent = None
        with contextlib.suppress(Exception):  # the query or the device may be the cause of `error`
            intent = Intent.FIND if request.object_id else self.grounder.parse_intent(request.query)
        if intent is not None and intent != Intent.FIND:
            result = Result(Status.NO_REQUEST, NO_REQUEST_REASONS[intent], intent=intent)
            grounding = create_grounding_message(result, header)
        else:
            reason = self.error_reporter.report_error(error)
            grounding = Grounding(header=header, status=Grounding.FAILED, reason=reason)
            grounding.intent = intent.value if intent else ""
        grounding.query = truncate_query(request.query)
        grounding.model = self._get_mode(request)
        return create_empty_result(grounding)

    def _get_mode(self, request: Ground.Request) -> str:
        return request.mode or self.grounder.modes[-1]

    def _select_map(self, request: Ground.Request) -> MapSnapshot:
        min_seconds = convert_to_seconds(request.min_map_stamp)
        if request.cloud.fields:
            current_map = self._encoder.encode_message(request.cloud)
        else:
            current_map = self.get_current_map(0 if min_seconds else FIRST_MAP_TIMEOUT_SECONDS)
        if current_map.is_older_than(request.min_map_stamp):
            lag = min_seconds - convert_to_seconds(current_map.stamp)
            raise InputError(f"the newest cloud is {lag:.3g} s older than min_map_stamp")
        return current_map
