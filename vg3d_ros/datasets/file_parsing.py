"""Parses JSON and CSV files against a schema, with the path in every error."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from vg3d_ros.errors import InputError

T = TypeVar("T")


@contextmanager
def wrap_file_errors(path: Path) -> Iterator[None]:
    """Re-raises an error in the block as an InputError that names `path`."""
    if not path.is_file():
        raise InputError(f"{path} is missing")
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except ValidationError as error:
        first_error = error.errors()[0]
        raise InputError(f"cannot read {path}: at {list(first_error['loc'])}: {first_error['msg']}") from None
    except Exception as error:  # Third-party parsers share no exception type.
        raise InputError(f"cannot read {path}: {error}") from error


def read_json(path: Path, schema: type[T]) -> T:
    with wrap_file_errors(path):
        return TypeAdapter(schema).validate_json(path.read_text("utf-8-sig"))


def read_csv(path: Path, schema: type[list[T]], delimiter: str = ",") -> list[T]:
    with wrap_file_errors(path), path.open(encoding="utf-8-sig", newline="") as file:
        return TypeAdapter(schema).validate_python(list(csv.DictReader(file, delimiter=delimiter)))
