"""Simulates a robot with a faulty mapper, and checks each of the node's answers."""

from __future__ import annotations

import random
import resource
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from action_msgs.msg import GoalStatus
from sensor_msgs.msg import PointCloud2

from vg3d_ros.action import FindObject
from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.cloud.points import Points
from vg3d_ros.msg import Grounding
from vg3d_ros.ros.client import NodeClient
from vg3d_ros.ros.isolation import restart_node
from vg3d_ros.ros.messages import STATUS_NAMES, to_array
from vg3d_ros.ros.soak_mapper import SoakMapper
from vg3d_ros.srv import Ground

SENTENCES = (
    "the sofa closest to me", "any chair", "the toilet", "all the chairs", "the other one", "never mind", "Thank you."
)  # fmt: skip
MOVABLE_OBJECT_QUERY = "any chair"
OBJECT_NAME = "the charging dock"
ABSENT_OBJECT_QUERY = "the elephant"
GOAL_TIMEOUT_SECONDS = 1.0
MIN_POINT_OVERLAP = 0.5  # the fraction of an answer's points that belong to the named object


@dataclass
class _NamedObject:
    point_indices: np.ndarray
    next_offset: np.ndarray  # it alternates between its first position and its approach pose


class SoakTest:
    def __init__(self, client: NodeClient, maps: Sequence[Points]) -> None:
        """`maps` are the stages of a growing map. The node must run with use_sim_time."""
        self.counts = Counter[str]()
        self._client = client
        self._rng = random.Random(0)
        self._mapper = SoakMapper(client, maps, self._rng, self.counts)
        self._named_object: _NamedObject | None = None
        self._newest_used_index = 0
        self._latencies_ms: list[float] = []
        self._memory_mb: list[float] = []

    def run_for(self, duration_seconds: float) -> None:
        mapper = self._mapper
        events = [
            *[mapper.grow_map] * 4,
            mapper.close_loop,
            mapper.restart_publisher,
            mapper.jump_clock,
            self._publish_one_malformed_cloud,
            self._publish_only_malformed_clouds,
            self._explore_with_goals,
            self._move_named_object,
            self._fetch_named_object,
        ]
        self._client.subscribe_to_targets()
        self._client.wait_for_map(mapper.publish_map())
        self._name_object()
        end_time = time.monotonic() + duration_seconds
        while time.monotonic() < end_time:
            mapper.advance_clock()
            self._rng.choice(events)()
            for _ in range(self._rng.randint(1, 5)):
                mapper.advance_clock()
                self._rng.choice([self._query_topic, self._query_topic, self._query_service])()
                self._client.spin_for(self._rng.uniform(0, 1))
            page_count = int(Path(f"/proc/{self._client.process.pid}/statm").read_text().split()[1])
            self._memory_mb.append(page_count * resource.getpagesize() / 1e6)
        self.counts["wrong: duplicate answer"] += len(self._client.received_messages[self._client.grounding_topic])

    def restart_and_fetch(self) -> None:
        """It is not among the events of `run_for`, because a restart would hide a memory leak."""
        self.counts["node restarts"] += 1
        restart_node(self._client)
        self._fetch_named_object("after the restart")

    def create_report(self) -> dict[str, str]:
        median_ms, tail_ms = np.percentile(self._latencies_ms, [50, 99])
        thirds = np.array_split(self._memory_mb, 3)
        return {name: f"{count:,}" for name, count in sorted(self.counts.items())} | {
            "round trip, median and 99th percentile": f"{median_ms:.0f} and {tail_ms:.0f} ms",
            "median memory in each third": ", ".join(f"{np.median(third):.0f}" for third in thirds) + " MB",
        }

    def _publish_one_malformed_cloud(self) -> None:
        """It follows a valid map, so queries must not fail."""
        self._client.wait_for_map(self._mapper.publish_map())
        self._mapper.publish_malformed_cloud()

    def _publish_only_malformed_clouds(self) -> None:
        """Raises TimeoutError unless queries start to fail, and recover with the next valid map."""

        def is_query_refused() -> bool:
            self._mapper.publish_malformed_cloud()
            self._client.spin_for(0.1)
            grounding = self._client.call_service(Ground.Request(query=SENTENCES[0])).grounding
            return grounding.status == Grounding.FAILED and "rejected" in grounding.reason

        self.counts["mapper outages"] += 1
        self._client.wait_until(is_query_refused, "queries to fail")
        self._client.wait_for_map(self._mapper.publish_map())

    def _explore_with_goals(self) -> None:
        """One goal is cancelled, one times out, and one succeeds if the map has a chair."""
        client = self._client
        cancelled_goal = client.send_goal(FindObject.Goal(query=ABSENT_OBJECT_QUERY))
        expiring_goal = client.send_goal(FindObject.Goal(query=ABSENT_OBJECT_QUERY, timeout=GOAL_TIMEOUT_SECONDS))
        chair_goal = client.send_goal(FindObject.Goal(query=MOVABLE_OBJECT_QUERY, timeout=GOAL_TIMEOUT_SECONDS))
        self._mapper.grow_map()
        expired = client.wait_for_future(expiring_goal.result_future, "the timeout")
        cancelled_goal.handle.cancel_goal_async()
        cancelled = client.wait_for_future(cancelled_goal.result_future, "the cancellation")
        chair = client.wait_for_future(chair_goal.result_future, "the chair")
        is_found = chair.result.grounding.status == Grounding.FOUND
        chair_status = GoalStatus.STATUS_SUCCEEDED if is_found else GoalStatus.STATUS_ABORTED
        expected = (GoalStatus.STATUS_ABORTED, GoalStatus.STATUS_CANCELED, chair_status)
        self.counts["goals"] += len(expected)
        self.counts["wrong: goal status"] += (expired.status, cancelled.status, chair.status) != expected

    def _name_object(self) -> None:
        """Without a chair that can be approached, the events of the named object are skipped."""
        response = self._client.call_service(Ground.Request(query=MOVABLE_OBJECT_QUERY))
        grounding = response.grounding
        if not grounding.has_approach_pose:
            return
        chair = grounding.candidates[0]
        self.counts["wrong: name refused"] += not self._client.name_object(name=OBJECT_NAME, object_id=chair.id).success
        offset = (to_array(grounding.approach_pose.position) - to_array(chair.pose.position)) * (1, 1, 0)
        self._named_object = _NamedObject(point_cloud2.decode_message(response.target_cloud)["index"], offset)

    def _move_named_object(self) -> None:
        if named_object := self._named_object:
            self._mapper.move_points(named_object.point_indices, named_object.next_offset)
            named_object.next_offset = -named_object.next_offset
            self._fetch_named_object("after a move")

    def _fetch_named_object(self, occasion: str = "after other events") -> None:
        if self._named_object is None:
            return
        self._client.wait_for_map(self._mapper.publish_map())
        response = self._client.call_service(Ground.Request(query=OBJECT_NAME))
        self.counts[f"by name {occasion}: {STATUS_NAMES[response.grounding.status]}"] += 1
        if response.grounding.status == Grounding.FOUND:
            indices = point_cloud2.decode_message(response.target_cloud)["index"]
            overlap = np.isin(indices, self._named_object.point_indices).mean()
            self.counts["wrong: another object by name"] += bool(overlap < MIN_POINT_OVERLAP)

    def _query_topic(self) -> None:
        groundings = self._client.received_messages[self._client.grounding_topic]
        targets = self._client.received_messages[self._client.target_topic]
        self.counts["wrong: duplicate answer"] += len(groundings)
        for sentence in self._rng.choices(SENTENCES, k=self._rng.randint(1, 3)):
            start_time = time.perf_counter()
            response = self._client.send_query(sentence)  # raises if there is no answer
            self._check_answer(sentence, response.grounding, response.target, start_time)
            self.counts["wrong: duplicate answer"] += len(groundings) > 1 or len(targets) > 1
        groundings.clear()

    def _query_service(self) -> None:
        sentence = self._rng.choice(SENTENCES)
        start_time = time.perf_counter()
        response = self._client.call_service(Ground.Request(query=sentence))
        self._check_answer(sentence, response.grounding, response.target_cloud, start_time)

    def _check_answer(self, sentence: str, grounding: Grounding, target: PointCloud2 | None, start_time: float) -> None:
        self._latencies_ms.append(1e3 * (time.perf_counter() - start_time))
        self.counts[f"answers: {STATUS_NAMES[grounding.status]}"] += 1
        self.counts["wrong: for another query"] += grounding.query != sentence
        source = self._mapper.find_published_map(grounding.map_stamp)
        self.counts["wrong: from an old or unknown map"] += source is None or source.index < self._newest_used_index
        self._newest_used_index = max(self._newest_used_index, source.index if source else 0)
        points: np.ndarray = point_cloud2.decode_message(target) if target else np.zeros(0)
        is_found = grounding.status == Grounding.FOUND
        self.counts["wrong: points without FOUND, or the reverse"] += bool(len(points)) != is_found
        if source and len(points):
            xyz = records.extract_positions(points)
            best = grounding.candidates[0]
            is_subset = points.tobytes() == source.cloud.take(points["index"], mode="clip").tobytes()
            is_tight = np.allclose([xyz.min(0), xyz.max(0)], [to_array(best.min), to_array(best.max)], atol=1e-3)
            self.counts["wrong: box or points from another map"] += not (is_subset and is_tight)
