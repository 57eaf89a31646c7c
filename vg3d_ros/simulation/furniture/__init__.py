"""Procedural shapes. Importing the package registers a builder for each foreground category."""

from vg3d_ros.simulation.furniture import (
    appliances,
    bathroom,
    doors_and_windows,
    fixtures,
    movable_objects,
    seating,
    storage,
    table_top_objects,
    tables,
)
from vg3d_ros.simulation.furniture.registry import BUILDERS

__all__ = [
    "BUILDERS",
    "appliances",
    "bathroom",
    "doors_and_windows",
    "fixtures",
    "movable_objects",
    "seating",
    "storage",
    "table_top_objects",
    "tables",
]
