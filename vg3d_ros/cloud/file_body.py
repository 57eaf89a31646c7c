"""Parsing and length checks that the file readers share."""

import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO

import numpy as np

from vg3d_ros.cloud.records import PACKED_COLOR_FIELDS, POSITION_FIELDS, RGB_FIELDS
from vg3d_ros.errors import InputError

MAX_HEADER_LINE_COUNT = 10_000
MAX_HEADER_LINE_BYTES = 65_536


def read_header_lines(file: BinaryIO) -> Iterator[list[str]]:
    """Yields the tokens of each non-blank line, and leaves `file` at the start of the next line."""
    for _ in range(MAX_HEADER_LINE_COUNT):
        if tokens := file.readline(MAX_HEADER_LINE_BYTES).decode("utf-8-sig", "replace").split():
            yield tokens


def read_body_lines(file: BinaryIO) -> Iterator[str]:
    """Returns the remaining non-blank lines."""
    return filter(str.strip, io.TextIOWrapper(file, "utf-8-sig", "replace"))


def parse_count(token: str) -> int:
    if not token.isdecimal():
        raise InputError(f"its header has {token!r} where a non-negative integer is expected")
    return int(token)


def parse_table(
    lines: Iterable[str], delimiter: str | None = None, column_indices: Sequence[int] | None = None
) -> np.ndarray:
    """Returns a float64 array with one row for each line."""
    lines = iter(lines)
    first_line = next(lines, None)
    if first_line is None:
        return np.zeros((0, 0))
    try:
        lines = itertools.chain([first_line], lines)
        return np.loadtxt(lines, delimiter=delimiter, usecols=column_indices, ndmin=2, quotechar='"')
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0]
        raise InputError(f"a data row is malformed or truncated: {cause}") from error


def parse_numbers(text: str) -> np.ndarray:
    """Returns the whitespace-separated numbers in `text` as a flat float64 array."""
    return parse_table(filter(None, [" ".join(text.splitlines()).strip()])).ravel()


def check_row_count(row_count: int, declared_count: int) -> None:
    if row_count < declared_count:
        raise InputError(
            f"it is truncated: its header declares {declared_count:,} rows, and it holds {row_count:,}; "
            "copy or export it again"
        )


def check_no_extra_lines(lines: Iterator[str]) -> None:
    if any(line.strip("\0 \t\n") and not line.startswith("#") for line in lines):
        raise InputError("it holds more rows than its header declares; correct the counts in the header")


def check_no_extra_bytes(remainder: np.ndarray) -> None:
    """Accepts whitespace, and the zeros with which PCL pads a file."""
    if remainder.tobytes().strip(b"\0 \t\r\n"):
        raise InputError(
            f"it holds {len(remainder):,} more bytes than its header declares; correct the header or export it again"
        )


def cast_text_column(name: str, values: np.ndarray, declared_type: np.dtype) -> np.ndarray:
    """Casts parsed float64 `values` to `declared_type`, unless that would discard digits that the text holds."""
    if name.lower() in POSITION_FIELDS:
        return values
    if name.lower() in PACKED_COLOR_FIELDS and declared_type.itemsize == 4 and np.array_equal(values, values.round()):
        return values.astype(np.int64).astype(np.uint32)  # PCL writes a packed colour as an integer under TYPE F.
    with np.errstate(invalid="ignore", over="ignore"):
        cast_values = values.astype(declared_type)
    return cast_values if declared_type.kind == "f" or np.array_equal(cast_values, values) else values


def split_into_columns(xyz: np.ndarray, rgb: np.ndarray | None) -> dict[str, np.ndarray]:
    columns = dict(zip(POSITION_FIELDS, xyz.T, strict=True))
    if rgb is not None:
        columns |= dict(zip(RGB_FIELDS, rgb.T, strict=True))
    return columns


def build_records(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Returns a structured array of the equally long `columns`, with X, Y and Z renamed to lower case."""
    columns = {
        name.lower() if name in ("X", "Y", "Z") and name.lower() not in columns else name: values
        for name, values in columns.items()
    }
    dtype = [(name, values.dtype.newbyteorder("="), values.shape[1:]) for name, values in columns.items()]
    records = np.empty(len(next(iter(columns.values()), ())), dtype)
    for name, values in columns.items():
        records[name] = values
    return records
