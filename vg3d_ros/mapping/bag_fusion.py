"""Builds the map of a bag, with the node's frame policy and mapper."""

from __future__ import annotations

import logging
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.cloud.rosbag import Bag, BagMessage, open_bag
from vg3d_ros.errors import InputError
from vg3d_ros.mapping.frame_policy import FramePolicy, PosedCloud, has_sensor_name
from vg3d_ros.mapping.mapper import IncompatibleCloudError, Mapper, MovingSensorError
from vg3d_ros.mapping.registration import MIN_POINT_COUNT, select_finite_points
from vg3d_ros.mapping.topic_classifier import is_whole_map_topic
from vg3d_ros.mapping.transform_buffer import MissingTransformError, TransformBuffer, convert_to_seconds

VOXEL_SIZES_METRES = (0.01, 0.02, 0.04)  # the first at which the map has at most MAX_POINT_COUNT points is used
MAX_POINT_COUNT = 5_000_000
CLASSIFIED_MESSAGE_COUNT = 10
MIN_USED_FRACTION = 0.5

logger = logging.getLogger("vg3d")


@dataclass(frozen=True, eq=False)
class BagMap:
    records: np.ndarray
    frame: str


def read_bag_map(path: Path, topic: str | None) -> BagMap:
    """Returns the topic's clouds fused, or the last if they are whole maps or have no fixed frame. Logs which."""
    with open_bag(path, topic) as bag:
        if not bag.cloud_count:
            raise InputError(f"its topic {bag.topic} has no message")
        reader = _PosedCloudReader(bag)
        indices = np.linspace(0, bag.cloud_count - 1, CLASSIFIED_MESSAGE_COUNT).round().astype(int)
        clouds = [cloud for cloud, _ in reader.read_clouds(set(indices.tolist()))]
        if bag.cloud_count == 1 and not clouds and isinstance(reader.errors[0], MissingTransformError):
            message = next(iter(bag.read_clouds(None))).message  # one cloud needs no pose
            _log_last_cloud(bag, logging.WARNING, f", in its own frame: {reader.errors[0]}")
            return BagMap(point_cloud2.decode_message(message), message.header.frame_id)
        if bag.cloud_count == 1 and clouds:
            _log_last_cloud(bag, logging.INFO, "")
            return BagMap(clouds[0].records, clouds[0].frame)
        if _are_whole_maps(clouds, bag.is_latched):
            _log_last_cloud(bag, logging.INFO, ": the last, since each is a whole map")
            return reader.read_last_cloud()
        try:
            return _fuse_clouds(bag, reader)
        except MovingSensorError as error:
            cause = f"TF does not connect '{error.frame}' to a fixed frame. Record /tf and /tf_static to fuse them all"
            _log_last_cloud(bag, logging.WARNING, f": the last, since {cause}")
            return reader.read_last_cloud()


class _PosedCloudReader:
    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self.policy = FramePolicy(TransformBuffer(math.inf))
        self.errors: list[InputError] = []  # of the messages that the last call of `read_clouds` skipped
        for item in bag.read_transforms():
            _add_transforms(self.policy.transforms, item)

    def read_clouds(self, indices: set[int] | None = None) -> Iterator[tuple[PosedCloud, float]]:
        """Yields each valid cloud with its record time."""
        self.errors = []
        playback = _TransformPlayback(self._bag)
        for item in self._bag.read_clouds(indices):
            try:
                header = item.message.header
                policy = self.policy
                if not convert_to_seconds(header.stamp) and (
                    fixed_frame := self.policy.find_fixed_frame(header.frame_id)
                ):
                    policy = FramePolicy(playback.advance_to(item.record_time), fixed_frame)
                yield policy.transform_message(item.message), item.record_time
            except InputError as error:
                self.errors.append(error)

    def read_last_cloud(self) -> BagMap:
        """Returns the last cloud that is valid and not empty."""
        for indices in ({self._bag.cloud_count - 1}, None):
            if last_clouds := deque((cloud for cloud, _ in self.read_clouds(indices) if len(cloud.records)), maxlen=1):
                return BagMap(last_clouds[0].records, last_clouds[0].frame)
        raise InputError("its clouds are all empty")


