import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from node_client import get_top_bounds
from rooms import SOFA
from scipy.io import wavfile
from vg3d_ros.msg import Grounding

from vg3d_ros.cloud import records
from vg3d_ros.models.hub import download_hub_file
from vg3d_ros.ros.isolation import run_isolated_node

piper = pytest.importorskip("piper")
EXAMPLE_PATH = Path(__file__).parents[2] / "examples/speech.py"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def test_only_speech_is_published_however_long_the_recording(room, tmp_path):
    voice = piper.PiperVoice.load(
        *(download_hub_file("rhasspy/piper-voices", VOICE + suffix, "main") for suffix in ("", ".json"))
    )
    sample_rate = voice.config.sample_rate
    request, non_request = (
        np.concatenate([chunk.audio_int16_array for chunk in voice.synthesize(text)])
        for text in ("Please go to the green sofa.", "Thank you very much.")
    )
    noise = np.random.default_rng(0).normal(0, 30, 40 * sample_rate)
    recordings = {
        "empty": noise[:0],
        "silence": np.zeros(4 * sample_rate),
        "noise": 100 * noise[: 4 * sample_rate],
        "request": request,
        "long_request": noise + np.pad(request, (27 * sample_rate, 13 * sample_rate - len(request))),
        "non_request": non_request,
    }
    paths = [tmp_path / f"{name}.wav" for name in recordings]
    for path, samples in zip(paths, recordings.values(), strict=True):
        wavfile.write(path, sample_rate, samples.astype(np.int16))
    with run_isolated_node() as client:
        client.send_map(records.from_arrays(room.xyz, room.rgb))
        subprocess.run([sys.executable, EXAMPLE_PATH, *paths], env=client.environment, check=True, timeout=600)
        groundings = client.received_messages["/vg3d/grounding"]
        client.wait_until(lambda: len(groundings) >= 3, "three answers")
    assert [answer.status for answer in groundings] == [Grounding.FOUND, Grounding.FOUND, Grounding.NO_REQUEST]
    assert room.compute_box_iou(get_top_bounds(groundings[0]), SOFA) > 0.5
