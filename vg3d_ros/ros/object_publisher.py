"""Publishes every object of the map, as data and for RViz."""

import threading
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from vg3d_ros.grounder import Grounder
from vg3d_ros.msg import NamedRegion, ObjectArray
from vg3d_ros.result import Region
from vg3d_ros.ros.map_encoder import MapSnapshot
from vg3d_ros.ros.markers import create_object_markers
from vg3d_ros.ros.messages import create_candidate_message, create_point
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.scene import get_tracks


class ObjectPublisher:
    """Publishes `~/objects` and `~/object_markers`. Thread-safe."""

    def __init__(self, node: Node, grounder: Grounder, get_newest_map: Callable[[], MapSnapshot | None]) -> None:
        self._grounder = grounder
        self._get_newest_map = get_newest_map
        self._header = Header()
        self._lock = threading.Lock()
        qos_profile = create_qos_profile(1, latched=True)
        self._object_publisher = node.create_publisher(ObjectArray, "~/objects", qos_profile)
        self._marker_publisher = node.create_publisher(MarkerArray, "~/object_markers", qos_profile)

    def publish_objects(self) -> None:
        """Without a map, empty messages replace the latched ones."""
        with self._lock:  # the map is read inside it, so the last message always describes the newest map
            newest_map = self._get_newest_map()
            message = self._create_message(newest_map) if newest_map else ObjectArray(header=self._header)
            self._header = message.header
            self._object_publisher.publish(message)
            self._marker_publisher.publish(create_object_markers(message))

    def _create_message(self, current_map: MapSnapshot) -> ObjectArray:
        scene = current_map.scene
        scene_to_map = current_map.map_to_scene.inverse
        targets = self._grounder.resolve_names(scene)
        mask_xyz = scene.xyz if "mask" in self._grounder.modes else None
        candidates = [] if get_tracks(scene) is None else scene.objects
        regions = [
            NamedRegion(
                name=name,
                center=create_point(scene_to_map.apply(np.asarray(target.center))),
                radius=float(target.radius),
            )
            for name, target in targets.items()
            if isinstance(target, Region)
        ]
        return ObjectArray(
            header=Header(frame_id=current_map.frame, stamp=current_map.stamp),
            objects=[create_candidate_message(item, mask_xyz, scene_to_map, targets) for item in candidates],
            regions=regions,
        )
