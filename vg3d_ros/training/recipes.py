"""Reads a YAML recipe. A file with `extends` gives only the keys that differ from that base recipe."""

from pathlib import Path
from typing import Any

import yaml

from vg3d_ros.datasets.file_parsing import wrap_file_errors
from vg3d_ros.errors import InputError
from vg3d_ros.migration import migrate_recipe
from vg3d_ros.training.bundled.recipe import BundledTrainingConfig
from vg3d_ros.training.concretenet.recipe import ConcreteNetTrainingConfig
from vg3d_ros.training.ess3d.recipe import Ess3dTrainingConfig

TrainingConfig = BundledTrainingConfig | Ess3dTrainingConfig | ConcreteNetTrainingConfig
CONFIG_CLASSES: dict[str, type[TrainingConfig]] = {
    "bundled": BundledTrainingConfig,
    "ess3d": Ess3dTrainingConfig,
    "concretenet": ConcreteNetTrainingConfig,
}


def read_recipe(path: Path, data_directory: Path | None = None) -> TrainingConfig:
    """`data_directory` overrides the recipe's dataset root, or the bundled recipe's custom data."""
    content = _read_with_bases(path.resolve(), ())
    with wrap_file_errors(path):
        family = _get_family(content)
        if data_directory and family == "bundled":
            content["custom_data_directory"] = data_directory
        elif data_directory:
            content = _merge_overrides(content, {"data": {"root": data_directory}})
        return CONFIG_CLASSES[family].model_validate(content)


def _read_with_bases(path: Path, child_paths: tuple[Path, ...]) -> dict[str, Any]:
    """Migrates each file before merging, so that a recipe may extend one of another format version."""
    with wrap_file_errors(path):
        if path in child_paths:
            raise InputError("it extends itself")
        content = dict(yaml.safe_load(path.read_bytes()))
        base_path = (path.parent / content.pop("extends")).resolve() if "extends" in content else None
    base = _read_with_bases(base_path, (*child_paths, path)) if base_path else {}
    with wrap_file_errors(path):
        format_version = content.pop("format_version", 1)
        if format_version == 1:
            content = migrate_recipe(content, _get_family(base | content))
        elif format_version != 2:
            raise InputError(f"format_version must be 1 or 2, not {format_version!r}")
    return _merge_overrides(base, content)


def _get_family(content: dict[str, Any]) -> str:
    family = content.get("recipe", "bundled")
    if family not in CONFIG_CLASSES:
        raise InputError(f"recipe must be one of {', '.join(CONFIG_CLASSES)}")
    return family


def _merge_overrides(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides
    return base | {key: _merge_overrides(base.get(key), value) for key, value in overrides.items()}
