"""Selects a dataset by name, and loads one of its splits."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from vg3d_ros.datasets.annotations import read_referit3d, read_scanrefer
from vg3d_ros.datasets.labelled_dataset import LabelledDataset
from vg3d_ros.datasets.scannet import ScanNet
from vg3d_ros.datasets.site import read_site
from vg3d_ros.errors import InputError
from vg3d_ros.options import DataName
from vg3d_ros.schema import StrictModel

Split = Literal["train", "val", "test"]
DEFAULT_SIMULATED_SCAN_COUNT = 100


class DatasetConfig(StrictModel):
    name: DataName
    root: Path = Path("data")
    scan_count: int | None = None  # keeps only the first scans

    def load_split(self, split: Split, with_viewpoints: bool = False) -> LabelledDataset:
        """With `with_viewpoints`, descriptions have a viewpoint if the dataset provides one."""
        is_training = split == "train"
        if self.name == "simulated":
            from vg3d_ros.datasets.simulated import build_simulated_dataset  # needs the optional ray caster

            scan_count = self.scan_count or DEFAULT_SIMULATED_SCAN_COUNT
            return build_simulated_dataset(scan_count, is_training, with_viewpoints)

        dataset = read_site(self.root) if self.name == "site" else self._read_scannet_split(split, with_viewpoints)
        scan_names = list(dataset.scan_names if is_training else dataset.descriptions_by_scan)[: self.scan_count]
        selected_names = set(scan_names)
        descriptions = [description for description in dataset.descriptions if description.scan_name in selected_names]
        if not descriptions and not (is_training and self.name == "site"):
            raise InputError(f"{self.root} has no {self.name} sentence about a scan of the {split} split")
        dataset = replace(dataset, scan_names=scan_names, descriptions=descriptions)
        dataset.validate_scans(require_labels=split != "test")
        return dataset

    def _read_scannet_split(self, split: Split, with_viewpoints: bool) -> LabelledDataset:
        scannet = ScanNet(self.root)
        scan_names = scannet.read_split(split)
        if self.name == "scanrefer":
            descriptions = read_scanrefer(self.root / "scanrefer", split, set(scan_names), with_viewpoints)
        else:
            descriptions = read_referit3d(self.root / f"referit3d/{self.name}.csv", set(scan_names), split == "train")
        return LabelledDataset(scan_names, scannet.load_scan, descriptions)
