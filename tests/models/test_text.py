import json
from functools import partial

import pytest
import torch
import transformers
from checkpoints import GOLDENS

from vg3d_ros.models import packed_linear
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.models.text import TextEncoder
from vg3d_ros.models.text_normalization import normalize_dataset_text, normalize_query


@pytest.fixture
def text_encoder():
    return TextEncoder(read_model_config(BUNDLED_WEIGHTS).text)


@pytest.mark.parametrize("example", json.loads((GOLDENS / "ess3d_sentences.json").read_text()))
def test_dataset_text_is_normalized_as_the_authors_do(example):
    assert normalize_dataset_text(example["raw"], example["dataset"]) == example["cleaned"]


@pytest.mark.parametrize(
    ("normalization", "expected"),
    [
        ("scanrefer", "it is the red chair , by the 2 - door cabinet ."),
        ("sr3d", "it is the red chair , by the 2 - door cabinet"),
        ("raw", "It's the RED chair, by the 2-door cabinet!"),
    ],
)
def test_query_is_normalized_to_the_dataset_form(normalization, expected):
    assert normalize_query("It's the RED chair, by the 2-door cabinet!", normalization) == expected


@pytest.mark.parametrize("has_private_operator", [True, False])
def test_inference_optimization_keeps_the_features(text_encoder, has_private_operator, monkeypatch, request):
    def raise_missing_operator(*_):
        raise AttributeError("_reorder_linear_weight")

    if not has_private_operator:
        monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", raise_missing_operator)
    packed_linear.is_packing_supported.cache_clear()
    request.addfinalizer(packed_linear.is_packing_supported.cache_clear)
    sentences = text_encoder.tokenize_sentences(["the chair by the window"])
    expected = text_encoder(sentences).features
    text_encoder.optimize_for_inference()
    torch.testing.assert_close(text_encoder(sentences).features, expected, atol=1e-4, rtol=0)
    is_packed = any(isinstance(module, packed_linear.PackedLinear) for module in text_encoder.modules())
    assert is_packed == (has_private_operator and torch.backends.cpu.get_cpu_capability().startswith("AVX"))


def test_loading_keeps_the_logging_settings_of_transformers(request):
    logging = transformers.utils.logging
    request.addfinalizer(partial(logging.set_verbosity, logging.get_verbosity()))
    logging.set_verbosity_info()
    logging.enable_progress_bar()
    request.getfixturevalue("text_encoder")
    assert (logging.get_verbosity(), logging.is_progress_bar_enabled()) == (logging.INFO, True)
