"""The QoS profiles of the node's topics."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def create_qos_profile(depth: int, latched: bool = False, reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )
