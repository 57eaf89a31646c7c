"""Checks the files that a command will write, before it does any work."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from vg3d_ros.errors import InputError


def check_output_paths(input_path: Path, output_paths: Mapping[str, Path | None]) -> None:
    """Refuses an output that is the input under any name, or is another output. Keys are the options' names."""
    input_paths = [input_path, *input_path.glob("*")]  # A bag is a directory of files.
    outputs = {option: path for option, path in output_paths.items() if path is not None}
    for option, path in outputs.items():
        if any(_is_same_file(path, source) for source in input_paths):
            raise InputError(f"{option} {path} would overwrite the input {input_path}; choose another name")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"{option} {path} must name a file in a directory that exists")
    for first, second in itertools.combinations(outputs, 2):
        if _is_same_file(outputs[first], outputs[second]):
            raise InputError(f"{first} and {second} would overwrite each other in {outputs[first]}; rename one")


def check_picture_path(option: str, path: Path | None) -> None:
    """Matplotlib raises ValueError for an unknown suffix, and appends its own to a name that has none."""
    if path is None:
        return
    from matplotlib.backend_bases import FigureCanvasBase

    if path.suffix.lower().removeprefix(".") not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{option} {path} must end in the suffix of an image format, such as .png, .jpg or .pdf")


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
