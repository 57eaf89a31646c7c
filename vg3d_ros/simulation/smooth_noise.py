"""Spatially correlated noise."""

import numpy as np

from vg3d_ros.simulation.random_generator import RandomGenerator

_SINUSOID_COUNT = 8


def sample_smooth_noise(rng: RandomGenerator, xyz: np.ndarray, wavelength: float) -> np.ndarray:
    """Evaluates three random fields of about unit variance at the (N, 3) points. Returns (N, 3)."""
    numpy_rng = rng.spawn_numpy_generator()
    wave_vectors = numpy_rng.normal(0, 4 / wavelength, (3, _SINUSOID_COUNT)).astype(np.float32)
    phases = numpy_rng.uniform(0, 7, _SINUSOID_COUNT).astype(np.float32)
    amplitudes = numpy_rng.normal(0, 0.5, (_SINUSOID_COUNT, 3)).astype(np.float32)
    return np.sin(xyz @ wave_vectors + phases) @ amplitudes
