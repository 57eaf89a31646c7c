"""The builders: for each category, a function from a `RandomGenerator` and optional keywords to a new `Shape`."""

from collections.abc import Callable
from typing import TypeVar

from vg3d_ros.simulation.shape import Shape

_Builder = TypeVar("_Builder", bound=Callable[..., Shape])

BUILDERS: dict[str, Callable[..., Shape]] = {}


def register_builder(category: str) -> Callable[[_Builder], _Builder]:
    def register_function(builder: _Builder) -> _Builder:
        BUILDERS[category] = builder
        return builder

    return register_function
