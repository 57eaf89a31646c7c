"""Bursts and QoS changes lose no message and duplicate none."""

import threading
from unittest import mock

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from node_services import set_parameters
from rclpy.duration import Duration
from rclpy.publisher import Publisher
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from vg3d_ros.msg import Grounding

from vg3d_ros.cloud import records
from vg3d_ros.ros import publishers, subscriptions
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.parameters import Settings
from vg3d_ros.ros.qos import create_qos_profile


@pytest.fixture(scope="module")
def client(room):
    with run_isolated_node(["-p", "mode:=box"], "fatal") as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        yield client


@pytest.fixture
def groundings(client):
    messages = client.received_messages[client.grounding_topic]
    messages.clear()
    yield messages
    set_parameters(client, max_pending_queries=Settings().max_pending_queries)


def test_burst_and_new_best_effort_publisher_give_one_grounding_per_query(client, groundings):
    # The first 300 keep the node busy. Blank queries need no inference, which keeps the test short.
    queries = ["the sofa"] * 300 + [" " * (index % 100) for index in range(1200)]
    for query in queries:
        client.publish_query(query)
    # Queries that await retransmission could be overtaken through the best-effort subscription.
    [query_publisher] = [item for item in client.node.publishers if item.topic_name == "/vg3d/query"]
    query_publisher.wait_for_all_acked(Duration(seconds=15))
    publisher = client.node.create_publisher(String, "/vg3d/query", create_qos_profile(1, reliable=False))
    client.wait_until(publisher.get_subscription_count, "the best-effort subscription")
    client.spin_for(0.3)
    publisher.publish(String(data="the table"))
    client.spin_for(0.3)
    client.publish_query("the toilet")  # reaches both subscriptions
    client.node.destroy_publisher(publisher)
    queries += ["the table", "the toilet"]
    client.wait_until(lambda: groundings and groundings[-1].query == queries[-1], "the last answer", 300)
    client.spin_for(0.5)
    assert [grounding.query for grounding in groundings] == queries
    assert Grounding.FAILED not in {grounding.status for grounding in groundings}


def test_queue_overflow_fails_the_oldest_queries_and_is_reported(client, groundings):
    client.subscribe_to_topic(DiagnosticArray, "/diagnostics")
    set_parameters(client, max_pending_queries=5)
    queries = ["the sofa" + " " * index for index in range(100)]
    for query in queries:
        client.publish_query(query)
    client.wait_until(lambda: len(groundings) == len(queries), "every answer")
    assert sorted(grounding.query for grounding in groundings) == queries
    assert [(item.query, item.status) for item in groundings[-5:]] == [(item, Grounding.FOUND) for item in queries[-5:]]
    reasons = [grounding.reason for grounding in groundings if grounding.status == Grounding.FAILED]
    assert set(reasons) == {"query dropped: more than max_pending_queries (5) were pending"}

    def is_overflow_reported():
        statuses = [array.status[0] for array in client.received_messages["/diagnostics"]]
        counts = [item.value for status in statuses for item in status.values if item.key == "dropped queries"]
        return str(len(reasons)) in counts and any("dropped" in status.message for status in statuses)

    client.wait_until(is_overflow_reported, "the diagnostics", 10)


@pytest.mark.parametrize(("answer_period", "expected_wait"), [(0.02, 0), (0.0, publishers.BURST_SECONDS)])
def test_stalled_subscriber_paces_only_a_burst(client, monkeypatch, answer_period, expected_wait):
    clock = mock.Mock(now=1.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(publishers, "time", clock)
    result_publishers = publishers.ResultPublishers(client.node)

    def time_out(_, timeout):
        clock.sleep(timeout.nanoseconds / 1e9)
        return False

    monkeypatch.setattr(Publisher, "wait_for_all_acked", time_out)
    answer_count = 2 * publishers.BURST_MESSAGE_COUNT
    for _ in range(answer_count):
        clock.sleep(answer_period)
        result_publishers.publish_grounding(Grounding())
    assert clock.now == pytest.approx(1.0 + answer_count * answer_period + expected_wait, abs=0.01)


def test_clouds_are_delivered_once_while_publishers_change_qos(client, monkeypatch):
    monkeypatch.setattr(subscriptions, "OVERLAP_SECONDS", 0.0)
    clouds = []
    subscription = subscriptions.MatchingSubscription(client.node, PointCloud2, "/scan", clouds.append, 100, True)
    cloud_publishers = []
    for latched, reliable in [(True, True), (False, True), (False, False), (True, False)]:
        publisher = client.node.create_publisher(PointCloud2, "/scan", create_qos_profile(100, latched, reliable))
        cloud_publishers.append(publisher)
        if latched:
            publisher.publish(PointCloud2(width=len(cloud_publishers), height=0))
        client.spin_for(0.1)
        subscription.match_publishers()
        client.wait_until(publisher.get_subscription_count, "the subscription")
        for index, publisher in enumerate(cloud_publishers):
            publisher.publish(PointCloud2(width=len(cloud_publishers), height=index + 1))
    client.spin_for(0.1)
    subscription.take_messages()
    expected = [(1, 0), (4, 0)] + [(count, index + 1) for count in range(1, 5) for index in range(count)]
    assert sorted((cloud.width, cloud.height) for cloud in clouds) == sorted(expected)


def test_incompatible_publisher_does_not_make_the_subscription_thread_spin(client):
    subscription = subscriptions.MatchingSubscription(client.node, PointCloud2, "/sensor", print, 1, True)
    publisher = client.node.create_publisher(PointCloud2, "/sensor", create_qos_profile(1, reliable=False))
    with mock.patch.object(subscription, "take_messages", wraps=subscription.take_messages) as take_messages:
        thread = subscriptions.SubscriptionThread(client.node, [subscription], threading.Event())
        client.wait_until(publisher.get_subscription_count, "the best-effort subscription")
        take_messages.reset_mock()
        client.spin_for(0.5)
        thread.close()
    assert take_messages.call_count < 100  # one for each graph poll; a busy loop makes thousands


def test_replayed_history_does_not_replace_a_newer_map(client):
    clouds = []
    latched_publisher = client.node.create_publisher(PointCloud2, "/replay", create_qos_profile(1, latched=True))
    latched_publisher.publish(PointCloud2(width=1))
    volatile_publisher = client.node.create_publisher(PointCloud2, "/replay", create_qos_profile(1))
    subscription = subscriptions.MatchingSubscription(client.node, PointCloud2, "/replay", clouds.append, 1, True)
    client.wait_until(volatile_publisher.get_subscription_count, "the subscription")
    volatile_publisher.publish(PointCloud2(width=2))
    client.wait_until(lambda: subscription.take_messages() or clouds, "the newer map")
    subscription.match_publishers()
    client.spin_for(0.3)
    subscription.take_messages()
    assert [cloud.width for cloud in clouds] == [2]
