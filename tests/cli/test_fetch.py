from pathlib import Path

import pytest

from vg3d_ros import Grounder
from vg3d_ros.camera import encoder
from vg3d_ros.cli import main


@pytest.mark.parametrize(("flags", "expected"), [([], []), (["--camera"], list(encoder.ENCODER_FILES))])
def test_image_model_is_fetched_only_on_request(monkeypatch, flags, expected):
    names = []

    def record_download(repository, name, revision):
        names.append(name)
        return Path(name)

    monkeypatch.setattr(encoder, "download_hub_file", record_download)
    monkeypatch.setattr(Grounder, "warm_up", lambda self: None)
    assert main(["fetch", *flags]) == 0
    assert names == expected
