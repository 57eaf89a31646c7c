"""The frozen language model that turns a sentence into token features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn

from vg3d_ros.models.config import TextConfig
from vg3d_ros.models.hub import download_hub_file
from vg3d_ros.models.packed_linear import pack_linear_layers

ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_TOKEN_COUNT = 510


@dataclass(frozen=True)
class TokenFeatures:
    features: Tensor  # (B, T, C)
    padding_mask: Tensor  # (B, T), true after a sentence's end

    def __getitem__(self, sentence_indices: slice | Tensor) -> TokenFeatures:
        """Selects sentences, and trims the padding that none of them needs."""
        length = int((~self.padding_mask[sentence_indices]).sum(1).max())
        return TokenFeatures(self.features[sentence_indices, :length], self.padding_mask[sentence_indices, :length])

    def with_features(self, features: Tensor) -> TokenFeatures:
        return TokenFeatures(features, self.padding_mask)

    def compute_mean(self) -> Tensor:
        total = self.features.masked_fill(self.padding_mask[..., None], 0).sum(1)
        return total / (~self.padding_mask).sum(1, keepdim=True)


def download_text_encoder(config: TextConfig) -> Path:
    """Returns the encoder's directory."""
    paths = [download_hub_file(config.name, name, config.revision) for name in ENCODER_FILES]
    return paths[0].parent


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Hides the progress bar and the report on the unused pooler, and restores the host's settings afterwards."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    has_progress_bar = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_progress_bar:
            logging.enable_progress_bar()


class TextEncoder(nn.Module):
    def __init__(self, config: TextConfig) -> None:
        super().__init__()
        from transformers import AutoModel  # takes seconds, so it is imported only when needed

        directory = download_text_encoder(config)
        with silence_transformers():
            self.model = AutoModel.from_pretrained(directory, add_pooling_layer=False).eval().requires_grad_(False)
        self.layer_indices = config.layers
        self.feature_dim = self.model.config.hidden_size * len(config.layers)
        self.tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKEN_COUNT)
        self.mask_token = "<mask>" if self.tokenizer.token_to_id("<mask>") else "[MASK]"

    def optimize_for_inference(self) -> None:
        if self.model.device.type == "cpu":
            pack_linear_layers(self.model)

    def tokenize_sentences(self, sentences: Sequence[str]) -> list[Encoding]:
        return [self.tokenizer.encode(sentence) for sentence in sentences]

    @torch.no_grad()
    def forward(self, sentences: Sequence[Encoding]) -> TokenFeatures:
        device = self.model.device
        sequences = [torch.tensor(sentence.ids, device=device) for sentence in sentences]
        token_ids = nn.utils.rnn.pad_sequence(sequences, batch_first=True, padding_value=self.model.config.pad_token_id)
        lengths = token_ids.new_tensor([len(sequence) for sequence in sequences])
        padding_mask = torch.arange(token_ids.shape[1], device=device) >= lengths[:, None]
        output = self.model(token_ids, attention_mask=(~padding_mask).long(), output_hidden_states=True)
        features = torch.cat([output.hidden_states[index] for index in self.layer_indices], 2)
        return TokenFeatures(features.to(torch.promote_types(features.dtype, torch.float32)), padding_mask)
