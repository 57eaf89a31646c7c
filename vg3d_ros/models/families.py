"""Maps the `family` in a config to its classes. No other code distinguishes the families."""

from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from vg3d_ros.models.base import GroundingModel
from vg3d_ros.models.bundled.config import BundledConfig
from vg3d_ros.models.bundled.model import BundledModel
from vg3d_ros.models.concretenet.config import ConcreteNetConfig
from vg3d_ros.models.concretenet.model import ConcreteNetModel
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.ess3d.config import Ess3dConfig
from vg3d_ros.models.ess3d.model import Ess3dModel
from vg3d_ros.models.text import TextEncoder

MODEL_CLASSES: dict[str, type[GroundingModel[Any, Any]]] = {
    "bundled": BundledModel,
    "concretenet": ConcreteNetModel,
    "ess3d": Ess3dModel,
}
FamilyConfig = Annotated[BundledConfig | ConcreteNetConfig | Ess3dConfig, Field(discriminator="family")]


def parse_model_config(content: Any) -> ModelConfig:
    return TypeAdapter(FamilyConfig).validate_python(content)


def build_model(config: ModelConfig) -> GroundingModel[Any, Any]:
    """The network is randomly initialised, on the CPU."""
    return MODEL_CLASSES[config.family](config, TextEncoder(config.text))
