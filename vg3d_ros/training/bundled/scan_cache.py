"""Simulates a run's training scans once, and refuses cached scans that are stale."""

import time
from dataclasses import dataclass
from pathlib import Path

from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from vg3d_ros import simulation
from vg3d_ros.errors import InputError
from vg3d_ros.schema import StrictModel
from vg3d_ros.simulation.mesh_assets import MeshAsset, load_mesh_assets
from vg3d_ros.simulation.scan_generation import simulate_scan
from vg3d_ros.training.manifest import MANIFEST_NAME, hash_files
from vg3d_ros.training.run import TimeLimitReached, TrainingRun
from vg3d_ros.vocabulary.categories import VOCABULARY_PATH


class ScanManifest(StrictModel):
    simulator_digest: str
    asset_digest: str | None


def prepare_simulated_scans(run: TrainingRun, scan_count: int, asset_directory: Path | None) -> list[Path]:
    """Returns the paths of the scans with seeds below `scan_count`. The processes share the missing ones."""
    scan_directory = run.output_directory / "scans"
    run.write_manifest(_check_scan_manifest(scan_directory, asset_directory), scan_directory)
    state = run.process_state
    paths = [scan_directory / f"{seed}.npz" for seed in range(scan_count)]
    if missing_paths := [path for path in paths[state.process_index :: state.num_processes] if not path.exists()]:
        assets = load_mesh_assets(asset_directory) if asset_directory else {}
        jobs = _SimulationJobs(missing_paths, assets, run.deadline)
        loader = DataLoader(jobs, batch_size=None, num_workers=run.worker_count)
        for _ in tqdm(loader, "scans", mininterval=2, disable=not state.is_main_process):
            pass
    state.wait_for_everyone()
    if not all(path.exists() for path in paths):
        raise TimeLimitReached
    return paths


@dataclass
class _SimulationJobs(Dataset[int]):
    """Getting an item writes its scan, so that data loader workers simulate in parallel."""

    paths: list[Path]
    assets: dict[str, list[MeshAsset]]
    deadline: float

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> int:
        if time.monotonic() < self.deadline:
            simulate_scan(int(self.paths[index].stem), self.assets).save(self.paths[index])
        return index


def _check_scan_manifest(scan_directory: Path, asset_directory: Path | None) -> ScanManifest:
    """Refuses cached scans from another simulator or other assets. Returns the manifest to store beside them."""
    package_directory = Path(simulation.__file__).parent
    source_paths = [
        path
        for path in package_directory.rglob("*")
        if path.suffix in (".py", ".yaml") and package_directory / "language" not in path.parents
    ]
    asset_digest = None
    if asset_directory:
        asset_digest = hash_files([*asset_directory.glob("*.sh3f"), *asset_directory.glob("furniture*.npz")])
    manifest = ScanManifest(simulator_digest=hash_files([*source_paths, VOCABULARY_PATH]), asset_digest=asset_digest)
    path = scan_directory / MANIFEST_NAME
    if any(scan_directory.glob("*.npz")) and not (path.exists() and ScanManifest.read_yaml(path) == manifest):
        raise InputError(
            f"the scans in {scan_directory} are stale: the simulator or the mesh assets have changed since they "
            "were made. Delete that directory to simulate them again, or choose another --out"
        )
    return manifest
