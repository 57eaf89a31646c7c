"""The node under model errors, without a network, and in a short soak test."""

import socket

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from node_client import run_patched_node
from sensor_msgs.msg import PointCloud2
from vg3d_ros.msg import Grounding

from vg3d_ros.cli import main
from vg3d_ros.cloud import records
from vg3d_ros.cloud.points import Points
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import create_cloud_message
from vg3d_ros.ros.qos import create_qos_profile
from vg3d_ros.ros.soak import SoakTest

FAULT_INJECTION_CODE = """
import torch
from vg3d_ros import Grounder

original_ground = Grounder.ground

def ground_with_faults(self, scene, sentence, *arguments):
    if "memory" in sentence:
        raise torch.cuda.OutOfMemoryError("CUDA out of memory")
    if "broken" in sentence:
        torch.ones = lambda *_, **__: torch.zeros(1).view(2)  # Every later device check raises RuntimeError.
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    return original_ground(self, scene, sentence, *arguments)

Grounder.ground = ground_with_faults
"""


def test_a_model_that_raises_fails_that_query_and_a_broken_device_stops_the_node(room):
    with run_patched_node(FAULT_INJECTION_CODE, log_level="fatal") as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        grounding = client.send_query("the memory foam chair").grounding
        assert (grounding.status, grounding.reason) == (Grounding.FAILED, "OutOfMemoryError: CUDA out of memory")
        assert client.send_query("the sofa").grounding.status == Grounding.FOUND
        assert client.send_query("the broken chair").grounding.status == Grounding.FAILED
        assert client.process.wait(15) == 1


def test_after_fetch_the_node_receives_a_latched_map_offline_with_a_paused_clock(room, monkeypatch):
    assert main(["fetch"]) == 0
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        with run_isolated_node(["-p", "use_sim_time:=true", "-r", "cloud_map:=/earlier"], "fatal") as client:
            client.subscribe_to_topic(DiagnosticArray, "/diagnostics")
            client.wait_until(lambda: client.received_messages["/diagnostics"], "diagnostics")
            message = create_cloud_message(records.from_arrays(room.xyz, room.rgb), client.create_header("map"))
            client.node.create_publisher(PointCloud2, "/earlier", create_qos_profile(1, latched=True)).publish(message)
            client.wait_for_map(message)
            assert client.send_query("the sofa").grounding.status == Grounding.FOUND
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()


def test_a_short_soak_finds_no_wrong_answer(room):
    with run_isolated_node(["-p", "use_sim_time:=true"], "fatal") as client:
        soak = SoakTest(client, [Points(room.xyz[:end], room.rgb[:end]) for end in (70_000, None)])
        soak.run_for(12)
    assert soak.counts["answers: found"] > 3
    assert not [name for name, count in soak.counts.items() if count and name.startswith(("wrong", "answers: failed"))]
