"""The option values that the Python API, the CLI and the node share."""

from typing import Literal

Mode = Literal["box", "mask"]
MODES: tuple[Mode, ...] = ("box", "mask")
Up = Literal["z", "y", "-y", "x", "-x", "-z", "optical"]  # the axis of a cloud that points up
Units = Literal["m", "cm", "mm", "in", "ft"]
DataName = Literal["scanrefer", "nr3d", "sr3d", "site", "simulated"]
DEFAULT_MIN_CONFIDENCE = 0.6  # of a `found` answer; see the model card
