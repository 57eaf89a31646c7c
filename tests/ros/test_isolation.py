import os

import rclpy

from vg3d_ros.ros.isolation import run_isolated_node


def test_client_and_node_are_isolated_and_the_callers_environment_is_unchanged(monkeypatch):
    environments = []
    create_node = rclpy.create_node

    def record_environment(*arguments, **options):
        environments.append(dict(os.environ))
        return create_node(*arguments, **options)

    monkeypatch.setattr(rclpy, "create_node", record_environment)
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    expected = dict(os.environ)
    with run_isolated_node(["-p", "load_single_model:=true"], "fatal") as client:
        assert dict(os.environ) == expected
        assert environments == [client.environment]
        assert client.node.context.get_domain_id() == int(client.environment["ROS_DOMAIN_ID"]) != 0
    assert client.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "ROS_STATIC_PEERS" not in client.environment
