"""User-given names for objects and regions."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from weakref import WeakKeyDictionary

import numpy as np

from vg3d_ros.errors import InputError
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.result import Region
from vg3d_ros.tracking import constellation
from vg3d_ros.tracking.names_file import NameRecord, read_names_file, validate_name, write_names_file
from vg3d_ros.tracking.track_table import NO_ID
from vg3d_ros.tracking.tracker import TrackSet

MAX_BOUND_SEQUENCE_COUNT = 8  # for each name; the least recently encoded sequence is dropped

NameTarget = int | Region | None
logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Binding:
    """Where a name was last seen in one sequence of maps."""

    record: NameRecord
    motion: RigidTransform  # `TrackSet.motion` of the map that `record` describes
    object_id: int = NO_ID
    newest_id: int = NO_ID  # objects up to this id were seen together with the named one, so they are other objects


@dataclass(frozen=True, eq=False)
class _Entry:
    record: NameRecord  # as saved
    bindings: Mapping[int, _Binding] = field(default_factory=dict)  # by sequence id


@dataclass(frozen=True, eq=False)
class _State:
    """Replaced as a whole, so that readers need no lock."""

    entries: Mapping[str, _Entry]
    resolved: WeakKeyDictionary[TrackSet, Mapping[str, NameTarget]] = field(default_factory=WeakKeyDictionary)


class NameRegistry:
    """Thread-safe. Without a `path`, the names are kept in memory only."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._write_lock = threading.Lock()
        self._last_warning = ""
        self._state = _State({})
        self._state = _State(self._read_entries())

    def add_name(self, name: str, tracks: TrackSet, target: int | Region) -> None:
        """`target` is a region or the id of a visible object. It replaces what the name meant before."""
        name = validate_name(name)
        binding = _create_binding(name, tracks, target)
        with self._write_lock:
            self._save_entries({**self._read_entries(), name: _Entry(binding.record, {tracks.sequence_id: binding})})

    def remove_name(self, name: str) -> None:
        name = validate_name(name)
        with self._write_lock:
            entries = self._read_entries()
            if entries.pop(name, None) is None:
                raise InputError(f'there is no name "{name}"')
            self._save_entries(entries)

    def resolve_names(self, tracks: TrackSet | None) -> Mapping[str, NameTarget]:
        state = self._state
        if tracks is None:
            return dict.fromkeys(state.entries)
        if tracks not in state.resolved:
            targets = {name: _resolve_entry(entry, tracks) for name, entry in state.entries.items()}
            state.resolved[tracks] = MappingProxyType(targets)
        return state.resolved[tracks]

    def update_names(self, tracks: TrackSet) -> None:
        """Binds the names to a new map, and saves the outdated records. A file error is logged, and not raised."""
        with self._write_lock:
            targets = self.resolve_names(tracks)
            entries = {name: _update_entry(entry, tracks, targets[name]) for name, entry in self._state.entries.items()}
            self._state = _State(entries, WeakKeyDictionary({tracks: targets}))
            if not any(_needs_saving(entry, tracks) for entry in entries.values()):
                return
            try:
                entries = self._read_entries()
                for name, entry in entries.items():
                    if _needs_saving(entry, tracks):
                        entries[name] = replace(entry, record=entry.bindings[tracks.sequence_id].record)
                self._save_entries(entries)
            except InputError as error:
                if str(error) != self._last_warning:
                    logger.warning("the new positions of the names are not saved: %s", error)
                self._last_warning = str(error)

    def _read_entries(self) -> dict[str, _Entry]:
        """Reads the file again, so that a write never discards an edit. An unchanged record keeps its bindings."""
        entries = self._state.entries
        if self._path is None:
            return dict(entries)
        return {
            name: entries[name] if name in entries and entries[name].record == record else _Entry(record)
            for name, record in read_names_file(self._path).items()
        }

    def _save_entries(self, entries: Mapping[str, _Entry]) -> None:
        if self._path is not None:
            write_names_file(self._path, [entry.record for entry in entries.values()])
        self._state = _State(entries)
        self._last_warning = ""


def _create_binding(name: str, tracks: TrackSet, target: int | Region) -> _Binding:
    if isinstance(target, Region):
        return _Binding(constellation.describe_region(name, tracks, target), tracks.motion)
    record = constellation.describe_object(name, tracks, tracks.visible_indices[target])
    return _Binding(record, tracks.motion, target, int(tracks.table.ids.max()))


def _resolve_entry(entry: _Entry, tracks: TrackSet) -> NameTarget:
    binding = entry.bindings.get(tracks.sequence_id)
    record = binding.record if binding else entry.record
    motion = tracks.motion @ binding.motion.inverse if binding else RigidTransform()
    if record.region is not None:
        region = constellation.find_region(record, tracks, motion)
        if region is None and binding is not None:
            return Region(motion.apply(np.array(record.center)), record.region.radius)
        return region
    for other in entry.bindings.values():
        if other.object_id in tracks.table.ids:  # if it is lost, the tracker has compared every object with it
            return other.object_id if other.object_id in tracks.visible_indices else None
    object_id = constellation.find_object(record, tracks, motion)
    is_other_object = binding is not None and object_id is not None and object_id <= binding.newest_id
    return None if is_other_object else object_id


def _update_entry(entry: _Entry, tracks: TrackSet, target: NameTarget) -> _Entry:
    if target is None:
        return entry
    bindings = dict(entry.bindings)
    previous = bindings.pop(tracks.sequence_id, None)
    binding = _create_binding(entry.record.name, tracks, target)
    # A region keeps its record until that is outdated; a new one for every map would hide a slow drift.
    if previous and isinstance(target, Region) and not constellation.is_outdated(previous.record, binding.record):
        binding = previous
    bindings[tracks.sequence_id] = binding
    return replace(entry, bindings=dict(list(bindings.items())[-MAX_BOUND_SEQUENCE_COUNT:]))


def _needs_saving(entry: _Entry, tracks: TrackSet) -> bool:
    binding = entry.bindings.get(tracks.sequence_id)
    return binding is not None and constellation.is_outdated(entry.record, binding.record)
