"""The YAML file of user-given names."""

import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, FiniteFloat, ValidationError, field_validator, model_validator

from vg3d_ros.errors import InputError
from vg3d_ros.language.names import normalize_name
from vg3d_ros.schema import StrictModel

FORMAT_VERSION = 1
MAX_NAME_LENGTH = 100  # characters

Length = Annotated[FiniteFloat, Field(ge=0)]
Fraction = Annotated[FiniteFloat, Field(ge=0, le=1)]
Position = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


def validate_name(name: str) -> str:
    """Returns the normalised name."""
    if not isinstance(name, str):
        raise InputError(f"the name must be text, not {type(name).__name__}")
    text = normalize_name(name)
    if len(text) > MAX_NAME_LENGTH:
        raise InputError(f"the name has {len(text):,} characters and the limit is {MAX_NAME_LENGTH}")
    if not re.search(r"[^\W_]", text) or any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(f'the name must have a word other than "the", and no control character, not {name!r}')
    return text


class StoredObject(StrictModel):
    label: str
    center: Position  # metres, in the cloud's frame
    size: tuple[Length, Length, Length]  # length, width and height
    color: tuple[Fraction, Fraction, Fraction] | None = None


class StoredRegion(StrictModel):
    center: Position
    radius: Annotated[FiniteFloat, Field(gt=0)]


class NameRecord(StrictModel):
    name: str
    object: StoredObject | None = None
    region: StoredRegion | None = None
    neighbors: tuple[StoredObject, ...] = ()

    _validate_name = field_validator("name")(validate_name)

    @model_validator(mode="after")
    def _check_target(self) -> "NameRecord":
        if (self.object is None) == (self.region is None):
            raise ValueError(f'"{self.name}" must have exactly one of the keys object and region')
        return self

    @property
    def center(self) -> Position:
        target = self.object or self.region
        assert target is not None
        return target.center


class _NamesDocument(StrictModel):
    format_version: int
    names: tuple[NameRecord, ...]


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text, so names such as 007, no and 1:30 are unchanged. Refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise ValueError(f"the key {key.value} occurs twice, in line {key.start_mark.line + 1}")
        return mapping


def read_names_file(path: Path) -> dict[str, NameRecord]:
    """Returns the records by name. A file that is missing or empty has none."""
    try:
        content = yaml.load(path.read_bytes(), _TextLoader)
        return {} if content is None else _parse_document(content)
    except FileNotFoundError:
        return {}
    except (OSError, yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"cannot read the names file {path}: {_describe_error(error)}; correct the file or move it away"
        ) from error


def write_names_file(path: Path, records: Iterable[NameRecord]) -> None:
    """Replaces the file atomically. If writing fails, the existing file is unchanged."""
    document = _NamesDocument(format_version=FORMAT_VERSION, names=tuple(records))
    content = document.model_dump(mode="json", exclude_none=True)
    temporary_path = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("x", encoding="utf-8") as file:
                if path.exists():
                    shutil.copymode(path, temporary_path)
                yaml.safe_dump(content, file, sort_keys=False, default_flow_style=None, allow_unicode=True)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the names file {path}: {error.strerror or error}") from error


def _parse_document(content: object) -> dict[str, NameRecord]:
    if not isinstance(content, dict):
        raise ValueError("it must be a mapping with the keys format_version and names")
    if content.get("format_version") != str(FORMAT_VERSION):
        raise ValueError(f"format_version must be {FORMAT_VERSION}, not {content.get('format_version', 'missing')}")
    records = {}
    for record in _NamesDocument.model_validate({**content, "names": content.get("names") or ()}).names:
        if record.name in records:
            raise ValueError(f'the name "{record.name}" occurs twice')
        records[record.name] = record
    return records


def _describe_error(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    detail = error.errors()[0]
    return f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}"
