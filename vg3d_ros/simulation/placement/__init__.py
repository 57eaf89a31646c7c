"""Places furniture in a room. Importing the package registers the placement groups that layout.yaml names."""

from vg3d_ros.simulation.placement import bathroom, kitchen, living_areas, openings, work_areas
from vg3d_ros.simulation.placement.registry import PLACEMENT_GROUPS

__all__ = ["PLACEMENT_GROUPS", "bathroom", "kitchen", "living_areas", "openings", "work_areas"]
