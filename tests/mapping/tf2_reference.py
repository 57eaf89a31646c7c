"""Replays TF histories through Debian's tf2, for /usr/bin/python3. Reads JSON on stdin and writes JSON on stdout."""

import json
import sys

import genpy
import tf2_py
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3


def replay_history(events, cache_duration):
    """Returns a translation and a quaternion for each lookup, or None where it fails."""
    buffer = tf2_py.BufferCore(genpy.Duration(cache_duration))
    poses = []
    for event in events:
        time = genpy.Time.from_sec(event["time"])
        if "child" in event:
            transform = Transform(Vector3(*event["translation"]), Quaternion(*event["quaternion"]))
            message = TransformStamped(child_frame_id=event["child"], transform=transform)
            message.header.frame_id = event["parent"]
            message.header.stamp = time
            (buffer.set_transform_static if event["is_static"] else buffer.set_transform)(message, "test")
            continue
        try:
            transform = buffer.lookup_transform_core(event["target"], event["source"], time).transform
        except tf2_py.TransformException:
            poses.append(None)
            continue
        translation = [getattr(transform.translation, axis) for axis in "xyz"]
        poses.append([translation, [getattr(transform.rotation, axis) for axis in "xyzw"]])
    return poses


if __name__ == "__main__":
    json.dump([replay_history(events, int(sys.argv[1])) for events in json.load(sys.stdin)], sys.stdout)
