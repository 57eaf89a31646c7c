from pathlib import Path
from typing import Literal

import tyro

from vg3d_ros.errors import InputError
from vg3d_ros.options import DEFAULT_MIN_CONFIDENCE, MODES, Units, Up


def run_view(
    cloud: tyro.conf.Positional[Path],
    up: Literal["auto", Up] = "auto",
    units: Literal["auto", Units] = "auto",
    topic: str | None = None,
    port: int = 0,
    device: str = "auto",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    names: Path | None = None,
) -> int:
    """Serve a page on this machine with the cloud, a text box and a movable viewpoint. Stop it with Ctrl-C.

    Example: vg3d view room.ply

    Args:
        cloud: A PLY or PCD file, or a bag.
        up: The cloud's axis that points up, if it is not detected; optical for a camera's frame (z forward, y down).
        units: The file's length unit; auto assumes metres, and rejects a cloud of implausible scale.
        topic: The bag's PointCloud2 topic, if it has several.
        port: The TCP port; any free one by default. Forward it with `ssh -L` to view a robot's map.
        device: auto, cpu or cuda.
        min_confidence: The confidence, from 0 to 1, below which an answer is uncertain instead of found.
        names: A file of names for objects and regions, as the node saves it, which sentences can then use.
    """
    if not 0 <= port < 65536:
        raise InputError(f"--port must be from 0 to 65535, not {port}")

    from vg3d_ros.cli.file_scene import encode_file
    from vg3d_ros.visualization.server import ViewerServer

    file_scene = encode_file(cloud, topic, up, units, MODES, None, device, min_confidence, names)
    file_scene.grounder.warm_up()
    with ViewerServer(file_scene.grounder, file_scene.scene, file_scene.points.rgb, port) as server:
        print(f"Open {server.url}", flush=True)
        server.serve_forever()
    return 0
