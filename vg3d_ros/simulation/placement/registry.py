"""The placement groups: functions that each add one arrangement of objects to a room."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from vg3d_ros.simulation.room import Room

_Function = TypeVar("_Function", bound=Callable[..., None])

PLACEMENT_GROUPS: dict[str, Callable[[Room], None]] = {}


def register_group(name: str, **options: Any) -> Callable[[_Function], _Function]:
    """Makes `name` in layout.yaml call the decorated function with the room and `options`."""

    def register_function(function: _Function) -> _Function:
        PLACEMENT_GROUPS[name] = partial(function, **options)
        return function

    return register_function
