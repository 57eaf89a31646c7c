import filecmp
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from huggingface_hub import try_to_load_from_cache
from safetensors.numpy import load_file

from vg3d_ros.models.text import download_text_encoder

offline_kit = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "tools/offline_kit.py")))


def test_only_an_exact_text_encoder_has_the_real_revision(tmp_path):
    text = offline_kit.TEXT_CONFIG
    original_path = download_text_encoder(text) / "model.safetensors"

    def find_weights(revision):
        return try_to_load_from_cache(text.name, "model.safetensors", tmp_path / "hub", revision)

    offline_kit.pack_text_encoder(tmp_path, quantise=False)
    offline_kit.unpack_kit(tmp_path)
    assert filecmp.cmp(find_weights(text.revision), original_path, shallow=False)

    offline_kit.pack_text_encoder(tmp_path, quantise=True)
    offline_kit.unpack_kit(tmp_path)
    assert find_weights(text.revision) is None
    quantised_state = load_file(find_weights(offline_kit.QUANTISED_REVISION))
    for name, values in load_file(original_path).items():
        assert np.abs(quantised_state[name] - values).max() <= np.abs(values).max() / 60
