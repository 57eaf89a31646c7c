"""Tell a robot "the chair by the window", and get that object's 3D box and points."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from vg3d_ros.result import (
    ApproachPose,
    Box,
    Candidate,
    Constraint,
    ConstraintState,
    Intent,
    Region,
    Result,
    Status,
    Viewpoint,
)

if TYPE_CHECKING:
    from vg3d_ros.camera.frame import CameraFrame
    from vg3d_ros.grounder import Grounder, Scene

__path__ = pkgutil.extend_path(__path__, __name__)  # in a checkout, colcon puts msg, srv and action elsewhere
__all__ = [
    "ApproachPose", "Box", "CameraFrame", "Candidate", "Constraint", "ConstraintState", "Grounder", "Intent", "Region",
    "Result", "Scene", "Status", "Viewpoint",
]  # fmt: skip
_LAZY_MODULES = {"CameraFrame": "camera.frame", "Grounder": "grounder", "Scene": "grounder"}  # grounder loads torch


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
