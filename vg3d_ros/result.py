"""What goes into a query and what comes out. Lengths are metres, in the frame of the caller's cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from vg3d_ros.errors import InputError

Vector = Sequence[float] | np.ndarray


class _TextEnum(str, Enum):
    def __str__(self) -> str:
        return self.value


class Status(_TextEnum):
    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    NOT_FOUND = "not_found"
    NO_REQUEST = "no_request"
    UNCERTAIN = "uncertain"


class Intent(_TextEnum):
    FIND = "find"
    CANCEL = "cancel"
    AVOID = "avoid"
    NONE = "none"


class ConstraintState(_TextEnum):
    SATISFIED = "satisfied"
    VIOLATED = "violated"
    UNVERIFIABLE = "unverifiable"


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """Where the speaker or the camera is, and which way it faces. "Me" and "you" both mean it."""

    position: Vector
    forward: Vector | None = None

    def __post_init__(self) -> None:
        check_vector("a viewpoint's position", self.position)
        if self.forward is not None:
            check_vector("a viewpoint's forward direction", self.forward)
            if not np.any(self.forward):
                raise InputError("a viewpoint's forward direction has no length; pass None if it is unknown")


@dataclass(frozen=True, eq=False)
class Region:
    """A ball to search. An object is in it if its middle is."""

    center: Vector
    radius: float

    def __post_init__(self) -> None:
        check_vector("a region's center", self.center)
        if not self.radius > 0:
            raise InputError(f"a region's radius must be positive, not {self.radius}")

    @property
    def bounds(self) -> np.ndarray:
        return np.asarray(self.center, float) + np.array([[-self.radius], [self.radius]])

    def contains_points(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points - self.center, axis=-1) <= self.radius


def check_vector(name: str, value: Vector) -> None:
    if np.shape(value) != (3,) or not np.isfinite(np.asarray(value, float)).all():
        raise InputError(f"{name} must be three finite numbers, not {value!r}")


@dataclass(frozen=True, eq=False)
class Box:
    """An upright box. `size` is along its own axes, which are rotated by `yaw` radians about the up axis."""

    center: np.ndarray
    size: np.ndarray
    yaw: float
    # From the cloud's frame to an upright one. It is the identity if the cloud's z is up to within 22 degrees.
    up_rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    @property
    def rotation(self) -> np.ndarray:
        """The (3, 3) matrix whose columns are the box's axes in the cloud's frame."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return self.up_rotation.T @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

    @property
    def orientation(self) -> np.ndarray:
        """`rotation` as a quaternion: x, y, z, w."""
        from scipy.spatial.transform import Rotation  # keeps `import vg3d_ros` fast

        return Rotation.from_matrix(self.rotation).as_quat()


@dataclass(frozen=True, eq=False)
class Candidate:
    score: float  # from 0 to 1
    bounds: np.ndarray  # (2, 3): the least and the greatest corner
    box: Box
    indices: np.ndarray  # rows of the cloud: the mask, or in box mode the points inside the box
    label: str = ""  # what the model takes it for, if it names things
    id: int = 0  # stays with the object through `encode(previous=...)`; 0 if the weights give no object to track


@dataclass(frozen=True, eq=False)
class ApproachPose:
    """Where a robot can stand to face an object."""

    position: np.ndarray  # (3,) on the floor
    orientation: np.ndarray  # a quaternion (x, y, z, w); its x axis points towards the object, and its z axis up


@dataclass(frozen=True)
class Constraint:
    """One part of a description, and whether the first candidate meets it."""

    text: str
    state: ConstraintState


@dataclass(frozen=True, eq=False)
class Result:
    status: Status
    reason: str
    candidates: Sequence[Candidate] = ()  # distinct objects, best first
    tied: int = 0  # when ambiguous, how many of the first candidates fit about equally
    constraints: Sequence[Constraint] = ()  # the target's noun first
    intent: Intent = Intent.FIND
    destination: str | None = None  # the words for where the object should go
    found_count: int = 1  # when found, how many of the first candidates are answers; more than 1 for a plural

    @property
    def answers(self) -> Sequence[Candidate]:
        """Those that were found, or those that are tied; otherwise none."""
        return self.candidates[: self.found_count if self.status == Status.FOUND else self.tied]
