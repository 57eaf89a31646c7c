"""What the tests need beyond the package's `NodeClient`."""

import sys

import numpy as np

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.ros.client import DISCOVERY_DELAY_SECONDS
from vg3d_ros.ros.isolation import run_isolated
from vg3d_ros.ros.messages import create_cloud_message, to_array
from vg3d_ros.ros.qos import create_qos_profile


def run_patched_node(patch_code, arguments=(), log_level="warn"):
    """Like `run_isolated_node`, but the node's process first runs the Python `patch_code`."""
    code = f"{patch_code}\nimport vg3d_ros.__main__"
    return run_isolated([sys.executable, "-c", code, "node", "--ros-args", "--log-level", log_level, *arguments])


def publish_map(client, xyz, rgb):
    """Returns the map's stamp, without waiting for its encoding."""
    message = create_cloud_message(records.from_arrays(xyz.astype("f4"), rgb), client.create_header("map"))
    client.map_publisher.publish(message)
    return message.header.stamp


def receive_latched(client, message_type, topic, predicate=lambda _: True):
    """Subscribes late, and returns the first message that satisfies `predicate`."""
    messages = []
    profile = create_qos_profile(10, latched=True)
    subscription = client.node.create_subscription(message_type, topic, messages.append, profile)
    client.wait_until(lambda: any(map(predicate, messages)), f"a latched message on {topic}", 20)
    client.node.destroy_subscription(subscription)
    return next(filter(predicate, messages))


def unsubscribe_from_topic(client, topic):
    client.node.destroy_subscription(client.subscriptions.pop(topic))
    client.spin_for(DISCOVERY_DELAY_SECONDS)


def get_top_bounds(grounding):
    candidate = grounding.candidates[0]
    return np.array([to_array(candidate.min), to_array(candidate.max)])


def decode_positions(cloud_message):
    return records.extract_positions(point_cloud2.decode_message(cloud_message))
