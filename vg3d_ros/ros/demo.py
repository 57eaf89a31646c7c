"""The queries of `vg3d demo`."""

import numpy as np

from vg3d_ros.cloud import point_cloud2, records
from vg3d_ros.cloud.files import SAMPLE_MAP, read_cloud
from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.msg import Grounding
from vg3d_ros.ros.isolation import run_isolated_node
from vg3d_ros.ros.messages import STATUS_NAMES, convert_to_box
from vg3d_ros.visualization.figures import Panel

SENTENCES = ("the chair by the window", "Could you go to the green couch?", "the blue chair on my left", "the bathtub")
CAMERA_POSE = RigidTransform(RigidTransform.from_yaw(np.pi / 2).rotation, np.array([1.5, 0.3, 1.2]))


def run_demo_queries() -> tuple[Points, list[Panel]]:
    """Sends `SENTENCES` to a node that holds the sample map, and prints each answer as it arrives."""
    points = read_cloud(SAMPLE_MAP).points
    panels = []
    with run_isolated_node() as client:
        client.subscribe_to_targets()
        client.publish_static_transform("camera_link", CAMERA_POSE)
        client.send_map(records.from_arrays(points.xyz, points.rgb))
        for sentence in SENTENCES:
            response = client.send_query(sentence)
            grounding = response.grounding
            status = STATUS_NAMES[grounding.status]
            target_xyz = records.extract_positions(point_cloud2.decode_message(response.target))
            boxes = []
            summary = grounding.reason
            if grounding.status == Grounding.FOUND:
                boxes = [convert_to_box(grounding.candidates[0])]
                summary = f"{len(target_xyz):,} points around {np.round(boxes[0].center, 2).tolist()}"
            print(f"{sentence:36}{status:11}{grounding.latency * 1e3:4.0f} ms  {summary}", flush=True)
            panels.append(Panel(sentence, status, boxes, target_xyz))
    return points, panels
