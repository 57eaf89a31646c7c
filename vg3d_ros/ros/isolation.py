"""Runs the node as a subprocess in an isolated ROS domain, for the demo and the benchmarks."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor

from vg3d_ros.msg import Grounding
from vg3d_ros.ros.client import DISCOVERY_DELAY_SECONDS, NodeClient

DOMAIN_IDS = range(20, 101)
STARTUP_TIMEOUT_SECONDS = 600  # The first start downloads a text encoder.
SHUTDOWN_TIMEOUT_SECONDS = 15
# Each of these can extend discovery beyond localhost.
PEER_VARIABLES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FASTRTPS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI")


def run_isolated_node(arguments: Sequence[str] = (), log_level: str = "warn") -> AbstractContextManager[NodeClient]:
    """Runs `vg3d node` with the ROS `arguments` through `run_isolated`."""
    return run_isolated([sys.executable, "-m", "vg3d_ros", "node", "--ros-args", "--log-level", log_level, *arguments])


@contextmanager
def run_isolated(command: Sequence[str], namespace: str = "") -> Iterator[NodeClient]:
    """Runs a `command` that starts the node in `namespace`, with localhost-only discovery and a random domain id.

    Its ROS_HOME, which holds the default `names_file`, is a temporary directory.
    """
    with ExitStack() as stack:
        ros_home = stack.enter_context(tempfile.TemporaryDirectory(prefix="vg3d_"))
        environment = _create_isolated_environment() | {"ROS_HOME": ros_home}
        domain_id = int(environment["ROS_DOMAIN_ID"])
        context = rclpy.Context()
        # rclpy takes its discovery options only from the environment, and reads them in these two calls.
        with _use_environment(environment):
            rclpy.init(
                args=[], context=context, domain_id=domain_id, signal_handler_options=rclpy.SignalHandlerOptions.NO
            )
            stack.callback(context.try_shutdown)
            node = rclpy.create_node("vg3d_client", namespace=namespace, context=context)
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)
        client = NodeClient(node, executor, subprocess.Popen(command, env=environment), environment)
        stack.callback(lambda: _stop_process(client.process))
        client.wait_until(client.is_node_ready, "the node to start", STARTUP_TIMEOUT_SECONDS)
        client.subscribe_to_topic(Grounding, client.grounding_topic)
        yield client


def restart_node(client: NodeClient) -> None:
    """Stops the node, and starts it again with the same command and environment."""
    _stop_process(client.process)
    client.process = subprocess.Popen(client.process.args, env=client.environment)
    client.wait_until(lambda: not client.is_node_ready(), "the old node to leave the graph")
    client.wait_until(client.is_node_ready, "the node to start", STARTUP_TIMEOUT_SECONDS)
    client.spin_for(DISCOVERY_DELAY_SECONDS)


def _stop_process(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(SHUTDOWN_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def _create_isolated_environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in PEER_VARIABLES}
    other_domain_ids = [str(domain_id) for domain_id in DOMAIN_IDS if str(domain_id) != os.getenv("ROS_DOMAIN_ID")]
    environment["ROS_DOMAIN_ID"] = secrets.choice(other_domain_ids)
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


@contextmanager
def _use_environment(environment: Mapping[str, str]) -> Iterator[None]:
    original_environment = dict(os.environ)
    _set_environment(environment)
    try:
        yield
    finally:
        _set_environment(original_environment)


def _set_environment(environment: Mapping[str, str]) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
