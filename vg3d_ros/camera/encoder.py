"""The frozen SigLIP 2 model, which embeds images and phrases in one space."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from vg3d_ros.models.hub import download_hub_file
from vg3d_ros.models.packed_linear import pack_linear_layers
from vg3d_ros.models.text import ENCODER_FILES, silence_transformers

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
IMAGE_SIZE = 224  # pixels
TOKEN_COUNT = 64  # the model pools its last position, so every text is padded to the length that it was trained on
PROMPT_TEMPLATE = "a photo of the {}."
PHRASE_CACHE_SIZE = 1024


def download_image_model() -> Path:
    """Returns the model's directory."""
    paths = [download_hub_file(REPOSITORY, name, REVISION) for name in ENCODER_FILES]
    return paths[0].parent


def select_dtype(device: torch.device) -> torch.dtype:
    """A processor without bfloat16 instructions emulates them, several times slower than float32."""
    cpu_info = Path("/proc/cpuinfo")
    flags = cpu_info.read_text().split() if device.type == "cpu" and cpu_info.exists() else []
    return torch.bfloat16 if "avx512_bf16" in flags or "amx_bf16" in flags else torch.float32


class ImageTextEncoder:
    """All embeddings are float32 and of unit length."""

    def __init__(self, device: torch.device) -> None:
        from transformers import SiglipModel  # takes seconds, so it is imported only when needed

        directory = download_image_model()
        with silence_transformers():
            model = SiglipModel.from_pretrained(directory).eval().requires_grad_(False)
        self.logit_scale = float(model.logit_scale.exp())
        self._device = device
        self._dtype = select_dtype(device)
        self._model = model.to(device, self._dtype)
        if device.type == "cpu" and self._dtype == torch.float32:
            pack_linear_layers(model.text_model.encoder)
        self._tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self._tokenizer.enable_truncation(TOKEN_COUNT)
        self._tokenizer.enable_padding(length=TOKEN_COUNT)
        self.embed_phrase = lru_cache(PHRASE_CACHE_SIZE)(self._embed_phrase)

    @torch.inference_mode()
    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """Takes a batch of (IMAGE_SIZE, IMAGE_SIZE, 3) RGB byte images, and returns (N, D)."""
        pixels = torch.from_numpy(np.stack(images)).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1
        return _normalize_embeddings(self._model.vision_model(pixel_values=pixels.to(self._dtype)).pooler_output)

    @torch.inference_mode()
    def _embed_phrase(self, phrase: str) -> np.ndarray:
        """Takes a noun phrase without its article, and returns (D,)."""
        token_ids = self._tokenizer.encode(PROMPT_TEMPLATE.format(phrase.lower())).ids
        output = self._model.text_model(input_ids=torch.tensor([token_ids], device=self._device))
        return _normalize_embeddings(output.pooler_output)[0]


@cache
def load_encoder(device: torch.device) -> ImageTextEncoder:
    """One copy serves every Grounder of the process."""
    return ImageTextEncoder(device)


def _normalize_embeddings(embeddings: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(embeddings.float(), dim=1).cpu().numpy()