class _TransformPlayback:
    """TF as a live subscriber had it, which gives "latest" its meaning for a cloud with stamp 0."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._transforms = TransformBuffer()
        self._pending: deque[BagMessage] | None = None

    def advance_to(self, record_time: float) -> TransformBuffer:
        if self._pending is None:
            self._pending = deque(sorted(self._bag.read_transforms(), key=_is_static, reverse=True))
        while self._pending and (_is_static(self._pending[0]) or self._pending[0].record_time <= record_time):
            _add_transforms(self._transforms, self._pending.popleft())
        return self._transforms


def _add_transforms(transforms: TransformBuffer, item: BagMessage) -> None:
    transforms.add_transforms(item.message.transforms, _is_static(item))


def _is_static(item: BagMessage) -> bool:
    return item.topic.endswith("tf_static")


def _are_whole_maps(clouds: list[PosedCloud], is_latched: bool) -> bool:
    if any(cloud.is_from_camera or has_sensor_name(cloud.source_frame) for cloud in clouds):
        return False
    points = [select_finite_points(records.extract_positions(cloud.records)) for cloud in clouds]
    points = [xyz for xyz in points if len(xyz)]
    if len(points) < 2 or len(points[-1]) < MIN_POINT_COUNT:
        return False
    return is_whole_map_topic(points[:-1], points[-1], is_latched)


def _log_last_cloud(bag: Bag, log_level: int, explanation: str) -> None:
    logger.log(log_level, "used 1 of %d messages on %s%s", bag.cloud_count, bag.topic, explanation)


def _raise_restart_error(cause: str) -> None:
    raise InputError(f"its clouds do not form one map: {cause}. Split the bag there with `ros2 bag convert`")


def _fuse_clouds(bag: Bag, reader: _PosedCloudReader) -> BagMap:
    voxel_sizes = deque(VOXEL_SIZES_METRES)
    mapper = Mapper(reader.policy, voxel_sizes[0], _raise_restart_error)
    used_count = 0
    for cloud, record_time in reader.read_clouds():
        try:
            mapper.add_cloud(cloud, record_time)
        except IncompatibleCloudError as error:
            reader.errors.append(error)
            continue
        used_count += 1
        while len(mapper) > MAX_POINT_COUNT:
            voxel_size = voxel_sizes.popleft()
            if not voxel_sizes:
                raise InputError(
                    f"its map has over {MAX_POINT_COUNT:,} points at a voxel size of {voxel_size:g} m. "
                    "Split the bag with `ros2 bag convert`"
                )
            mapper.set_voxel_size(voxel_sizes[0])
    errors = reader.errors
    if used_count < MIN_USED_FRACTION * bag.cloud_count:
        raise InputError(f"{len(errors)} of its {bag.cloud_count} clouds cannot be used: {_describe_errors(errors)}")
    summary = f"used {used_count} of {bag.cloud_count} messages on {bag.topic}: fused in '{mapper.frame}'"
    if voxel_sizes[0] != VOXEL_SIZES_METRES[0]:
        summary += f", and coarsened to {voxel_sizes[0]:g} m voxels to stay within {MAX_POINT_COUNT:,} points"
    if errors:
        summary += f"; skipped {len(errors)}: {_describe_errors(errors)}"
    logger.log(logging.WARNING if errors or voxel_sizes[0] != VOXEL_SIZES_METRES[0] else logging.INFO, "%s", summary)
    return BagMap(mapper.export_cloud(), mapper.frame)


def _describe_errors(errors: list[InputError]) -> str:
    if not errors:
        return "metadata.yaml counts more messages than the bag holds; run `ros2 bag reindex`"
    if isinstance(errors[0], MissingTransformError):
        return f"{errors[0]}. The clouds must be stamped by TF's clock, not by the sensor's own"
    return str(errors[0])
