"""Reads the PointCloud2 and TF messages of a ROS 1 or ROS 2 bag."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from vg3d_ros.errors import InputError

STORAGE_SUFFIXES = (".mcap", ".db3")


@dataclass(frozen=True)
class BagMessage:
    topic: str
    record_time: float  # seconds on the recorder's clock
    message: Any


class Bag:
    def __init__(self, reader: AnyReader, path: Path, topic: str | None) -> None:
        self._reader = reader
        self._path = path
        cloud_connections = [
            connection for connection in reader.connections if connection.msgtype == "sensor_msgs/msg/PointCloud2"
        ]
        if not cloud_connections:
            raise InputError("it has no PointCloud2 topic")
        self._topic_connections = [
            connection
            for connection in cloud_connections
            if topic is None or connection.topic.lstrip("/") == topic.lstrip("/")
        ]
        if len({connection.topic for connection in self._topic_connections}) != 1:
            topics = ", ".join(sorted({connection.topic for connection in cloud_connections}))
            raise InputError(f"choose one of its PointCloud2 topics with --topic: {topics}")
        self.topic = self._topic_connections[0].topic
        self.cloud_count = sum(connection.msgcount for connection in self._topic_connections)

    @property
    def is_latched(self) -> bool:
        extension: Any = self._topic_connections[0].ext
        if self._reader.is2:
            return any(qos.durability.name == "TRANSIENT_LOCAL" for qos in extension.offered_qos_profiles)
        return bool(extension.latching)

    def read_clouds(self, indices: Container[int] | None = None) -> Iterator[BagMessage]:
        """Yields the topic's messages, or those at `indices`, in the order of recording."""
        return self._read_messages(self._topic_connections, indices)

    def read_transforms(self) -> Iterator[BagMessage]:
        connections = [
            connection for connection in self._reader.connections if connection.msgtype.lower().endswith("/tfmessage")
        ]
        return self._read_messages(connections, None) if connections else iter(())

    def _read_messages(self, connections: list[Any], indices: Container[int] | None) -> Iterator[BagMessage]:
        with _wrap_reader_errors(self._path):
            for index, (connection, nanoseconds, data) in enumerate(self._reader.messages(connections)):
                if indices is None or index in indices:
                    message = self._reader.deserialize(data, connection.msgtype)
                    yield BagMessage(connection.topic, nanoseconds / 1e9, message)


@contextmanager
def open_bag(path: Path, topic: str | None) -> Iterator[Bag]:
    """`path` is a bag's file or directory. A directory without metadata.yaml is read from its storage files."""
    paths = [path]
    if path.is_dir() and not (path / "metadata.yaml").exists():
        paths = sorted(file for file in path.iterdir() if file.suffix in STORAGE_SUFFIXES)
        if not paths:
            raise InputError("it is a directory without metadata.yaml, .mcap or .db3 files, so it is not a bag")
    with _wrap_reader_errors(path):
        reader = AnyReader(paths, default_typestore=get_typestore(Stores.LATEST))
        reader.open()
    try:
        yield Bag(reader, path, topic)
    finally:
        reader.close()


@contextmanager
def _wrap_reader_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rosbags passes on the errors of SQLite, struct and the decompressors
        remedy = (
            "run `rosbag reindex` on it"
            if path.suffix == ".bag"
            else "run `mcap recover` on each .mcap file that was cut short, then `ros2 bag reindex` on the directory"
        )
        raise InputError(f"the bag is damaged or incomplete ({error}); {remedy}") from error
