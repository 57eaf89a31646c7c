"""A buffer of TF samples with tf2's semantics. Times are seconds, and time 0 means the latest common time."""

from __future__ import annotations

import bisect
import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform

LATEST = 0.0
ANY_TIME = (-math.inf, math.inf)
# tf2 rejects samples older than its cache for ever. This many in a row mean that the publisher's clock restarted.
RESTART_SAMPLE_COUNT = 3
QUATERNION_NORM_TOLERANCE = 0.05


class MissingTransformError(InputError):
    pass


def convert_to_seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def normalize_frame(frame: str) -> str:
    return frame.lstrip("/")


@dataclass(frozen=True, slots=True)
class _Sample:
    time: float
    parent: str
    translation: tuple[float, float, float]
    quaternion: tuple[float, float, float, float]

    @property
    def is_rigid(self) -> bool:
        has_unit_norm = abs(math.hypot(*self.quaternion) - 1) < QUATERNION_NORM_TOLERANCE
        return has_unit_norm and math.isfinite(sum(self.translation))


def _get_time(sample: _Sample) -> float:
    return sample.time


class _Link:
    """The samples of one child frame, sorted by time. Each sample has its own parent."""

    def __init__(self, sample: _Sample, is_static: bool) -> None:
        self.samples = [sample]
        self.is_static = is_static
        self.has_moved = False
        self._expired_samples: list[_Sample] = []

    def insert_sample(self, sample: _Sample, cache_duration: float) -> None:
        newest = self.samples[-1]
        if sample.time < newest.time - cache_duration:
            self._expired_samples.append(sample)
            times = {expired.time: expired for expired in self._expired_samples}
            if len(times) >= RESTART_SAMPLE_COUNT:
                self.samples = sorted(times.values(), key=_get_time)
                times.clear()
            self._expired_samples = list(times.values())
            return
        self._expired_samples.clear()
        self.has_moved |= (sample.translation, sample.quaternion) != (newest.translation, newest.quaternion)
        start = bisect.bisect_left(self.samples, sample.time, key=_get_time)
        end = bisect.bisect_right(self.samples, sample.time, key=_get_time)
        self.samples[start:end] = [sample]
        del self.samples[: bisect.bisect_left(self.samples, self.samples[-1].time - cache_duration, key=_get_time)]

    def covers_time(self, time: float) -> bool:
        return self.is_static or time == LATEST or self.samples[0].time <= time <= self.samples[-1].time

    def find_index(self, time: float) -> int:
        """Returns the index of the last sample at or before `time`, or 0 if there is none."""
        if time == LATEST:
            return len(self.samples) - 1
        return max(bisect.bisect_right(self.samples, time, key=_get_time) - 1, 0)

    def interpolate_pose(self, time: float) -> RigidTransform:
        index = self.find_index(time)
        before = self.samples[index]
        after = self.samples[min(index + 1, len(self.samples) - 1)]
        rotation = Rotation.from_quat(before.quaternion)
        translation = np.array(before.translation, float)
        if after is not before and after.parent == before.parent:
            fraction = (time - before.time) / (after.time - before.time)
            rotation_vector = (rotation.inv() * Rotation.from_quat(after.quaternion)).as_rotvec()
            rotation = rotation * Rotation.from_rotvec(fraction * rotation_vector)
            translation += fraction * (after.translation - translation)
        return RigidTransform(rotation.as_matrix(), translation)


