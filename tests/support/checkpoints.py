"""Fixtures: the golden values, and checkpoints in the authors' layout with the weights that produced them."""

import argparse
import gzip
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

GOLDENS = Path(__file__).parents[1] / "goldens"


@pytest.fixture(scope="session")
def golden():
    return lambda name: np.load(GOLDENS / f"{name}.npz")


def create_seeded_state(paper):
    state = {}
    for entry in json.loads(gzip.decompress((GOLDENS / f"{paper}_tensors.json.gz").read_bytes())):
        name = entry["name"]
        if entry["source"] == "seeded":
            rng = np.random.RandomState(zlib.crc32(name.encode()))
            value = rng.standard_normal(entry["shape"]) * entry["scale"] + entry["offset"]
        elif entry["source"] == "values":
            value = np.reshape(entry["values"], entry["shape"])
        else:
            value = np.load(GOLDENS / f"{paper}_calibrated.npz")[name]
        state[name] = torch.as_tensor(value, dtype=torch.float32)
    return state


@pytest.fixture(scope="session")
def ess3d_checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("ess3d") / "ess3d.pth"
    state = {f"module.{name}": tensor for name, tensor in create_seeded_state("ess3d").items()}
    torch.save({"config": argparse.Namespace(), "model": state, "epoch": "last"}, path)
    return path


@pytest.fixture(scope="session")
def concretenet_checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("concretenet") / "concretenet.pth"
    torch.save({"model": create_seeded_state("concretenet")}, path)
    return path
