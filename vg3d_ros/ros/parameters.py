"""The node's parameters, declared and checked from one description."""

import difflib
import os
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from vg3d_ros.approach.pose_search import MAX_LENGTH
from vg3d_ros.errors import InputError
from vg3d_ros.options import DEFAULT_MIN_CONFIDENCE, MODES, Mode, Up
from vg3d_ros.schema import StrictModel

MAX_QUERY_QUEUE_SIZE = 10_000


class Settings(StrictModel):
    """A `frozen` field is read-only after start-up."""

    mode: Literal["auto", "box", "mask"] = Field(
        "mask", description="The model for ~/query; auto is mask if either cloud has a subscriber, else box"
    )
    load_single_model: bool = Field(False, frozen=True, description="Whether to load only the model that mode names")
    max_pending_queries: int = Field(
        2000, ge=1, le=MAX_QUERY_QUEUE_SIZE, description="The size of the query queue; on overflow the oldest fails"
    )
    camera_frame: str = Field("camera_link", description="The frame whose pose is the viewpoint")
    output_frame: str = Field("", description="The frame of the answers; the map's if empty")
    obstacle_radius: float = Field(
        1.0, ge=0, le=100, description="Metres around the target that the obstacle cloud covers"
    )
    robot_radius: float = Field(
        0.3, ge=0.01, le=MAX_LENGTH, description="The radius in metres that is free of obstacles at the approach pose"
    )
    robot_height: float = Field(
        1.5, ge=0.01, le=MAX_LENGTH, description="The height in metres that is free of obstacles at the approach pose"
    )
    standoff_distance: float = Field(
        1.0, ge=0.01, le=MAX_LENGTH, description="The maximum distance in metres from the approach pose to the object"
    )
    context_timeout: float = Field(
        60.0, ge=0, description="Seconds for which an answer on ~/query is the context of follow-ups; 0 disables them"
    )
    map_timeout: float = Field(
        10.0, ge=0, description="Seconds that ~/ground waits for min_map_stamp, unless the request has a timeout"
    )
    names_file: str = Field(
        "", frozen=True, description="The YAML file of the names from ~/name_object; if empty, they are not saved"
    )
    max_cloud_age: float = Field(
        0.0, ge=0, description="Seconds after which the map is too old to answer from; 0 for never"
    )
    fixed_frame: str = Field(
        "", frozen=True, description="An upright frame to transform clouds into; if empty, it is chosen from TF"
    )
    up: Literal["auto", Up] = Field("auto", frozen=True, description="The map's axis that points up; auto detects it")
    units: Literal["auto", "m"] = Field(
        "auto", frozen=True, description="auto refuses a cloud that does not look metric; m accepts it"
    )
    accumulate: bool | Literal["auto"] = Field(
        False,
        frozen=True,
        description="Whether clouds are fused instead of replaced; auto if their sensor moves on /tf",
    )
    accumulate_cell: float = Field(
        0.02, ge=0.005, le=0.06, description="The voxel size of the accumulated map, in metres"
    )
    point_lifetime: float = Field(
        0.0, ge=0, description="Seconds after which an accumulated point expires unless observed again; 0 for no limit"
    )
    max_points: int = Field(
        3_000_000,
        ge=1000,
        le=20_000_000,
        description="The maximum number of accumulated points; the oldest are dropped",
    )
    box_weights: str = Field("", frozen=True, description="A directory or .pth file; the bundled weights if empty")
    mask_weights: str = Field("", frozen=True, description="A directory or .pth file; the bundled weights if empty")
    rotations: int = Field(1, ge=1, le=36, frozen=True, description="How many rotated copies of the map vote on a mask")
    min_confidence: float = Field(
        DEFAULT_MIN_CONFIDENCE,
        ge=0,
        le=1,
        frozen=True,
        description="The confidence below which an answer is UNCERTAIN instead of FOUND",
    )
    device: str = Field("auto", frozen=True, description="auto, cpu or cuda")
    threads: int = Field(0, ge=0, le=256, frozen=True, description="CPU threads for the networks; 0 for no limit")


class Parameters:
    """Declares the parameters on `node`. `settings` always holds their current, validated values."""

    def __init__(self, node: Node) -> None:
        defaults = {"names_file": str(_get_default_names_file(node))}
        values = {
            name: node.declare_parameter(name, defaults.get(name, field.default), _create_descriptor(field)).value
            for name, field in Settings.model_fields.items()
        }
        _warn_about_unknown_parameters(node)
        self.settings = _validate_settings(values)
        self.loaded_modes = _select_modes(self.settings)
        node.add_on_set_parameters_callback(self._on_set_parameters)

    def check_mode(self, mode: str) -> None:
        """Raises InputError unless `mode` names a loaded model."""
        if mode not in MODES:
            raise InputError(f'mode must be "box" or "mask", not {mode!r}')
        if mode not in self.loaded_modes:
            raise InputError(f"the {mode} model is not loaded; restart the node with load_single_model:=false")

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {item.name: item.value for item in parameters if item.name in Settings.model_fields}
        try:
            settings = _validate_settings(self.settings.model_dump() | changes)
            for mode in _select_modes(settings):
                self.check_mode(mode)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)


def _get_default_names_file(node: Node) -> Path:
    ros_home = Path(os.getenv("ROS_HOME") or "~/.ros")
    return ros_home / "vg3d" / node.get_fully_qualified_name().lstrip("/") / "names.yaml"


def _select_modes(settings: Settings) -> tuple[Mode, ...]:
    """Returns the modes whose models `settings` requires."""
    if not settings.load_single_model:
        return MODES
    if settings.mode == "auto":
        raise InputError("mode auto needs both models; set mode to box or mask, or load_single_model to false")
    return (settings.mode,)


def _warn_about_unknown_parameters(node: Node) -> None:
    # rclpy has no public accessor for the overrides that were passed but not declared.
    for name in node._parameter_overrides:
        if not node.has_parameter(name):
            matches = difflib.get_close_matches(name, [*Settings.model_fields, "use_sim_time"], n=1)
            suggestion = f"; did you mean '{matches[0]}'?" if matches else ""
            node.get_logger().warning(f"unknown parameter '{name}' is ignored{suggestion}")


def _create_descriptor(field: FieldInfo) -> ParameterDescriptor:
    """Dynamic typing accepts 1 for 1.0 in a file; `_validate_settings` checks the type."""
    descriptor = ParameterDescriptor(description=field.description, read_only=bool(field.frozen), dynamic_typing=True)
    limits = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
    if field.annotation is int:
        descriptor.integer_range = [IntegerRange(from_value=limits["ge"], to_value=limits["le"])]
    elif field.annotation is float:
        value_range = FloatingPointRange(from_value=float(limits["ge"]), to_value=float(limits.get("le", "inf")))
        descriptor.floating_point_range = [value_range]
    return descriptor


def _validate_settings(values: dict[str, object]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        messages = (f"parameter {item['loc'][0]} is {item['input']!r}: {item['msg']}" for item in error.errors())
        raise InputError("; ".join(messages)) from None