class TransformBuffer:
    """Thread-safe."""

    def __init__(self, cache_duration: float = 30.0) -> None:
        self._cache_duration = cache_duration
        self._links: dict[str, _Link] = {}
        self._condition = threading.Condition()

    def add_transforms(self, transforms: Iterable[Any], is_static: bool) -> None:
        """Takes TransformStamped messages, and ignores those that are not a rigid transform between two frames."""
        with self._condition:
            for message in transforms:
                child = normalize_frame(message.child_frame_id)
                translation = message.transform.translation
                rotation = message.transform.rotation
                sample = _Sample(
                    convert_to_seconds(message.header.stamp),
                    normalize_frame(message.header.frame_id),
                    (translation.x, translation.y, translation.z),
                    (rotation.x, rotation.y, rotation.z, rotation.w),
                )
                if not (sample.is_rigid and child and sample.parent and child != sample.parent):
                    continue
                link = self._links.get(child)
                if link is None or is_static or link.is_static:
                    self._links[child] = _Link(sample, is_static)
                else:
                    link.insert_sample(sample, self._cache_duration)
            self._condition.notify_all()

    def discard_after(self, time: float) -> None:
        """Removes the dynamic samples later than `time`. Call it when the clock jumps back to `time`."""
        with self._condition:
            for child, link in list(self._links.items()):
                if not link.is_static:
                    del link.samples[bisect.bisect_right(link.samples, time, key=_get_time) :]
                if not link.samples:
                    del self._links[child]

    def wait_until(self, predicate: Callable[[], object], timeout: float) -> None:
        """Evaluates `predicate` after each update, until it is true or `timeout` seconds have passed."""
        with self._condition:
            self._condition.wait_for(predicate, timeout)

    def get_ancestor_frames(self, frame: str, time: float = LATEST) -> list[str]:
        """Returns `frame`, its parent at `time`, and so on to the root."""
        frames = [normalize_frame(frame)]
        with self._condition:
            while link := self._links.get(frames[-1]):
                parent = link.samples[link.find_index(time)].parent
                if parent in frames:
                    break
                frames.append(parent)
        return frames

    def get_child_frames(self, frame: str) -> list[str]:
        with self._condition:
            return [child for child, link in self._links.items() if link.samples[-1].parent == frame]

    def get_descendant_frames(self, frame: str) -> list[str]:
        with self._condition:
            return [child for child in self._links if frame in self.get_ancestor_frames(child)[1:]]

    def is_dynamic(self, child: str) -> bool:
        """Whether the link from `child` to its parent is on /tf."""
        with self._condition:
            return child in self._links and not self._links[child].is_static

    def has_dynamic_link(self, target: str, source: str, time: float) -> bool:
        with self._condition:
            return any(self.is_dynamic(child) for chain in self._find_chains(target, source, time) for child in chain)

    def has_moved(self, child: str) -> bool:
        """Whether the link from `child` to its parent has had two different poses."""
        with self._condition:
            return child in self._links and self._links[child].has_moved

    def get_latest_common_time(self, target: str, source: str) -> float:
        """Returns the latest time that every dynamic link between the frames has reached, or 0 if there is none."""
        with self._condition:
            links = [self._links[child] for chain in self._find_chains(target, source, LATEST) for child in chain]
            times = [link.samples[-1].time for link in links if not link.is_static]
            return min(filter(None, times), default=LATEST)

    def lookup_transform(
        self,
        target: str,
        source: str,
        time: float = LATEST,
        stamp_range: tuple[float, float] = ANY_TIME,
        timeout: float = 0.0,
    ) -> RigidTransform:
        """Returns the transform from `source` to `target` at `time`. It never extrapolates.

        Raises MissingTransformError if there is none after `timeout` seconds, or if the newest sample of a dynamic
        link is outside `stamp_range`.
        """
        deadline = monotonic() + timeout
        with self._condition:
            while True:
                try:
                    return self._compose_links(target, source, time, stamp_range)
                except MissingTransformError:
                    if monotonic() >= deadline:
                        raise
                self._condition.wait(deadline - monotonic())

    def _find_chains(self, target: str, source: str, time: float) -> tuple[list[str], list[str]]:
        """Returns the frames from `target` and from `source` up to their common ancestor, which is excluded."""
        target_frames = self.get_ancestor_frames(target, time)
        source_frames = self.get_ancestor_frames(source, time)
        for index, frame in enumerate(target_frames):
            if frame in source_frames:
                return target_frames[:index], source_frames[: source_frames.index(frame)]
        raise MissingTransformError(f"no transform from '{source}' to '{target}': they are not connected")

    def _compose_links(self, target: str, source: str, time: float, stamp_range: tuple[float, float]) -> RigidTransform:
        time = time or self.get_latest_common_time(target, source)
        poses = []
        for chain in self._find_chains(target, source, time):
            pose = RigidTransform()
            for child in chain:
                link = self._links[child]
                is_recent = link.is_static or stamp_range[0] <= link.samples[-1].time <= stamp_range[1]
                if not (is_recent and link.covers_time(time)):
                    raise MissingTransformError(
                        f"no transform from '{source}' to '{target}'{f' at {time:.2f} s' if is_recent else ''}: "
                        f"'{child}' is known only from {link.samples[0].time:.2f} to {link.samples[-1].time:.2f} s"
                    )
                pose = link.interpolate_pose(time) @ pose
            poses.append(pose)
        return poses[0].inverse @ poses[1]
