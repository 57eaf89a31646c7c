"""Transcribes WAV files with Whisper, and publishes each transcript as a query.

arecord -d 4 -f S16_LE -r 16000 request.wav && python3 speech.py request.wav
"""

import re
import sys
import time
from collections.abc import Iterator
from itertools import chain

import numpy as np
import rclpy
import torch
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from scipy.io import wavfile
from scipy.ndimage import uniform_filter1d
from scipy.signal import resample_poly
from std_msgs.msg import String
from transformers import pipeline

from vg3d_ros.simulation.language.grammar import COLOUR_WORDS
from vg3d_ros.vocabulary.categories import CATEGORIES

DEFAULT_MODEL = "openai/whisper-tiny"
# The decoder is conditioned on this text, so that it transcribes "chair" rather than "share".
PROMPT = "Furniture in a room: chair, table, sofa, desk, shelf, cabinet, sink, bin, door, window, mug."
# Decoding is also biased towards each token of the names and colours that the bundled weights support.
VOCABULARY = [word for name, category in CATEGORIES.items() for word in (name, *category.synonyms)] + [
    *chain(*COLOUR_WORDS.values())
]
VOCABULARY_LOGIT_BIAS = 2.0
SAMPLE_RATE_HZ = 16000
PADDING_SAMPLES = 4800  # of silence, before and after each window
MAX_WINDOW_SAMPLES = 28 * SAMPLE_RATE_HZ
PAUSE_SAMPLES = SAMPLE_RATE_HZ // 2
MAX_NO_SPEECH_PROBABILITY = 0.5


class Transcriber:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.pipeline = pipeline("automatic-speech-recognition", model)
        tokenizer = self.pipeline.tokenizer
        spellings = [f" {form}" for word in VOCABULARY for form in (word, word.capitalize())]
        token_sequences = tokenizer(spellings, add_special_tokens=False).input_ids
        token_prefixes = sorted({tuple(tokens[: end + 1]) for tokens in token_sequences for end in range(len(tokens))})
        self.generation_options = {
            "language": "en",
            "num_beams": 4,
            # Whisper may loop on one word. Text above this compression ratio is decoded again at a higher temperature.
            "compression_ratio_threshold": 1.8,
            "logprob_threshold": -10.0,
            "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
            "prompt_ids": tokenizer.get_prompt_ids(PROMPT, return_tensors="pt").to(self.pipeline.device),
            "sequence_bias": [[list(prefix), VOCABULARY_LOGIT_BIAS] for prefix in token_prefixes],
        }

    def __call__(self, samples: np.ndarray, sample_rate: int) -> str:
        """Returns the transcript, which is empty if there is no speech."""
        if not samples.size:
            return ""
        mono = samples.reshape(len(samples), -1).mean(1) - samples.mean()
        windows = split_at_pauses(resample_poly(mono, SAMPLE_RATE_HZ, sample_rate))
        return " ".join(filter(None, map(self.transcribe_window, windows)))

    def transcribe_window(self, samples: np.ndarray) -> str:
        audio = np.pad(samples / max(np.abs(samples).max(), 1e-9), PADDING_SAMPLES).astype(np.float32)
        if self.compute_no_speech_probability(audio) > MAX_NO_SPEECH_PROBABILITY:
            return ""
        text = (
            self.pipeline(audio, generate_kwargs=self.generation_options)["text"].strip().removeprefix(PROMPT).strip()
        )
        return "" if repeats_prompt(text) else text

    @torch.no_grad()
    def compute_no_speech_probability(self, audio: np.ndarray) -> float:
        """Runs without the prompt, which Whisper would otherwise repeat where there is no speech."""
        model = self.pipeline.model
        features = self.pipeline.feature_extractor(
            audio, sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt"
        ).input_features
        start_ids = torch.tensor([[model.generation_config.decoder_start_token_id]], device=model.device)
        logits = model(features.to(model.device, model.dtype), decoder_input_ids=start_ids).logits[0, 0]
        no_speech_id = model.generation_config.no_timestamps_token_id - 1  # Its name differs between models.
        return logits.softmax(0)[no_speech_id].item()


def split_at_pauses(samples: np.ndarray) -> Iterator[np.ndarray]:
    """Yields windows that fit Whisper's 30 s, each ending where its second half is quietest."""
    while len(samples) > MAX_WINDOW_SAMPLES:
        search_start = MAX_WINDOW_SAMPLES // 2
        power = uniform_filter1d(samples[search_start:MAX_WINDOW_SAMPLES] ** 2, PAUSE_SAMPLES)
        end = search_start + power.argmin()
        yield samples[:end]
        samples = samples[end:]
    yield samples


def repeats_prompt(text: str) -> bool:
    """True if `text` holds four consecutive words of PROMPT, which no request does."""
    words = " ".join(re.findall(r"\w+", text.lower()))
    prompt_words = re.findall(r"\w+", PROMPT.lower())
    return any(" ".join(prompt_words[index : index + 4]) in words for index in range(len(prompt_words) - 3))


def main(paths: list[str]) -> None:
    node = Node("speech")
    query_publisher = node.create_publisher(String, "vg3d/query", 10)
    transcribe = Transcriber(node.declare_parameter("model", DEFAULT_MODEL).value)
    while not query_publisher.get_subscription_count():
        time.sleep(0.1)
    for path in paths:
        sample_rate, samples = wavfile.read(path)
        if text := transcribe(samples, sample_rate):
            print(text)
            query_publisher.publish(String(data=text))  # The node detects non-requests.
        else:
            print(f"{path} contains no speech", file=sys.stderr)
    query_publisher.wait_for_all_acked()


if __name__ == "__main__":
    rclpy.init()
    main(remove_ros_args(sys.argv)[1:])
