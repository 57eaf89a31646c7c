import sys
from pathlib import Path

from vg3d_ros.cli.output_paths import check_picture_path


def run_demo(picture: Path = Path("vg3d_demo.png")) -> int:
    """Start the node, send it the sample map and a few sentences over ROS topics, and draw the answers.

    Example: vg3d demo --picture answers.png

    Args:
        picture: The output image file.
    """
    check_picture_path("--picture", picture)

    from vg3d_ros.ros.demo import run_demo_queries
    from vg3d_ros.visualization.figures import draw_panels

    print("Starting the node. The first time, it downloads a text encoder and compiles its kernels.", file=sys.stderr)
    points, panels = run_demo_queries()
    draw_panels(picture, points, panels)
    print(f"Saved {picture}")
    return int(panels[0].status != "found")
