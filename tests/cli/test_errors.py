"""Each kind of failure has its own message and exit status."""

import os
import shutil
import sys

import pytest

from vg3d_ros.cli import main
from vg3d_ros.cloud import files
from vg3d_ros.models import hub


def run_with_error(monkeypatch, capsys, error):
    def raise_error(*_):
        raise error

    monkeypatch.setattr(files.records, "extract_positions", raise_error)
    return main(["ground", str(files.SAMPLE_MAP), "the chair"]), capsys.readouterr().err


def test_an_internal_value_error_is_not_bad_input(monkeypatch, capsys):
    status, message = run_with_error(monkeypatch, capsys, ValueError("operands could not be broadcast"))
    assert status == 5
    assert "Traceback" in message and "internal error" in message and "cannot read" not in message


@pytest.mark.parametrize(
    ("name", "expected"), [("rclpy", "needs ROS 2"), ("vg3d_ros.msg", "needs ROS 2"), ("accelerate", ".[train]")]
)
def test_a_missing_module_gets_its_own_remedy(monkeypatch, capsys, name, expected):
    status, message = run_with_error(monkeypatch, capsys, ModuleNotFoundError(f"No module named {name!r}", name=name))
    assert status == 4
    assert expected in message


def test_a_missing_file_library_is_named(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "laspy", None)
    monkeypatch.delitem(sys.modules, "vg3d_ros.cloud.las", raising=False)
    monkeypatch.delattr("vg3d_ros.cloud.las", raising=False)
    (tmp_path / "a.las").write_bytes(b"LASF")
    assert main(["ground", str(tmp_path / "a.las"), "the chair"]) == 4
    message = capsys.readouterr().err
    assert "laspy is not installed" in message and "ROS" not in message


def test_a_dropped_download_is_reported_without_a_traceback(monkeypatch, capsys):
    class RemoteProtocolError(Exception):
        """The HTTP client's errors do not derive from OSError."""

    def drop_connection(*_, **__):
        raise RemoteProtocolError("peer closed connection without sending complete message body")

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "hf_hub_download", drop_connection)
    assert main(["fetch"]) == 4
    message = capsys.readouterr().err
    assert "could not be downloaded" in message and "peer closed" in message and "Traceback" not in message


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
@pytest.mark.parametrize(
    ("option", "name"), [("--save-target", "link.ply"), ("--picture", "link.png"), ("--stages", "link.png")]
)
def test_an_output_that_links_to_the_input_is_refused(tmp_path, capsys, create_link, option, name):
    input_path = shutil.copy(files.SAMPLE_MAP, tmp_path / "room.ply")
    create_link(input_path, tmp_path / name)
    assert main(["ground", str(input_path), "the sofa", "--mode", "box", option, str(tmp_path / name)]) == 2
    assert "would overwrite the input" in capsys.readouterr().err
    assert input_path.read_bytes() == files.SAMPLE_MAP.read_bytes()


def test_a_picture_in_an_unknown_format_is_bad_input(tmp_path, capsys):
    assert main(["ground", str(files.SAMPLE_MAP), "the sofa", "--picture", str(tmp_path / "a.doc")]) == 2
    assert "image format" in capsys.readouterr().err


def test_an_ambiguous_answer_saves_no_target_and_exits_with_1(tmp_path, capsys):
    (tmp_path / "chair.ply").write_text("an earlier answer")
    assert main(["ground", str(files.SAMPLE_MAP), "the chair", "--save-target", str(tmp_path / "chair.ply")]) == 1
    assert "ambiguous" in capsys.readouterr().out
    assert (tmp_path / "chair.ply").read_text() == "an earlier answer"
