"""Synthesises generated requests with Piper, transcribes them with Whisper, and grounds the text and the transcript.

./run pip install piper-tts && ./run python -m tools.spoken_requests
"""

import re
from collections import Counter
from unittest.mock import patch

import numpy as np
from piper import PiperVoice
from tqdm import tqdm

from examples.speech import Transcriber
from vg3d_ros import Grounder
from vg3d_ros.datasets.simulated import build_simulated_dataset
from vg3d_ros.evaluation.metrics import CORRECT_IOU_THRESHOLD
from vg3d_ros.geometry.boxes import compute_bounds
from vg3d_ros.geometry.overlap import compute_iou
from vg3d_ros.models.hub import download_hub_file

SCAN_COUNT = 10
REQUESTS_PER_SCAN = 10
VOICE_REPOSITORY = "rhasspy/piper-voices"
VOICE_PATH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def synthesize_speech(voice: PiperVoice, text: str) -> np.ndarray:
    text = re.sub(r" ([.,?])", r"\1", text)  # Piper reads a detached full stop as "dot".
    return np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])


def main() -> None:
    model_path = download_hub_file(VOICE_REPOSITORY, VOICE_PATH, "main")
    config_path = download_hub_file(VOICE_REPOSITORY, f"{VOICE_PATH}.json", "main")
    voice = PiperVoice.load(model_path, config_path)
    # Spoken text has no typing errors.
    with patch("vg3d_ros.simulation.language.text_generation.add_text_noise", lambda _, text: " ".join(text.split())):
        dataset = build_simulated_dataset(SCAN_COUNT, is_training=False, with_viewpoints=True)
    transcriber = Transcriber()
    grounder = Grounder()
    request_count = 0
    correct_counts: Counter[str] = Counter()
    for scan_name, descriptions in tqdm(dataset.descriptions_by_scan.items()):
        scan = dataset.load_scan(scan_name)
        scene = grounder.encode(scan.xyz, scan.rgb)
        for description in descriptions[:REQUESTS_PER_SCAN]:
            transcript = transcriber(synthesize_speech(voice, description.text), voice.config.sample_rate)
            tqdm.write(f"{description.text}\n    {transcript}")
            true_bounds = compute_bounds(scan.xyz[scan.instance_ids == description.target_id])
            request_count += 1
            for mode in grounder.modes:
                for source, text in (("typed", description.text), ("transcribed", transcript)):
                    candidates = grounder.ground(scene, text, mode, description.viewpoint).candidates
                    iou = compute_iou(candidates[0].bounds, true_bounds) if candidates else 0
                    correct_counts[f"{mode}, {source}"] += int(iou >= CORRECT_IOU_THRESHOLD)
    print(f"Correct of {request_count} requests: {dict(correct_counts)}")


if __name__ == "__main__":
    main()
