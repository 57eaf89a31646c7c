"""Republishes the map for RViz, so that its config depends on neither the mapper's QoS nor its frame names."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.ros.map_encoder import MapSnapshot
from vg3d_ros.ros.messages import EMPTY_CLOUD, create_cloud_message, create_transform
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.transform_listener import VIEW_FRAME_NAME


class MapPublisher:
    """Publishes `~/map_cloud`, and an upright view frame as a static child of the map's frame."""

    def __init__(self, node: Node) -> None:
        self._cloud_publisher = node.create_publisher(PointCloud2, "~/map_cloud", create_qos_profile(1, latched=True))
        self._tf_publisher = node.create_publisher(TFMessage, "/tf_static", create_qos_profile(1, latched=True))
        self._view_frame = f"{node.get_namespace().strip('/')}/{VIEW_FRAME_NAME}".lstrip("/")
        self._published_map: MapSnapshot | None = None

    def publish_map(self, current_map: MapSnapshot | None) -> None:
        """Publishes `current_map` once, if the topic has a subscriber. None clears the latched cloud."""
        if current_map is None:
            if self._published_map is not None:
                header = Header(frame_id=self._published_map.frame, stamp=self._published_map.stamp)
                self._cloud_publisher.publish(create_cloud_message(EMPTY_CLOUD, header))
                self._published_map = None
        elif current_map is not self._published_map and self._cloud_publisher.get_subscription_count():
            header = Header(frame_id=current_map.frame, stamp=current_map.stamp)
            map_to_view = RigidTransform(current_map.scene.up_rotation) @ current_map.map_to_scene
            view_transform = TransformStamped(
                header=header, child_frame_id=self._view_frame, transform=create_transform(map_to_view.inverse)
            )
            self._tf_publisher.publish(TFMessage(transforms=[view_transform]))
            self._cloud_publisher.publish(create_cloud_message(current_map.records, header, dense=False))
            self._published_map = current_map
