"""The RViz markers of an answer, and of the objects of a map."""

import textwrap
from collections.abc import Sequence

import numpy as np
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_ros.geometry.boxes import BOX_EDGES, compute_corners
from vg3d_ros.msg import Candidate, Grounding, NamedRegion, ObjectArray
from vg3d_ros.result import Result, Status
from vg3d_ros.ros.messages import create_point, create_vector, to_array
from vg3d_ros.visualization.labels import format_candidate_labels, format_failed_constraints

STATUS_COLORS = {
    Grounding.FOUND: ColorRGBA(r=1.0, g=0.1, b=0.6, a=1.0),
    Grounding.AMBIGUOUS: ColorRGBA(r=1.0, g=0.5, b=0.0, a=1.0),
    Grounding.UNCERTAIN: ColorRGBA(r=0.3, g=0.7, b=1.0, a=1.0),
}
OBJECT_COLOR = ColorRGBA(r=0.8, g=0.8, b=0.8, a=0.15)
NAMED_COLOR = ColorRGBA(r=0.2, g=0.9, b=0.4, a=0.15)
OBJECT_TEXT_COLOR = ColorRGBA(r=1.0, g=1.0, b=1.0, a=0.9)
OBJECT_TEXT_HEIGHT_METRES = 0.08
ARROW_SIZE_METRES = (0.4, 0.06, 0.06)
MIN_BOX_SIZE_METRES = 0.005  # RViz warns about a zero scale
ID_SUFFIX_LENGTH = 4  # ids are consecutive and have 15 digits, so a label shows only the last ones
LINE_WIDTH_METRES = 0.015
TEXT_HEIGHT_RANGE_METRES = (0.08, 0.32)


def format_marker_labels(query: str, result: Result) -> list[str]:
    """Returns a label for each displayed candidate. The first also has the query and the failed constraints."""
    labels = format_candidate_labels(result)
    if labels:
        prefix = "uncertain: " if result.status == Status.UNCERTAIN else ""
        paragraphs = [prefix + query, labels[0], *format_failed_constraints(result)]
        labels[0] = "\n".join(textwrap.fill(textwrap.shorten(paragraph, 80), 28) for paragraph in paragraphs)
    return labels


def create_markers(grounding: Grounding, labels: Sequence[str]) -> MarkerArray:
    """Deletes all earlier markers, then draws one leading candidate for each of `labels`, and the approach pose."""
    markers = [_create_delete_marker(grounding.header)]
    for index, (candidate, label) in enumerate(zip(grounding.candidates, labels, strict=False)):
        common_fields = {"header": grounding.header, "id": index, "color": STATUS_COLORS[grounding.status]}
        markers.append(_create_box_marker(candidate, common_fields))
        markers.append(_create_label_marker(candidate, label, common_fields))
    if grounding.has_approach_pose:
        markers.append(_create_arrow_marker(grounding))
    return MarkerArray(markers=markers)


def create_object_markers(array: ObjectArray) -> MarkerArray:
    """Deletes all earlier markers, then draws each object and each named region with its label."""
    markers = [_create_delete_marker(array.header)]
    for index, candidate in enumerate(array.objects):
        markers += _create_candidate_markers(candidate, {"header": array.header, "id": index})
    for index, region in enumerate(array.regions):
        markers += _create_region_markers(region, {"header": array.header, "id": index})
    return MarkerArray(markers=markers)


def _create_delete_marker(header: Header) -> Marker:
    # The namespace stays empty: in rviz2, DELETEALL with a namespace deletes only that namespace.
    return Marker(header=header, action=Marker.DELETEALL)


def _create_arrow_marker(grounding: Grounding) -> Marker:
    return Marker(
        header=grounding.header,
        ns="approach_pose",
        type=Marker.ARROW,
        pose=grounding.approach_pose,
        scale=create_vector(ARROW_SIZE_METRES),
        color=STATUS_COLORS[grounding.status],
    )


def _create_candidate_markers(candidate: Candidate, common_fields: dict[str, object]) -> list[Marker]:
    scale = create_vector(to_array(candidate.size).clip(MIN_BOX_SIZE_METRES))
    color = NAMED_COLOR if candidate.names else OBJECT_COLOR
    box = Marker(ns="object", type=Marker.CUBE, pose=candidate.pose, scale=scale, color=color, **common_fields)
    text = "\n".join([*candidate.names, f"{candidate.label or 'object'} ..{str(candidate.id)[-ID_SUFFIX_LENGTH:]}"])
    label = _create_text_marker(
        text, OBJECT_TEXT_HEIGHT_METRES, ns="object_label", color=OBJECT_TEXT_COLOR, **common_fields
    )
    center = candidate.pose.position
    label.pose.position = create_point((center.x, center.y, candidate.max.z + OBJECT_TEXT_HEIGHT_METRES))
    return [box, label]


def _create_region_markers(region: NamedRegion, common_fields: dict[str, object]) -> list[Marker]:
    scale = create_vector(np.full(3, 2 * region.radius))
    sphere = Marker(ns="region", type=Marker.SPHERE, scale=scale, color=NAMED_COLOR, **common_fields)
    text_height = TEXT_HEIGHT_RANGE_METRES[1]
    label = _create_text_marker(region.name, text_height, ns="region_label", color=OBJECT_TEXT_COLOR, **common_fields)
    sphere.pose.position = region.center
    label.pose.position = region.center
    return [sphere, label]


def _create_text_marker(text: str, text_height: float, **fields: object) -> Marker:
    space_width = 0.4 * text_height
    return Marker(type=Marker.TEXT_VIEW_FACING, scale=create_vector((space_width, 0, text_height)), text=text, **fields)


def _create_box_marker(candidate: Candidate, common_fields: dict[str, object]) -> Marker:
    vertices = compute_corners(np.outer([-0.5, 0.5], to_array(candidate.size)))[BOX_EDGES.ravel()]
    return Marker(
        ns="box",
        type=Marker.LINE_LIST,
        pose=candidate.pose,
        scale=create_vector((LINE_WIDTH_METRES, 0, 0)),
        points=[create_point(vertex) for vertex in vertices],
        **common_fields,
    )


def _create_label_marker(candidate: Candidate, text: str, common_fields: dict[str, object]) -> Marker:
    text_height = np.clip(0.4 * to_array(candidate.size).max(), *TEXT_HEIGHT_RANGE_METRES)
    marker = _create_text_marker(text, text_height, ns="label", **common_fields)
    center = candidate.pose.position
    marker.pose.position = create_point((center.x, center.y, candidate.max.z + 3 * text_height))
    return marker
