"""The simulator's seeded source of randomness.

A seed determines a scan or a query only through the order of the draws, so reordering two draws changes the data.
"""

import random
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class RandomGenerator(random.Random):
    def bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def weighted_choice(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def spawn_numpy_generator(self) -> np.random.Generator:
        """Returns a generator for arrays, seeded by one draw from this one."""
        return np.random.default_rng(self.getrandbits(63))
