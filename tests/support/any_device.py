"""Helpers that run the golden tests on a GPU if there is one, and otherwise on the CPU."""

import numpy as np
import pytest
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
cpu_only = pytest.mark.skipif(DEVICE != "cpu", reason="gradient accumulation on a GPU is not deterministic")


def convert_to_array(values):
    return values.detach().cpu().numpy() if isinstance(values, torch.Tensor) else values


def assert_allclose(actual, expected, **options):
    np.testing.assert_allclose(convert_to_array(actual), expected, **options)


def assert_array_equal(actual, expected):
    np.testing.assert_array_equal(convert_to_array(actual), expected)
