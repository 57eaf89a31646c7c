"""Records what a run's checkpoints were made from, so that a different run cannot resume them."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vg3d_ros.datasets.labelled_dataset import LabelledDataset
from vg3d_ros.errors import InputError
from vg3d_ros.models.checkpoint import STAGES, Stage
from vg3d_ros.schema import StrictModel

MANIFEST_NAME = "manifest.yaml"
# Directories may move between machines, so their content is compared instead. A schedule may be extended.
_MUTABLE_KEYS = {"custom_data_directory", "asset_directory", "data.root"} | {
    f"{stage}.{key}" for stage in STAGES for key in ("steps", "epochs", "checkpoint_interval")
}
_CHUNK_BYTES = 1 << 24


class RunManifest(StrictModel):
    recipe: dict[str, Any]  # by dotted key
    start_digest: str | None
    data_digest: str | None


def build_run_manifest(recipe: StrictModel, start: Path | None, data_digest: str | None) -> RunManifest:
    start_digest = None if start is None else hash_files(start / f"{stage}.safetensors" for stage in STAGES)
    settings = dict(_flatten_settings(recipe.model_dump(mode="json")))
    return RunManifest(recipe=settings, start_digest=start_digest, data_digest=data_digest)


def find_checkpoints(stage_directory: Path) -> dict[int, Path]:
    """Returns the checkpoint directories by their number of completed steps."""
    return {int(path.name.removeprefix("step-")): path for path in stage_directory.glob("step-*")}


def find_started_stages(output_directory: Path) -> set[Stage]:
    return {stage for stage in STAGES if find_checkpoints(output_directory / stage)}


def check_run_manifest(output_directory: Path, manifest: RunManifest) -> RunManifest:
    """Refuses an `output_directory` that holds a different run. Returns the manifest to store in it."""
    started_stages = find_started_stages(output_directory)
    if not started_stages and not any(output_directory.glob("weights/*.safetensors")):
        return manifest
    remedy = f"choose another --out and pass --start {output_directory / 'weights'} to continue from its weights"
    if not (output_directory / MANIFEST_NAME).exists():  # Format 1 checkpoints also have other tensor names.
        raise InputError(
            f"{output_directory} holds a run without {MANIFEST_NAME}, such as one from an earlier version, "
            f"which cannot be resumed; {remedy}"
        )
    stored = RunManifest.read_yaml(output_directory / MANIFEST_NAME)
    if manifest.start_digest not in (None, stored.start_digest):
        raise InputError(
            f"{output_directory} holds a run that is not recorded as starting from the --start weights; "
            "choose another --out, or omit --start to resume that run"
        )
    ignored_prefixes = tuple(f"{stage}." for stage in STAGES if stage not in started_stages)
    changes = [
        f"{key} was {stored.recipe.get(key)!r} and is now {manifest.recipe.get(key)!r}"
        for key in sorted((stored.recipe.keys() | manifest.recipe.keys()) - _MUTABLE_KEYS)
        if stored.recipe.get(key) != manifest.recipe.get(key) and not key.startswith(ignored_prefixes)
    ]
    if stored.data_digest != manifest.data_digest:
        changes.append("the training data differs")
    if changes and started_stages:
        raise InputError(
            f"{output_directory} holds a run of another recipe: {'; '.join(changes)}. Restore the recipe, or {remedy}"
        )
    return manifest.model_copy(update={"start_digest": stored.start_digest})


def hash_files(paths: Iterable[Path]) -> str:
    """Hashes the names and contents of those `paths` that are files."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(path.name.encode(errors="replace"))
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()


def hash_dataset(dataset: LabelledDataset) -> str:
    """Hashes the scan names, the descriptions, and the content of the editable files."""
    descriptions = [(entry.scan_name, entry.target_id, entry.text) for entry in dataset.descriptions]
    content = (list(dataset.scan_names), descriptions, hash_files(dataset.editable_files))
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _flatten_settings(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten_settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
