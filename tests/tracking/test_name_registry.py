"""Names and their file, on exact detections."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from box_worlds import FURNITURE, create_motion, remove_objects, track_world

from vg3d_ros import Region
from vg3d_ros.errors import InputError
from vg3d_ros.tracking.names import NameRegistry
from vg3d_ros.tracking.names_file import read_names_file
from vg3d_ros.tracking.track_table import MAX_MISSED_MAP_COUNT
from vg3d_ros.tracking.tracker import Tracker

CHAIR = FURNITURE["chair"]
KITCHEN = Region(np.array([1.0, 2.0, 0.5]), 1.5)
OTHER_ROOM = {key: item.move_to(item.position[0] + 6, item.position[1]) for key, item in FURNITURE.items()}


class NamedMap:
    def __init__(self, path, world=FURNITURE, **options):
        self.tracker = Tracker()
        self.registry = NameRegistry(path)
        self.tracks = None
        self.update_map(world, **options)

    def update_map(self, world, **options):
        self.tracks, self.ids = track_world(self.tracker, world, self.tracks, **options)
        self.registry.update_names(self.tracks)

    def add_name(self, name, target):
        self.registry.add_name(name, self.tracks, target)

    @property
    def names(self):
        return self.registry.resolve_names(self.tracks)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "names.yaml"


@pytest.fixture
def named(path):
    named = NamedMap(path)
    named.add_name("my chair", named.ids["chair"])
    named.add_name("the kitchen", KITCHEN)
    return named


@pytest.mark.parametrize(("shift", "yaw_degrees"), [(0, 0), (0.5, 5), (0.7, 0), (-1.5, 15)])
def test_names_survive_a_restart_in_a_moved_map(named, path, shift, yaw_degrees):
    motion = create_motion(shift, yaw_degrees)
    restarted = NamedMap(path, motion=motion)
    assert restarted.names["my chair"] == restarted.ids["chair"]
    assert restarted.names["kitchen"].center == pytest.approx(motion.apply(KITCHEN.center), abs=0.01)
    assert restarted.names["kitchen"].radius == KITCHEN.radius


@pytest.mark.parametrize(
    "world",
    [
        remove_objects(FURNITURE, "chair"),
        FURNITURE | {"chair": replace(CHAIR, label="shelf")},
        FURNITURE | {"chair": replace(CHAIR, color=(0.8, 0.1, 0.1))},
        FURNITURE | {"chair": CHAIR.move_to(3.6, 2.6)},
        {"chair": CHAIR},
        OTHER_ROOM,
    ],
    ids=["removed", "other class", "other colour", "moved while off", "no neighbours", "equal room"],
)
def test_name_attaches_to_no_other_object_after_a_restart(named, path, world):
    assert NamedMap(path, world).names["my chair"] is None


def test_name_waits_until_its_room_is_mapped(named, path):
    restarted = NamedMap(path, OTHER_ROOM)
    assert restarted.names == {"my chair": None, "kitchen": None}
    restarted.update_map(FURNITURE | {f"other {key}": item for key, item in OTHER_ROOM.items()})
    assert restarted.names["my chair"] == restarted.ids["chair"]
    assert restarted.names["kitchen"].center == pytest.approx(KITCHEN.center)


def test_name_stays_off_a_known_twin_after_its_track_expires(named):
    world = remove_objects(FURNITURE, "chair")
    for _ in range(MAX_MISSED_MAP_COUNT + 1):
        named.update_map(world)
    named.update_map(world | {"twin": CHAIR})
    assert named.names["my chair"] is None


def test_region_follows_a_slow_drift(named, path):
    for step in range(1, 31):
        motion = create_motion(0.02 * step, 0)
        named.update_map(FURNITURE, motion=motion)
    assert named.names["kitchen"].center == pytest.approx(motion.apply(KITCHEN.center), abs=0.1)
    assert read_names_file(path)["kitchen"].center == pytest.approx(motion.apply(KITCHEN.center), abs=0.2)


def test_unchanged_map_does_not_rewrite_the_file(named, path):
    path.write_text("# comment\n" + path.read_text())
    named.update_map(FURNITURE)
    assert path.read_text().startswith("# comment")


def test_names_stay_text(named, path):
    path.write_text(path.read_text().replace("my chair", "007").replace("kitchen", "no"))
    names = ["007", "no", "1:30", "null", "1e3", "küche: #2", "2027-01-07", "zero\u200cwidth"]
    for name in names[2:]:
        named.add_name(name, KITCHEN)
    assert list(NamedMap(path).names) == names


@pytest.mark.parametrize("name", ["", " ?! ", "the", "a\0b", "x" * 101, 7])
def test_invalid_name_is_refused(named, name):
    with pytest.raises(InputError, match="the name"):
        named.add_name(name, KITCHEN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_from_a_windows_editor_is_read(named, path, encoding):
    expected = read_names_file(path)
    path.write_bytes(path.read_text().replace("my chair", "My  Chair").replace("\n", "\r\n").encode(encoding))
    assert read_names_file(path) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format_version: 1", "format_version: 2", "format_version must be 1, not 2"),
        ("radius: 1.5", "radius: wide", "names.1.region.radius"),
        ("radius: 1.5", "radius: 1.5\n    radius: 2", "the key radius occurs twice"),
        ("name: kitchen", "name: My chair", '"my chair" occurs twice'),
        ("name: kitchen", "name: [kitchen", "line"),
        ("  region:", "  area:", "names.1.area"),
    ],
)
def test_corrupt_file_is_refused_and_never_overwritten(named, path, caplog, old, new, cause):
    content = path.read_text().replace(old, new)
    path.write_text(content)
    with pytest.raises(InputError, match=cause):
        NameRegistry(path)
    with pytest.raises(InputError, match=cause):
        named.add_name("dock", KITCHEN)
    for shift in (0.5, 1.0):
        named.update_map(FURNITURE, motion=create_motion(shift, 5))
    assert named.names["my chair"] == named.ids["chair"]
    assert len(caplog.records) == 1
    assert path.read_text() == content


def test_edit_while_running_is_kept(named, path):
    path.write_text(path.read_text().replace("name: kitchen", "name: pantry"))
    named.update_map(FURNITURE, motion=create_motion(0.5, 5))
    assert list(read_names_file(path)) == list(named.names) == ["my chair", "pantry"]


def test_failed_write_changes_nothing(named, path, monkeypatch):
    def fail_sync(_):
        raise OSError(28, "No space left on device")

    content = path.read_bytes()
    monkeypatch.setattr("os.fsync", fail_sync)
    with pytest.raises(InputError, match="No space left"):
        named.add_name("dock", KITCHEN)
    assert "dock" not in named.names
    assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


def test_concurrent_updates_lose_no_name(named, path):
    tracks = named.tracks
    names = [f"room {index}" for index in range(6)]
    with ThreadPoolExecutor(3) as executor:
        futures = [executor.submit(named.registry.add_name, name, tracks, KITCHEN) for name in names]
        for shift in (0.3, 0.6, 0.9):
            named.update_map(FURNITURE, motion=create_motion(shift, 0))
        assert [future.result() for future in futures] == [None] * len(names)
    assert set(read_names_file(path)) == {"my chair", "kitchen", *names}
    assert None not in named.names.values()
