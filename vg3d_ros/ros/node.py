"""The node `vg3d`, which subscribes to a map and to queries, and publishes each target's box and points."""

import threading

import rclpy
import torch
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from std_srvs.srv import Trigger
from threadpoolctl import threadpool_limits

from vg3d_ros.errors import InputError
from vg3d_ros.grounder import Grounder
from vg3d_ros.mapping.frame_policy import FramePolicy
from vg3d_ros.msg import Grounding
from vg3d_ros.ros.condition_waiter import ConditionWaiter
from vg3d_ros.ros.diagnostics import DiagnosticsPublisher
from vg3d_ros.ros.error_reporter import ErrorReporter
from vg3d_ros.ros.execution import create_wall_timer, spin_until_stopped
from vg3d_ros.ros.find_object_action import FindObjectAction
from vg3d_ros.ros.ground_service import GroundService
from vg3d_ros.ros.map_encoder import MapEncoder
from vg3d_ros.ros.map_publisher import MapPublisher
from vg3d_ros.ros.map_updater import MapUpdater
from vg3d_ros.ros.name_service import NameService
from vg3d_ros.ros.object_publisher import ObjectPublisher
from vg3d_ros.ros.parameters import MAX_QUERY_QUEUE_SIZE, Parameters
from vg3d_ros.ros.publishers import ResultPublishers
from vg3d_ros.ros.query_handler import create_empty_result
from vg3d_ros.ros.query_topic import QueryTopic
from vg3d_ros.ros.request_processor import CLOUD_TOPIC, RequestProcessor
from vg3d_ros.ros.subscriptions import MatchingSubscription, SubscriptionThread
from vg3d_ros.ros.transform_listener import TransformListener

MAP_PUBLISH_PERIOD_SECONDS = 0.5
INCREMENT_HISTORY_DEPTH = 1000


class GroundingNode(Node):
    def __init__(self) -> None:
        super().__init__("vg3d")
        self.stop_event = threading.Event()  # set on an unrecoverable error
        parameters = Parameters(self)
        settings = parameters.settings
        grounder = _create_grounder(parameters)
        error_reporter = ErrorReporter(self, grounder.device, self.stop_event)

        self.transform_listener = TransformListener(self, reliable=bool(settings.accumulate))  # fusion needs every pose
        encoder = MapEncoder(grounder, FramePolicy(self.transform_listener.buffer, settings.fixed_frame), parameters)
        self.map_updater = MapUpdater(self, encoder, error_reporter.report_error, self._on_map_change)
        self.processor = RequestProcessor(self, encoder, self.map_updater, error_reporter)
        self.waiter = ConditionWaiter(self)

        self.result_publishers = ResultPublishers(self)
        self.map_publisher = MapPublisher(self)
        self.object_publisher = ObjectPublisher(self, grounder, lambda: self.map_updater.newest_map)
        self.query_topic = QueryTopic(self, self.processor, self.result_publishers)
        self.diagnostics_publisher = DiagnosticsPublisher(self, self.processor, self.query_topic.queue)
        create_wall_timer(self, MAP_PUBLISH_PERIOD_SECONDS, self._publish_map)

        cloud_depth = INCREMENT_HISTORY_DEPTH if settings.accumulate else 1
        cloud_subscription = MatchingSubscription(
            self, PointCloud2, CLOUD_TOPIC, self.map_updater.receive_cloud, cloud_depth, receive_latched=True
        )
        query_subscription = MatchingSubscription(
            self, String, "~/query", self.query_topic.queue.put_query, MAX_QUERY_QUEUE_SIZE, receive_latched=False
        )
        self.subscription_thread = SubscriptionThread(self, [cloud_subscription, query_subscription], self.stop_event)
        self.find_object_action = FindObjectAction(self, self.processor, self.result_publishers, self.waiter)
        self.name_service = NameService(self, self.processor, self.object_publisher.publish_objects)
        self.ground_service = GroundService(self, self.processor, self.result_publishers, self.waiter)
        self.create_service(Trigger, "~/reset", self._on_reset_request)
        self.get_logger().info(f"ready on {grounder.device}; subscribed to {cloud_subscription.topic}")

    def close(self) -> None:
        self.subscription_thread.close()
        self.map_updater.close()
        self.find_object_action.close()
        self.transform_listener.close()
        self.destroy_node()

    def _on_map_change(self) -> None:
        """Runs on the thread that replaced or discarded the map."""
        if self.map_updater.newest_map is None:
            self.query_topic.clear_context()
        self.waiter.notify_change()
        self.object_publisher.publish_objects()

    def _on_reset_request(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        header = self.processor.create_header()
        self.map_updater.reset_map()
        # These messages replace the latched answer, markers and map.
        grounding = Grounding(header=header, status=Grounding.FAILED, reason="the map was reset")
        self.result_publishers.publish_result(create_empty_result(grounding))
        self.map_publisher.publish_map(None)
        return Trigger.Response(success=True, message="the map is empty")

    def _publish_map(self) -> None:
        self.map_publisher.publish_map(self.map_updater.newest_map)


def _create_grounder(parameters: Parameters) -> Grounder:
    settings = parameters.settings
    if settings.threads:
        torch.set_num_threads(settings.threads)
        threadpool_limits(1, "blas")  # NumPy's own pool would use every core
    grounder = Grounder(
        modes=parameters.loaded_modes,
        box_weights=settings.box_weights,
        mask_weights=settings.mask_weights,
        device=settings.device,
        rotations=settings.rotations,
        min_confidence=settings.min_confidence,
        names_file=settings.names_file or None,
    )
    grounder.warm_up()
    return grounder


def main() -> int:
    rclpy.init()
    try:
        node = GroundingNode()
    except ParameterException as error:  # a value outside its descriptor's range
        raise InputError(str(error)) from None
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        spin_until_stopped(executor.spin_once, node.stop_event)
        return int(node.stop_event.is_set())
    finally:
        node.close()
        rclpy.try_shutdown()
