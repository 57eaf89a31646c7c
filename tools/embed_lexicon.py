#!/usr/bin/env python3
"""Writes the text embeddings of vg3d_ros/camera/lexicon.yaml and of the class names. It takes a few minutes."""

import numpy as np
import torch
from safetensors.numpy import save_file
from tqdm import tqdm

from vg3d_ros.camera.encoder import load_encoder
from vg3d_ros.camera.lexicon import ATTRIBUTES, EMBEDDINGS_PATH, NOUNS, compute_attribute_offset


def main() -> None:
    embed_phrase = load_encoder(torch.device("cpu")).embed_phrase
    tensors = {f"noun/{noun.text}": embed_phrase(noun.text) for noun in tqdm(NOUNS, disable=None)}
    for attribute in tqdm(ATTRIBUTES, disable=None):
        tensors[f"attribute/{attribute.text}"] = compute_attribute_offset(attribute, embed_phrase)
    save_file({name: tensor.astype(np.float16) for name, tensor in tensors.items()}, EMBEDDINGS_PATH)


if __name__ == "__main__":
    main()
