"""Converts arrays and results to ROS messages."""

from collections.abc import Mapping

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

import vg3d_ros.msg as msg
from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.geometry.boxes import compute_bounds, compute_box_corners
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.result import Box, Candidate, Intent, Region, Result, Status, Vector
from vg3d_ros.sentence import MAX_SENTENCE_LENGTH

STATUS_NAMES = {getattr(msg.Grounding, name.upper()): name for name in ("failed", *(status.value for status in Status))}
EMPTY_CLOUD = records.from_arrays(np.zeros((0, 3), np.float32), None)


def create_point(xyz: Vector) -> Point:
    return Point(x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))


def create_vector(xyz: Vector) -> Vector3:
    return Vector3(x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))


def create_quaternion(rotation: np.ndarray) -> Quaternion:
    x, y, z, w = Rotation.from_matrix(rotation).as_quat().tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def create_transform(transform: RigidTransform) -> Transform:
    return Transform(translation=create_vector(transform.translation), rotation=create_quaternion(transform.rotation))


def create_pose(transform: RigidTransform) -> Pose:
    return Pose(position=create_point(transform.translation), orientation=create_quaternion(transform.rotation))


def truncate_query(query: str) -> str:
    return query[: MAX_SENTENCE_LENGTH + 1]


def to_array(message: Point | Vector3) -> np.ndarray:
    return np.array([message.x, message.y, message.z])


def convert_to_transform(pose: Pose) -> RigidTransform:
    rotation = Rotation.from_quat([getattr(pose.orientation, axis) for axis in "xyzw"])
    return RigidTransform(rotation.as_matrix(), to_array(pose.position))


def convert_to_box(candidate: msg.Candidate) -> Box:
    """Returns a box whose `yaw` is 0, because `up_rotation` holds the whole orientation."""
    pose = convert_to_transform(candidate.pose)
    return Box(pose.translation, to_array(candidate.size), 0.0, pose.rotation.T)


def create_cloud_message(cloud: np.ndarray, header: Header, dense: bool = True) -> PointCloud2:
    message = PointCloud2(
        header=header,
        height=1,
        width=len(cloud),
        fields=[PointField(**vars(field)) for field in point_cloud2.describe_fields(cloud)],
        is_bigendian=point_cloud2.is_big_endian(cloud),
        point_step=cloud.itemsize,
        row_step=cloud.nbytes,
        is_dense=dense,
    )
    message.data.frombytes(cloud.view(np.uint8).data)  # assigning would copy it again, or check it byte by byte
    return message


def create_candidate_message(
    candidate: Candidate,
    mask_xyz: np.ndarray | None,
    transform: RigidTransform,
    name_targets: Mapping[str, int | Region | None],
) -> msg.Candidate:
    """Returns the candidate in another frame.

    Args:
        mask_xyz: The cloud that a mask indexes, and None for a box.
        name_targets: From `Grounder.resolve_names`.
    """
    box = candidate.box
    if transform.is_identity:
        bounds = candidate.bounds
    else:
        xyz = compute_box_corners(box) if mask_xyz is None else mask_xyz[candidate.indices]
        bounds = compute_bounds(transform.apply(xyz))
    return msg.Candidate(
        score=candidate.score,
        label=candidate.label,
        pose=create_pose(transform @ RigidTransform(box.rotation, box.center)),
        size=create_vector(box.size),
        min=create_point(bounds[0]),
        max=create_point(bounds[1]),
        point_count=len(candidate.indices),
        id=candidate.id,
        names=[name for name, target in name_targets.items() if target == candidate.id],
    )


def create_grounding_message(result: Result, header: Header) -> msg.Grounding:
    """Fills the fields that do not depend on a frame, which excludes the candidates."""
    return msg.Grounding(
        header=header,
        status=getattr(msg.Grounding, result.status.name),
        reason=result.reason,
        answer_count=len(result.answers),
        intent=result.intent.value,
        constraints=[msg.Constraint(text=item.text, state=item.state.value) for item in result.constraints],
        destination=result.destination or "",
    )


def is_target_update(grounding: msg.Grounding) -> bool:
    """Returns whether `grounding` replaces or clears the last target. Of the non-requests, only a cancellation does."""
    return grounding.status != msg.Grounding.NO_REQUEST or grounding.intent == Intent.CANCEL
