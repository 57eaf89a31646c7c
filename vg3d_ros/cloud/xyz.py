"""Delimited text with one point in each row: XYZ, CSV, PTS and the like."""

import csv
import itertools
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from vg3d_ros.cloud import file_body
from vg3d_ros.cloud.points import check_point_count
from vg3d_ros.cloud.records import PACKED_COLOR_FIELDS, POSITION_FIELDS, RGB_FIELDS
from vg3d_ros.errors import InputError

PREVIEW_LINE_COUNT = 1000
_CHUNK_BYTES = 1 << 24
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_DELIMITERS = (";", "\t", None, ",")  # None is any whitespace. A comma is last, since it may be a decimal separator.
# A full stop among decimal commas may separate thousands, so it is made unparsable.
_DECIMAL_COMMA_TRANSLATION = str.maketrans(",.", ".?")
_UNIT_LENGTH_TOLERANCE = 0.02


def read_xyz(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        check_point_count(sum(chunk.count(b"\n") for chunk in iter(partial(file.read, _CHUNK_BYTES), b"")) - 1)
        file.seek(0)
        lines: Iterator[str] = (line for line in file_body.read_body_lines(file) if line.strip(',;" \t\n'))
        preview = list(itertools.islice(lines, PREVIEW_LINE_COUNT))
        first_index, delimiter = _find_first_row(preview)
        cells = _split_cells(preview[first_index], delimiter)
        names = _find_column_names(preview[:first_index], delimiter, len(cells))
        numeric_indices = [
            index
            for index, cell in enumerate(cells)
            if _NUMBER.fullmatch(cell) or (names and names[index] in POSITION_FIELDS)
        ]
        rows = preview[first_index:]
        lines = (line for line in itertools.chain(rows, lines) if not _is_comment(line))
        if delimiter != "," and any("," in cell and _NUMBER.fullmatch(cell) for cell in _list_cells(rows, delimiter)):
            lines = (line.translate(_DECIMAL_COMMA_TRANSLATION) for line in lines)
        table = file_body.parse_table(lines, delimiter, None if len(numeric_indices) == len(cells) else numeric_indices)
    if names is None:
        _check_declared_count(preview[:first_index], len(table))
        names = _infer_column_names(table, path.suffix.lower())
    else:
        names = [names[index] for index in numeric_indices]
    return file_body.build_records(
        {
            name: file_body.cast_text_column(name, values, np.dtype("f4" if name in PACKED_COLOR_FIELDS else "f8"))
            for name, values in zip(names, table.T, strict=True)
        }
    )


def _is_comment(line: str) -> bool:
    """Raises InputError for a row that starts with a spreadsheet error such as #N/A, which looks like a comment."""
    if not line.startswith(("#", "//")):
        return False
    if _SPREADSHEET_ERROR.match(line):
        raise InputError(f"its row {line.strip()!r} is malformed; correct or delete it")
    return True


def _split_cells(line: str, delimiter: str | None) -> list[str]:
    cells = line.split() if delimiter is None else next(csv.reader([line.replace("\0", "?")], delimiter=delimiter))
    return [cell.strip().strip('"') for cell in cells]


def _list_cells(lines: list[str], delimiter: str | None) -> list[str]:
    return [cell for line in lines for cell in _split_cells(line, delimiter)]


def _find_first_row(lines: list[str]) -> tuple[int, str | None]:
    """Returns the index of the first line that has three numbers and is mostly numbers, and its delimiter."""
    for index, line in enumerate(lines):
        if _is_comment(line) or len(line) > file_body.MAX_HEADER_LINE_BYTES:
            continue
        for delimiter in _DELIMITERS:
            cells = list(filter(None, _split_cells(line, delimiter)))
            number_count = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
            has_other_delimiter = delimiter is None and any(cell.endswith(",") or cell == "," for cell in cells)
            if number_count >= max(3, len(cells) / 2) and not has_other_delimiter:
                return index, delimiter
    raise InputError("it has no row of x, y and z; save it as UTF-8 text with spaces, tabs, commas or semicolons")


def _find_column_names(lines: list[str], delimiter: str | None, column_count: int) -> list[str] | None:
    """Returns the lower-case names in the last line that names x, y and z, without units such as "(m)"."""
    for line in reversed(lines):
        cells = _split_cells(line, delimiter)
        if len(cells) == column_count and any(map(_NUMBER.fullmatch, cells)) and not _is_comment(line):
            raise InputError(f"its row {line.strip()!r} is malformed; correct or delete it")
        line = re.sub(r"\s*[(\[]\w*[)\]]", "", line.lower().lstrip("#/ "))
        line = re.sub(r"\b(?:points?|pos|position|coord)[._ ]?([xyz])\b", r"\1", line)
        for header_delimiter in (delimiter, *_DELIMITERS):
            names = _split_cells(line, header_delimiter)
            names = [{"easting": "x", "northing": "y", "elevation": "z"}.get(name, name) for name in names]
            if {"x", "y", "z"} <= set(names) and len(names) <= column_count:
                names += [""] * (column_count - len(names))
                return [name or f"column_{index}" for index, name in enumerate(names)]
    if lines and not _is_comment(lines[-1]) and len(_split_cells(lines[-1], delimiter)) == column_count:
        raise InputError(f"its line {lines[-1].strip()!r} is neither a point nor a header; name the columns x, y and z")
    return None


def _check_declared_count(preamble: list[str], row_count: int) -> None:
    """A PTS file starts with its point count."""
    if preamble and preamble[-1].strip().isdecimal():
        file_body.check_row_count(row_count, int(preamble[-1]))


def _infer_column_names(table: np.ndarray, suffix: str) -> list[str]:
    """The first three columns are the position, and three adjacent others may be the colour."""
    names = ["x", "y", "z", *(f"column_{index}" for index in range(3, table.shape[1]))]
    sample = table[:: len(table) // PREVIEW_LINE_COUNT + 1]
    starts = [start for start in range(3, len(names) - 2) if _is_color(sample[:, start : start + 3])]
    if suffix == ".pts" and 4 in starts:  # x y z intensity r g b
        starts = [4]
    # A constant column beside the colour is alpha or an unset intensity, and a column on another scale is no channel.
    for is_channel_set in (
        lambda values: np.ptp(values, axis=0).all(),
        lambda values: len(set(np.digitize(values.max(0), (1, 255), right=True))) == 1,
    ):
        starts = [start for start in starts if is_channel_set(sample[:, start : start + 3])] or starts
    if len(starts) > 1:
        raise InputError(
            f"its colour could start at column {starts[0] + 1} or {starts[1] + 1}; "
            'add a first line that names the columns, such as "x y z intensity r g b"'
        )
    for start in starts:
        names[start : start + 3] = RGB_FIELDS
    return names


def _is_color(values: np.ndarray) -> bool:
    """True for (N, 3) integers of up to 16 bits, or fractions up to 1 that are not unit normals."""
    if not (values >= 0).all():
        return False
    if values.max() > 1:
        return bool(values.max() < 1 << 16 and np.array_equal(values, values.round()))
    lengths = np.linalg.norm(values, axis=1)
    return not ((np.abs(lengths - 1) < _UNIT_LENGTH_TOLERANCE) | (lengths == 0)).all()
