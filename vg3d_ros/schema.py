"""The base class of everything that is stored as YAML."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict

from vg3d_ros.errors import InputError

Self = TypeVar("Self", bound="StrictModel")


class StrictModel(BaseModel):
    """Immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def read_yaml(cls: type[Self], path: Path) -> Self:
        content = read_yaml(path)
        try:
            return cls.model_validate(content)
        except ValueError as error:
            raise InputError(f"cannot read {path}: {error}") from error

    def write_yaml(self, path: Path) -> None:
        """Replaces the file atomically."""
        partial_path = path.with_suffix(".partial")
        partial_path.write_text(yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, default_flow_style=None))
        partial_path.replace(path)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
