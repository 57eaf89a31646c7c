def run_node() -> int:
    """Run the ROS 2 node without `ros2 launch`.

    Example: vg3d node --ros-args -r cloud_map:=/rtabmap/cloud_map -p mode:=mask
    """
    from vg3d_ros.ros.node import main

    return main()
