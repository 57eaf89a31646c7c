"""Shuffled batches that depend only on their index, so that a resumed run reproduces them."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from torch.utils.data import Dataset

from vg3d_ros.errors import InputError

Item = TypeVar("Item")
Batch = TypeVar("Batch")


class EpochDataset(Dataset[Batch], Generic[Item, Batch]):
    """Its length is one epoch, and larger indices continue into later epochs. An incomplete last batch is dropped."""

    def __init__(self, items: Sequence[Item], batch_size: int) -> None:
        if len(items) < batch_size:
            raise InputError(f"the dataset has {len(items)} samples; lower `batch_size`, which is {batch_size}")
        self.items = items
        self.batch_size = batch_size

    def __len__(self) -> int:
        return len(self.items) // self.batch_size

    def __getitem__(self, batch_index: int) -> Batch:
        epoch, index_in_epoch = divmod(batch_index, len(self))
        start = index_in_epoch * self.batch_size
        item_indices = np.random.default_rng(epoch).permutation(len(self.items))[start : start + self.batch_size]
        items = [self.items[index] for index in item_indices]
        return self.build_batch(items, np.random.RandomState(batch_index), epoch)

    @abstractmethod
    def build_batch(self, items: list[Item], rng: np.random.RandomState, epoch: int) -> Batch: ...
