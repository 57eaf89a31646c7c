"""The subscriptions to /tf and /tf_static."""

import threading

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from vg3d_ros.mapping.transform_buffer import TransformBuffer
from vg3d_ros.ros.execution import JOIN_TIMEOUT_SECONDS, spin_until_stopped
from vg3d_ros.ros.qos import create_qos_profile

VIEW_FRAME_NAME = "vg3d_view"  # RViz's fixed frame, which the node itself publishes


class TransformListener:
    """Fills a transform buffer from its own node and thread, so that poses arrive while a query or a cloud waits.

    rclpy's MultiThreadedExecutor needs no second node, but it delayed queries by up to two seconds.
    """

    def __init__(self, owner: Node, reliable: bool) -> None:
        """Large clouds from the same process displace /tf messages.

        With `reliable`, they are sent again, but Fast DDS withholds the later ones until its next heartbeat.
        """
        self.buffer = TransformBuffer()
        name = f"{owner.get_name()}_tf"
        rename_arguments = ["--ros-args", "-r", f"__node:={name}"]  # overrides a global remapping of the node name
        self._node = Node(name, cli_args=rename_arguments, start_parameter_services=False, enable_rosout=False)
        self._node.create_subscription(TFMessage, "/tf", self._on_dynamic, create_qos_profile(100, reliable=reliable))
        self._node.create_subscription(TFMessage, "/tf_static", self._on_static, create_qos_profile(100, latched=True))
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        self._stop_event = threading.Event()
        self._thread = threading.Thread(
            target=spin_until_stopped, args=(executor.spin_once, self._stop_event), name="tf", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._stop_event.set()
        self._thread.join(JOIN_TIMEOUT_SECONDS)
        self._node.destroy_node()

    def _on_dynamic(self, message: TFMessage) -> None:
        self.buffer.add_transforms(message.transforms, is_static=False)

    def _on_static(self, message: TFMessage) -> None:
        # The view frame is excluded, so that opening RViz cannot change how a cloud's frame is classified.
        transforms = [item for item in message.transforms if not item.child_frame_id.endswith(VIEW_FRAME_NAME)]
        self.buffer.add_transforms(transforms, is_static=True)
