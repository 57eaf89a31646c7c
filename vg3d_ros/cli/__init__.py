"""The `vg3d` command. Subcommands import slow modules only when they run."""

import logging
import re
import sys
import traceback
from collections.abc import Callable, Sequence

import tyro

from vg3d_ros.cli import bench, demo, evaluate, fetch, ground, node, train, view
from vg3d_ros.errors import InputError

# Exit statuses
BAD_INPUT = 2
ENVIRONMENT_ERROR = 4  # a missing library, or a failure of the network or the file system
INTERNAL_ERROR = 5
INTERRUPTED = 130
_ROS_MODULE = re.compile(r"(rclpy|rosidl_\w+|\w+_(msgs|srvs|interfaces)|vg3d_ros\.(msg|srv|action))\b")
_TRAINING_PACKAGES = ("accelerate", "embreex", "tensorboard")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logging.basicConfig(format="vg3d: %(message)s")
    logging.getLogger("vg3d").setLevel(logging.INFO)
    commands: dict[str, Callable[..., int]] = {
        "demo": demo.run_demo,
        "ground": ground.run_ground,
        "view": view.run_view,
        "node": node.run_node,
        "fetch": fetch.run_fetch,
        "train": train.train,
        "eval": evaluate.evaluate,
        "bench": bench.run_bench,
    }
    try:
        if arguments[:2] == ["node", "--ros-args"]:  # rclpy reads these itself
            return node.run_node()
        return tyro.extras.subcommand_cli_from_dict(
            commands, prog="vg3d", args=arguments, description="Find an object in a point cloud from a sentence."
        )
    except InputError as error:
        print(f"vg3d: {error}", file=sys.stderr)
        return BAD_INPUT
    except ImportError as error:
        print(f"vg3d: {_describe_import_error(error)}", file=sys.stderr)
        return ENVIRONMENT_ERROR
    except OSError as error:
        print(f"vg3d: {error}", file=sys.stderr)
        return ENVIRONMENT_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:  # Python's own exit status would be 1, which means that no object was found.
        traceback.print_exc()
        print("vg3d: internal error; please report it with the traceback above", file=sys.stderr)
        return INTERNAL_ERROR


def _describe_import_error(error: ImportError) -> str:
    module_name = error.name or ""
    package_name = module_name.partition(".")[0]
    if _ROS_MODULE.match(module_name):
        return f"this needs ROS 2 and this package's messages; use ./run, or build and source it with colcon ({error})"
    if not isinstance(error, ModuleNotFoundError) or not package_name:
        return f"a library is installed but cannot be imported: {error}"
    requirement = '".[train]"' if package_name in _TRAINING_PACKAGES else "."
    return f"the Python module {module_name} is not installed; in a clone, run: pip install {requirement}"
