"""Starts the node `vg3d`: ros2 launch vg3d_ros ground.launch.py cloud:=/rtabmap/cloud_map"""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG_DIRECTORY = Path(get_package_share_directory("vg3d_ros")) / "config"
ARGUMENTS = {
    "cloud": ("cloud_map", "The PointCloud2 topic of the map"),
    "query": ("~/query", "The String topic of the sentences"),
    "mode": ("", "mask, box or auto; overrides the parameter file"),
    "load_single_model": ("", "Whether to load only the model of `mode`; overrides the parameter file"),
    "camera_frame": ("", "The frame whose pose is the viewpoint; overrides the parameter file"),
    "params_file": ("vg3d.yaml", f"A parameter file, or the name of one in {CONFIG_DIRECTORY}"),
    "namespace": ("", "The node's namespace"),
    "use_namespaced_tf": ("false", "Whether to remap /tf and /tf_static into the namespace, as Nav2 does"),
    "use_sim_time": ("false", "Whether to follow /clock"),
    "respawn": ("false", "Whether to restart the node if it exits"),
    "rviz": ("false", "Whether to start RViz"),
}


def get_flag(context: LaunchContext, name: str) -> bool:
    return evaluate_condition_expression(context, [LaunchConfiguration(name)])


def find_parameter_file(name: str) -> Path:
    for path in (Path(name), CONFIG_DIRECTORY / name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"params_file {name} is neither a file nor in {CONFIG_DIRECTORY}")


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    clock_parameters = {"use_sim_time": get_flag(context, "use_sim_time")}
    overrides = {name: arguments[name] for name in ("mode", "camera_frame") if arguments[name]}
    if arguments["load_single_model"]:
        overrides["load_single_model"] = get_flag(context, "load_single_model")
    tf_remappings = [("/tf", "tf"), ("/tf_static", "tf_static")] if get_flag(context, "use_namespaced_tf") else []
    grounding_node = Node(
        package="vg3d_ros",
        executable="vg3d",
        arguments=["node"],
        name="vg3d",
        namespace=arguments["namespace"],
        parameters=[find_parameter_file(arguments["params_file"]), clock_parameters | overrides],
        remappings=[("cloud_map", arguments["cloud"]), ("~/query", arguments["query"]), *tf_remappings],
        respawn=get_flag(context, "respawn"),
        respawn_delay=2.0,
        output="screen",
    )
    if not get_flag(context, "rviz"):
        return [grounding_node]
    # The node attaches this frame to its map's frame, which is unknown until the first cloud arrives.
    view_frame = f"{arguments['namespace'].strip('/')}/vg3d_view".lstrip("/")
    rviz_node = Node(
        package="rviz2",
        executable="rviz2",
        namespace=arguments["namespace"],
        arguments=["-d", str(CONFIG_DIRECTORY / "vg3d.rviz"), "-f", view_frame],
        parameters=[clock_parameters],
        remappings=tf_remappings,
    )
    return [grounding_node, rviz_node]


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=create_nodes)])
